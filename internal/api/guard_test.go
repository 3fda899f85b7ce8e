package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/api"
)

var wildcard = regexp.MustCompile(`\{.*?\}`)

func TestEveryRouteButTheOpenOnesNeedsTheToken(t *testing.T) {
	r := newRig(t)
	r.submit(shell("secret-job", "sleep 600"))
	routes := []string{"GET /", "GET /jobs", "GET /jobs/1", "GET /jobs/1/tasks/0", "GET /agents", "GET /services", "GET /models", "GET /static/style.css",
		"POST /jobs/1/cancel", "POST /jobs/1/retry", "GET /debug/pprof/", "GET /debug/pprof/heap", "GET /debug/pprof/profile", "GET /no/such/page",
		"GET /api/v2", "POST /metrics", "GET /metrics/", "GET /artifacts/x/y", "GET /?token=", "GET /?token=wrong",
		"GET /api/v1/jobs?token=" + url.QueryEscape(testToken)}
	for _, e := range api.Endpoints() {
		routes = append(routes, e.Method+" "+api.Prefix+wildcard.ReplaceAllString(e.Path, "1"))
	}
	port, cookieOf := r.server.Addr().Port, func(port int) string { return fmt.Sprintf("Cookie: scheduler_%d=", port) }
	for _, credential := range []string{"Accept: */*", "Authorization: Bearer", "Authorization: Bearer wrong", bearer + "x", bearer[:len(bearer)-1],
		"Authorization: Basic " + testToken, "Authorization: Bearer " + api.Pass(testToken),
		cookieOf(port), cookieOf(port) + api.Pass("wrong"), cookieOf(port+1) + api.Pass(testToken)} {
		for _, route := range routes {
			method, path, _ := strings.Cut(route, " ")
			if got := r.raw(method, path, "", credential); got.status != http.StatusUnauthorized || strings.Contains(got.body, "secret-job") {
				t.Errorf("%s with %q: %d %s", route, credential, got.status, got.body)
			}
		}
	}
	if j := must(r.client.Job(r.ctx, "1"))(t); j.Message != "" {
		t.Errorf("a refused request stopped the job: %s", j.Message)
	}
	if got := r.raw(http.MethodGet, "/", ""); !strings.Contains(got.body, "Open the link") {
		t.Errorf("a page does not say where the link is: %s", got.body)
	}
	for _, path := range []string{"/metrics", "/healthz", "/readyz", "/discovery/prometheus"} {
		if got := r.raw(http.MethodGet, path, ""); got.status != http.StatusOK {
			t.Errorf("%s: %d %s", path, got.status, got.body)
		}
	}
	if got := r.raw(http.MethodGet, "/debug/pprof/heap", "", bearer); got.status != http.StatusOK {
		t.Errorf("a profile with the token: %d", got.status)
	}
}

func TestTheLinkSetsACookieThatOpensPagesAndReadsTheAPI(t *testing.T) {
	r := newRig(t)
	r.submit(shell("a", "sleep 600"))
	var cookie *http.Cookie
	for _, inLink := range []string{testToken, api.Pass(testToken)} {
		got := r.raw(http.MethodGet, "/?token="+url.QueryEscape(inLink), "")
		cookie = must(http.ParseSetCookie(got.header.Get("Set-Cookie")))(t)
		if got.status != http.StatusSeeOther || got.header.Get("Location") != "/" || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
			t.Fatalf("the link gave %d %v", got.status, got.header)
		}
	}
	sent := "Cookie: " + cookie.Name + "=" + cookie.Value
	for _, c := range []struct {
		method, path, header string
		want                 int
	}{
		{http.MethodGet, "/", "Sec-Fetch-Site: cross-site", http.StatusOK},
		{http.MethodGet, api.Prefix + "/jobs", "Sec-Fetch-Site: same-origin", http.StatusOK},
		{http.MethodPost, api.Prefix + "/jobs", "Sec-Fetch-Site: same-origin", http.StatusUnauthorized},
		{http.MethodPost, "/jobs/1/cancel", "Sec-Fetch-Site: cross-site", http.StatusForbidden},
		{http.MethodPost, "/jobs/1/cancel", "Sec-Fetch-Site: same-site", http.StatusForbidden},
		{http.MethodPost, "/jobs/1/cancel", "Origin: http://elsewhere.example", http.StatusForbidden},
		{http.MethodPost, "/jobs/1/cancel", "Sec-Fetch-Site: same-origin", http.StatusSeeOther},
	} {
		got := r.raw(c.method, c.path, "", sent, c.header)
		if got.status != c.want {
			t.Errorf("%s %s with %s: %d, want %d", c.method, c.path, c.header, got.status, c.want)
		}
		if policy := got.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") ||
			!strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s %s has the policy %q", c.method, c.path, policy)
		}
	}
}

func TestSigningInLeadsBackToAPageOfThisServer(t *testing.T) {
	r := newRig(t)
	const form = "Content-Type: application/x-www-form-urlencoded"
	for next, want := range map[string]string{
		"/jobs/a?state=failed": "/jobs/a?state=failed", "/models/meta%2Fllama": "/models/meta%2Fllama", "/jobs?token=old": "/jobs", "": "/",
		"//elsewhere.example": "/", "https://elsewhere.example/jobs": "/", `/\elsewhere.example`: "/%5Celsewhere.example", "/\t/elsewhere.example": "/",
	} {
		for _, typed := range []string{testToken, " " + testToken + "\n", "http://host:1/?token=" + url.QueryEscape(testToken)} {
			got := r.raw(http.MethodPost, api.SignInPath, url.Values{"token": {typed}, "next": {next}}.Encode(), form)
			if got.status != http.StatusSeeOther || got.header.Get("Location") != want {
				t.Errorf("%q on the way to %q: %d to %q, want %q", typed, next, got.status, got.header.Get("Location"), want)
			}
		}
	}
	for _, body := range []string{"", "token=", "token=wrong", "token=" + url.QueryEscape(testToken) + "&next=" + strings.Repeat("x", api.MaxSignInForm)} {
		if got := r.raw(http.MethodPost, api.SignInPath, body, form); got.status != http.StatusUnauthorized || got.header.Get("Set-Cookie") != "" {
			t.Errorf("the form %.20q gave %d %v", body, got.status, got.header)
		}
	}
	if got := r.raw(http.MethodPost, api.SignInPath, "token="+url.QueryEscape(testToken), form, "Sec-Fetch-Site: cross-site"); got.status != http.StatusForbidden {
		t.Errorf("another site's form gave %d", got.status)
	}
	if got := r.raw(http.MethodGet, "/jobs/a?state=failed&token="+url.QueryEscape(testToken), ""); got.header.Get("Location") != "/jobs/a?state=failed" {
		t.Errorf("a token in a job's address gave %d %v", got.status, got.header)
	}
}

func TestATrailingSlashChangesNothing(t *testing.T) {
	r := newRig(t)
	r.submit(shell("a", "sleep 600"))
	for _, path := range []string{"/jobs/", "/jobs/a/", "/models/", api.Prefix + "/jobs/", api.Prefix + "/jobs/a/tasks/"} {
		if got := r.raw(http.MethodGet, path, "", bearer); got.status != http.StatusOK {
			t.Errorf("%s: %d %s", path, got.status, got.body)
		}
	}
}

func TestValuesOfEnvAreInNoAnswerAndNoLog(t *testing.T) {
	r := newRig(t)
	const secret = "hunter2-hunter2"
	spec := shell("a", `test -n "$KEY" && exit 7`)
	spec.Env = map[string]string{"KEY": secret}
	r.submit(spec)
	if j := r.settle("a"); j.Failures[0].Cause != "exit status 7" {
		t.Fatalf("the task did not get its variable: %+v", j)
	}
	seen := r.call(http.MethodPost, "/jobs", `{"jobs": [{"name": "b", "command": {"shell": "true"}, "env": {"KEY": "`+secret+`\u0000"}}]}`).body
	for _, path := range []string{"/", "/jobs", "/jobs/1", "/jobs/1/tasks/0", "/metrics", api.Prefix + "/jobs", api.Prefix + "/jobs/a/tasks"} {
		got := r.raw(http.MethodGet, path, "", bearer)
		if seen += got.body; got.status != http.StatusOK {
			t.Errorf("%s: %d", path, got.status)
		}
	}
	if seen += r.log.String(); strings.Contains(seen, secret) || strings.Contains(seen, testToken) {
		t.Errorf("a secret is in:\n%s", seen)
	}
}

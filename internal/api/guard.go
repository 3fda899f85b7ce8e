package api

import (
	"context"
	"crypto/hmac"
	"html/template"
	"net/http"
	"strconv"
	"strings"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/tokens"
	"example.com/mesos-scheduler/scheduler"
)

const bearerChallenge = `Bearer realm="mesos-scheduler"`

// guard passes on the requests that carry a token, or the cookie that stands
// for one, with their user in the context. What that user may do is decided further in.
type guard struct {
	cookieName string
	// ownPass is that of the server's own token, which is the first admin's.
	ownPass    string
	users      scheduler.Users
	origins    *http.CrossOriginProtection
	signInPage *template.Template
	next       http.Handler
}

func newGuard(config Config, next http.Handler) *guard {
	return &guard{cookieName: "scheduler_" + strconv.Itoa(config.Port), ownPass: Pass(config.Token), users: config.Scheduler.Users(),
		origins: http.NewCrossOriginProtection(), signInPage: template.Must(template.New("sign-in").Parse(signInTemplate)), next: next}
}

// Pass returns what opens the dashboard in place of a token. It does not
// reveal the token, and cannot submit jobs.
func Pass(token string) string { return tokens.Pass(token) }

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, leave, known := g.enter(r.Context(), g.passOf(r))
	defer leave()
	isForm := r.Method == http.MethodPost && (r.URL.Path == signInPath || r.URL.Path == signOutPath)
	switch {
	case !known && isAPI(r):
		writeProblem(w, refusal(http.StatusUnauthorized, "the token is missing or wrong; send it in the header Authorization: Bearer TOKEN"))
	case !isAPI(r) && isRead(r) && g.signInByLink(w, r):
	case !known && !isForm:
		g.askToSignIn(w, r)
	case g.origins.Check(r) != nil:
		writeProblem(w, refusal(http.StatusForbidden, "a page of another site may not send this request"))
	case isForm && r.URL.Path == signOutPath:
		g.signOut(w, r)
	case isForm:
		g.signInByForm(w, r)
	default:
		g.next.ServeHTTP(w, r.WithContext(ctx))
	}
}

// enter returns the context in which the holder of a pass asks.
func (g *guard) enter(ctx context.Context, pass string) (_ context.Context, leave func(), known bool) {
	if hmac.Equal([]byte(pass), []byte(g.ownPass)) { // in the same time, however much of it is right
		return ctx, func() {}, true // a context with no caller is the first admin's
	}
	return g.users.Enter(ctx, pass)
}

func (g *guard) isPass(value string) bool {
	_, leave, known := g.enter(context.Background(), value)
	leave()
	return known
}

// passOf returns what a request shows to get in, or "". The cookie may read the API but not write
// to it: a browser also sends it to the host's other ports, and those must not get to run commands.
func (g *guard) passOf(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); strings.EqualFold(scheme, "Bearer") && token != "" {
		if pass := Pass(token); g.isPass(pass) { // or else it may be meant for a proxy
			return pass
		}
	}
	if cookie, err := r.Cookie(g.cookieName); err == nil && (isRead(r) || !isAPI(r)) {
		return cookie.Value
	}
	return ""
}

func isAPI(r *http.Request) bool  { return strings.HasPrefix(r.URL.Path, "/api/") }
func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

// forAdmins guards what the server itself does. The scheduler guards its own methods.
func forAdmins(action string, next func(http.ResponseWriter, *http.Request) error) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		if !caller.From(r.Context()).Admin {
			return refusal(http.StatusForbidden, "only an admin may %s", action)
		}
		return next(w, r)
	}
}

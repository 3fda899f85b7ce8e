package api

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"html/template"
	"net/http"
	"strconv"
	"strings"
)

const bearerChallenge = `Bearer realm="mesos-scheduler"`

// guard passes on the requests that carry the token, or the cookie that stands for it.
type guard struct {
	cookieName string
	// pass is the cookie's value.
	pass       string
	origins    *http.CrossOriginProtection
	signInPage *template.Template
	next       http.Handler
}

func newGuard(token string, port int, next http.Handler) *guard {
	return &guard{cookieName: "scheduler_" + strconv.Itoa(port), pass: Pass(token), origins: http.NewCrossOriginProtection(),
		signInPage: template.Must(template.New("sign-in").Parse(signInTemplate)), next: next}
}

// Pass returns what opens the dashboard in place of the token. It does not
// reveal the token, and cannot submit jobs.
func Pass(token string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("dashboard"))
	return hex.EncodeToString(mac.Sum(nil))
}

// isPass takes the same time however much of the value is right.
func (g *guard) isPass(value string) bool { return hmac.Equal([]byte(value), []byte(g.pass)) }

func (g *guard) isToken(token string) bool { return token != "" && g.isPass(Pass(token)) }

// signsIn reports whether a link or the form may set the cookie with this value.
func (g *guard) signsIn(value string) bool { return g.isToken(value) || g.isPass(value) }

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	known, isForm := g.hasToken(r) || g.hasCookie(r), r.Method == http.MethodPost && r.URL.Path == signInPath
	switch {
	case !known && isAPI(r):
		w.Header().Set("WWW-Authenticate", bearerChallenge)
		writeProblem(w, refusal(http.StatusUnauthorized, "the token is missing or wrong; send it in the header Authorization: Bearer TOKEN"))
	case !isAPI(r) && (r.Method == http.MethodGet || r.Method == http.MethodHead) && g.signsIn(r.URL.Query().Get("token")):
		g.signInByLink(w, r)
	case !known && !isForm:
		g.askToSignIn(w, r)
	case g.origins.Check(r) != nil:
		writeProblem(w, refusal(http.StatusForbidden, "a page of another site may not send this request"))
	case isForm:
		g.signInByForm(w, r)
	default:
		g.next.ServeHTTP(w, r)
	}
}

func (g *guard) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && g.isToken(strings.TrimSpace(token))
}

// hasCookie lets the cookie read the API but not write to it. A browser also
// sends it to the host's other ports, and those must not get to run commands.
func (g *guard) hasCookie(r *http.Request) bool {
	if isAPI(r) && r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	cookie, err := r.Cookie(g.cookieName)
	return err == nil && g.isPass(cookie.Value)
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

package api

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// cookieLife lets a dashboard on a wall outlive restarts of its browser.
const cookieLife = 90 * 24 * time.Hour

// guard passes on the requests that carry the token, or the cookie that stands for it.
type guard struct {
	cookieName string
	// pass is the cookie's value.
	pass    string
	origins *http.CrossOriginProtection
	next    http.Handler
}

func newGuard(token string, port int, next http.Handler) *guard {
	return &guard{cookieName: "scheduler_" + strconv.Itoa(port), pass: Pass(token), origins: http.NewCrossOriginProtection(), next: next}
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

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch inLink := r.URL.Query().Get("token"); {
	case r.URL.Path == "/" && inLink != "" && (g.isToken(inLink) || g.isPass(inLink)):
		http.SetCookie(w, &http.Cookie{Name: g.cookieName, Value: g.pass, Path: "/", MaxAge: int(cookieLife.Seconds()),
			HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case !g.hasToken(r) && !g.hasCookie(r):
		challenge(w, r)
	case g.origins.Check(r) != nil:
		writeProblem(w, refusal(http.StatusForbidden, "a page of another site may not send this request"))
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

func challenge(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="mesos-scheduler"`)
	if isAPI(r) {
		writeProblem(w, refusal(http.StatusUnauthorized, "the token is missing or wrong; send it in the header Authorization: Bearer TOKEN"))
		return
	}
	http.Error(w, `This page needs the scheduler's token.

Open the link that "scheduler serve" or "scheduler run" printed when it started.
The link is this address with /?token=TOKEN at its end. Unless a server was given
a token, it keeps one in the file "token" of its state directory.`, http.StatusUnauthorized)
}

package api

import (
	"cmp"
	_ "embed" // for signin.html
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	signInPath  = "/sign-in"
	signOutPath = "/sign-out"
	// maxSignInForm leaves room for the longest address that headers can hold, escaped.
	maxSignInForm = 256 << 10
	// cookieLife lets a dashboard on a wall outlive restarts of its browser.
	cookieLife = 90 * 24 * time.Hour
	// wantedPageLife is how long someone has to find the printed link, and still get to the page that they asked for.
	wantedPageLife = 10 * time.Minute
)

//go:embed signin.html
var signInTemplate string

type signInPage struct {
	// Next is the page to go on to.
	Next    string
	Refused bool
}

// askToSignIn answers a request for a page that came without the token.
func (g *guard) askToSignIn(w http.ResponseWriter, r *http.Request) {
	page := signInPage{Next: "/", Refused: r.URL.Query().Get("token") != ""}
	if r.Method == http.MethodGet {
		page.Next = pageAt(r.URL.RequestURI())
	}
	// What a browser fetches by itself, such as an icon, is not a page that someone asked for.
	if strings.Contains(r.Header.Get("Accept"), "text/html") && page.Next != "/" {
		setCookie(w, r, g.wantedPageCookie(), url.QueryEscape(page.Next), wantedPageLife)
	}
	g.showSignIn(w, page)
}

func (g *guard) showSignIn(w http.ResponseWriter, page signInPage) {
	w.Header().Set("WWW-Authenticate", bearerChallenge)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(http.StatusUnauthorized)
	_ = g.signInPage.Execute(w, page) // it fails only if the client has left
}

// signInByLink leads to the link's own page or, from the printed link, to the page that was last refused.
// It returns false, and writes nothing, if the address signs nobody in.
func (g *guard) signInByLink(w http.ResponseWriter, r *http.Request) bool {
	pass := g.passIn(r.URL.Query().Get("token"))
	if pass == "" {
		return false
	}
	next := pageAt(r.URL.RequestURI())
	if wanted, err := r.Cookie(g.wantedPageCookie()); err == nil && next == "/" {
		address, _ := url.QueryUnescape(wanted.Value) // a damaged one is empty, and leads to the overview
		next = pageAt(address)
	}
	g.admit(w, r, pass, next)
	return true
}

func (g *guard) signInByForm(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxSignInForm)
	typed, next := strings.TrimSpace(r.PostFormValue("token")), pageAt(r.PostFormValue("next"))
	pass := g.passIn(typed)
	if link, err := url.Parse(typed); pass == "" && err == nil {
		pass = g.passIn(link.Query().Get("token"))
	}
	if pass != "" {
		g.admit(w, r, pass, next)
		return
	}
	g.showSignIn(w, signInPage{Next: next, Refused: true})
}

// passIn returns the cookie's value for a valid token or pass, and otherwise "".
func (g *guard) passIn(value string) string {
	switch {
	case value == "":
	case g.isPass(value):
		return value
	case g.isPass(Pass(value)):
		return Pass(value)
	}
	return ""
}

func (g *guard) signOut(w http.ResponseWriter, r *http.Request) {
	setCookie(w, r, g.cookieName, "", -time.Second)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (g *guard) admit(w http.ResponseWriter, r *http.Request, pass, next string) {
	setCookie(w, r, g.cookieName, pass, cookieLife)
	setCookie(w, r, g.wantedPageCookie(), "", -time.Second)
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func (g *guard) wantedPageCookie() string { return g.cookieName + "_wanted" }

func setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode})
}

// pageAt returns the page of this server that an address names, without any
// token. For an address that could lead elsewhere it returns the overview.
func pageAt(address string) string {
	parsed, err := url.ParseRequestURI(address)
	if err != nil || parsed.Scheme != "" || strings.HasPrefix(parsed.Path, "//") || parsed.Path == signInPath || parsed.Path == signOutPath {
		return "/"
	}
	query := parsed.Query()
	query.Del("token")
	return (&url.URL{Path: cmp.Or(parsed.Path, "/"), RawPath: parsed.RawPath, RawQuery: query.Encode()}).String()
}

package testcluster

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"example.com/mesos-scheduler/internal/testenv"
)

// Proxy stands in front of a cluster as DC/OS does, with the master under /mesos.
// It is as demanding as can be: a token, a client certificate, and Mesos's default ciphers.
type Proxy struct {
	*httptest.Server
	// Own is its certificate, and Client the one that it asks for.
	Own, Client testenv.Certificate
}

// StartProxy starts one that takes the token that is valid at the moment. The caller closes it.
func StartProxy(master string, validToken func() string) *Proxy {
	quiet := slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	forward := func(host func(*http.Request) string) http.Handler {
		return &httputil.ReverseProxy{ErrorLog: quiet, Transport: &http.Transport{DisableKeepAlives: true}, Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL = &url.URL{Scheme: "http", Host: host(r.In), Path: "/" + r.In.PathValue("rest"), RawQuery: r.In.URL.RawQuery}
			r.Out.Header.Del("Authorization")
		}}
	}
	routes := http.NewServeMux()
	routes.Handle("/mesos/{rest...}", forward(func(*http.Request) string { return master }))
	routes.Handle("/agent/{id}/{port}/{rest...}", forward(func(r *http.Request) string { return net.JoinHostPort("127.0.0.1", r.PathValue("port")) }))

	p := &Proxy{Own: testenv.NewCertificate("proxy", net.IPv4(127, 0, 0, 1)), Client: testenv.NewCertificate("scheduler")}
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+validToken() {
			w.Header().Set("WWW-Authenticate", "oauthjwt")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	p.Config.ErrorLog = quiet
	p.TLS = testenv.MesosTLS(p.Own)
	p.TLS.ClientAuth, p.TLS.ClientCAs = tls.RequireAndVerifyClientCert, p.Client.Authority
	p.StartTLS()
	return p
}

// MasterURL is for --master.
func (p *Proxy) MasterURL() string { return p.URL + "/mesos" }

// AgentURL is for --agent-url.
func (p *Proxy) AgentURL() string { return p.URL + "/agent/{id}/{port}" }

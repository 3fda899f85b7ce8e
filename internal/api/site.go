// Package api is a scheduler over HTTP: the JSON API that openapi.yaml
// describes, a client for it, and the access control around all that a
// scheduler serves to people and to Prometheus.
package api

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/pprof"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/mesos-scheduler/internal/discovery"
	"example.com/mesos-scheduler/scheduler"
)

// Config is what a server serves, and to whom. Every field but GatewayURL and Pprof is required.
type Config struct {
	Scheduler *scheduler.Scheduler
	Metrics   prometheus.Gatherer
	Dashboard http.Handler
	Logger    *slog.Logger
	Token     string
	// Port names the cookie, since browsers share cookies among the ports of a host.
	Port int
	// GatewayURL is where the inference gateway is, if it is on.
	GatewayURL string
	// Pprof serves Go's profiles at /debug/pprof/.
	Pprof bool
}

// NewServer returns a server of the API, the dashboard, metrics, health and discovery.
func NewServer(config Config) *http.Server { return newServer(withPolicy(site(config)), config.Logger) }

func newServer(handler http.Handler, logger *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           withStallLimit(stallLimit, handler),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
	}
}

// site lists the open routes. Whatever it does not list needs the token.
func site(config Config) http.Handler {
	private := http.NewServeMux()
	private.Handle("/", withoutTrailingSlash(config.Dashboard))
	private.Handle("/api/", withoutTrailingSlash(newHandler(config)))
	if config.Pprof {
		for name, profile := range map[string]http.HandlerFunc{"": pprof.Index, "profile": pprof.Profile, "symbol": pprof.Symbol, "trace": pprof.Trace} {
			private.Handle("/debug/pprof/"+name, withProblems(config.Logger, forAdmins("read profiles", func(w http.ResponseWriter, r *http.Request) error {
				profile(w, r)
				return nil
			})))
		}
	}

	open := http.NewServeMux()
	open.Handle("/", newGuard(config, private))
	// The sign-in page needs these two.
	open.Handle("GET /static/frame.css", config.Dashboard)
	open.Handle("GET /static/icon.svg", config.Dashboard)
	open.Handle("/discovery/", discovery.Handler(config.Scheduler.Directory))
	open.Handle("GET /metrics", promhttp.HandlerFor(config.Metrics, promhttp.HandlerOpts{}))
	open.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		probe(w, config.Scheduler.Err() == nil, "the scheduler has stopped")
	})
	open.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		probe(w, config.Scheduler.Ready(), "not subscribed to the master, held for an admin, or still asking it about running tasks")
	})
	return open
}

// withoutTrailingSlash serves /jobs/ as /jobs. An escaped slash is part of a name, and stays.
func withoutTrailingSlash(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" && strings.HasSuffix(r.URL.EscapedPath(), "/") {
			r = r.Clone(r.Context())
			r.URL.Path, r.URL.RawPath = strings.TrimSuffix(r.URL.Path, "/"), strings.TrimSuffix(r.URL.RawPath, "/")
		}
		next.ServeHTTP(w, r)
	})
}

func probe(w http.ResponseWriter, ok bool, otherwise string) {
	if !ok {
		http.Error(w, otherwise, http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", plainText)
	fmt.Fprintln(w, "ok")
}

const (
	plainText = "text/plain; charset=utf-8"
	// contentPolicy lets a page use what this server serves, and nothing inline.
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// withPolicy sets the headers that keep browsers from running, framing or caching what is served.
func withPolicy(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

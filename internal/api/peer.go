package api

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/mesos-scheduler/internal/discovery"
	"example.com/mesos-scheduler/status"
)

// electionPatience is how long a request waits for a leader.
const electionPatience = 8 * time.Second

// PeerConfig is what a peer serves, whether or not it leads.
type PeerConfig struct {
	Metrics   prometheus.Gatherer
	Directory func() *status.Directory
	// PassOn returns a handler that has the leader answer, with a server of [NewServer].
	PassOn func(patience time.Duration, refuse func(http.ResponseWriter, *http.Request, error)) http.Handler
	Logger *slog.Logger
}

// NewPeerServer returns a server that answers for itself what needs no leader. The leader checks every token.
func NewPeerServer(config PeerConfig) *http.Server {
	mux := http.NewServeMux()
	mux.Handle("/", config.PassOn(electionPatience, RefuseWithoutLeader))
	mux.Handle("GET /readyz", config.PassOn(0, RefuseWithoutLeader))
	mux.Handle("/discovery/", withPolicy(discovery.Handler(config.Directory)))
	mux.Handle("GET /metrics", withPolicy(promhttp.HandlerFor(config.Metrics, promhttp.HandlerOpts{})))
	mux.Handle("GET /healthz", withPolicy(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { probe(w, true, "") })))
	return newServer(mux, config.Logger)
}

// RefuseWithoutLeader answers 503, with the reason. A browser asks again by itself.
func RefuseWithoutLeader(w http.ResponseWriter, r *http.Request, why error) {
	withPolicy(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isAPI(r) {
			writeProblem(w, refusal(http.StatusServiceUnavailable, "%v", why))
			return
		}
		if isRead(r) {
			w.Header().Set("Refresh", "2")
		}
		w.Header().Set("Retry-After", "1")
		http.Error(w, why.Error(), http.StatusServiceUnavailable)
	})).ServeHTTP(w, r)
}

// Package gateway sends OpenAI-style inference requests to the healthy
// instances of the services that serve their model.
//
// A request for one of the known paths (paths.go) is read whole (body.go), searched for its
// model (model.go, form.go), given an instance (balancer.go, affinity.go) and relayed (exchange.go),
// and the tokens in its answer are counted (usage.go). Routing reads a snapshot of the services, so
// it waits for neither the scheduler nor the master, unless its model has to be woken (load.go).
package gateway

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"hash/maphash"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

// Config sets up a Gateway. It needs the three functions, the limits on bodies, Metrics and Logger.
type Config struct {
	// Directory returns the latest snapshot, and a new pointer whenever it has changed.
	Directory func() *status.Directory
	// ReportLoad is given the requests in flight for each service that autoscales, every second while there is one.
	ReportLoad func(inFlight map[string]float64)
	// InstanceKey returns the value of the secret that a service names as its key_secret.
	InstanceKey func(service, secret string) (string, error)

	// Key is what clients must send.
	Key string
	// Paths are passed on besides the usual ones. Each has passed [CheckPath].
	Paths []string
	// Origins are those of the pages that may use it, from [ParseOrigin].
	Origins []string
	// NoAffinity chooses an instance by its load alone.
	NoAffinity bool
	// MaxWaiting limits the requests that wait for one service to start an instance, and WakeTimeout how long each does.
	MaxWaiting  int
	WakeTimeout time.Duration
	// MaxBody limits the bytes of one request's body, and MaxBuffered those of all that are held at once.
	MaxBody, MaxBuffered int
	// ClientPatience is how long a client may send nothing of its body, or take nothing of its answer.
	ClientPatience time.Duration

	Metrics *metrics.Gateway
	Logger  *slog.Logger
}

const (
	defaultPatience = 30 * time.Second
	headerTimeout   = 10 * time.Second
	idleTimeout     = 2 * time.Minute
	maxHeaderBytes  = 64 << 10
	// uploadPatiences limits a whole upload, in multiples of the patience, so that a trickle cannot hold its buffer for ever.
	uploadPatiences = 4
)

// Gateway is an HTTP server.
type Gateway struct {
	config     Config
	keyHash    [sha256.Size]byte
	prefixSeed maphash.Seed
	budget     budget
	bodies     bodyPool
	balancer   *balancer
	upstream   *http.Transport
	chunks     chunkPool
	server     *http.Server
}

// New returns a gateway that is ready to Serve.
func New(config Config) *Gateway {
	config.ClientPatience = cmp.Or(config.ClientPatience, defaultPatience)
	g := &Gateway{config: config, keyHash: sha256.Sum256([]byte(config.Key)), budget: budget{limit: config.MaxBuffered},
		balancer: &balancer{directory: config.Directory, urgent: make(chan struct{}, 1)}, upstream: newTransport(), prefixSeed: maphash.MakeSeed()}

	mux := http.NewServeMux()
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(inferencePaths, config.Paths)))) {
		mux.Handle(path, g.endpoint(http.MethodPost, g.serveInference))
	}
	mux.Handle("/v1/models", g.endpoint(http.MethodGet, g.serveModels))
	mux.Handle("/v1/models/{model...}", g.endpoint(http.MethodGet, g.serveModel))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		g.refuse(w, "", "", unknownPath.errorf("the gateway does not serve %.200q; it serves /v1/models and inference routes such as /v1/chat/completions, "+
			"to which --gateway-path adds", r.URL.Path))
	})
	// There is no WriteTimeout, and ReadTimeout ends with the body, so an answer may take any time.
	g.server = &http.Server{Handler: withDiscardLimit(g.withCORS(mux)), ReadHeaderTimeout: headerTimeout, ReadTimeout: uploadPatiences * config.ClientPatience,
		IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(config.Logger.Handler(), slog.LevelDebug)}
	return g
}

// Serve takes requests until Shutdown, and then returns nil.
func (g *Gateway) Serve(listener net.Listener) error {
	ctx, stop := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() { g.watch(ctx) })
	defer watching.Wait()
	defer stop()
	if err := g.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Shutdown takes no more requests, and lets those in flight go on until ctx ends.
func (g *Gateway) Shutdown(ctx context.Context) {
	if g.server.Shutdown(ctx) != nil {
		_ = g.server.Close() // its error is that of closing the listener again
	}
	g.upstream.CloseIdleConnections()
}

func (g *Gateway) endpoint(method string, serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !g.authorized(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			g.refuse(w, "", "", unauthorized.errorf("send the gateway's key in the header Authorization: Bearer KEY, or x-api-key: KEY"))
		case r.Method != method:
			w.Header().Set("Allow", method)
			g.refuse(w, "", "", wrongMethod.errorf("use %s here", method))
		default:
			serve(w, r)
		}
	}
}

func (g *Gateway) serveInference(w http.ResponseWriter, r *http.Request) {
	x := &exchange{gateway: g, client: w, arrived: time.Now(), body: body{budget: &g.budget, pool: &g.bodies}}
	defer x.body.release()
	if err := x.read(r); err != nil {
		g.refuse(w, "", "", err)
		return
	}
	x.relay(r)
}

// modelEntry and modelList are OpenAI's shapes.
type modelEntry struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

type modelList struct {
	Object string       `json:"object"`
	Data   []modelEntry `json:"data"`
}

func entryOf(model string) modelEntry {
	return modelEntry{ID: model, Object: "model", OwnedBy: "mesos-scheduler"}
}

func (g *Gateway) serveModels(w http.ResponseWriter, _ *http.Request) {
	list := modelList{Object: "list", Data: []modelEntry{}}
	for _, model := range g.balancer.models() {
		list.Data = append(list.Data, entryOf(model))
	}
	writeJSON(w, http.StatusOK, list)
}

func (g *Gateway) serveModel(w http.ResponseWriter, r *http.Request) {
	model := r.PathValue("model")
	if err := g.checkDeclared(model); err != nil {
		g.refuse(w, "", "", err)
		return
	}
	writeJSON(w, http.StatusOK, entryOf(model))
}

func (g *Gateway) checkDeclared(model string) *failure {
	if !g.balancer.knows(model) {
		return unknownModel.errorf("there is no model %.255q; /v1/models lists those that there are", model)
	}
	return nil
}

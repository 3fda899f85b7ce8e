// Package gateway sends OpenAI-style inference requests to the healthy
// instances of the services that serve their model.
//
// A request is read whole (body.go), searched for its model (model.go), given
// an instance (balancer.go) and relayed (exchange.go). Routing reads a snapshot
// of the services, so it waits for neither the scheduler nor the master.
package gateway

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

// Config sets up a Gateway. Only Key and ClientPatience may be left out.
type Config struct {
	// Directory returns the latest snapshot, and a new pointer whenever it has changed.
	Directory func() *status.Directory
	// Key is the bearer token that clients must send.
	Key string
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
	config   Config
	keyHash  [sha256.Size]byte
	budget   budget
	balancer *balancer
	upstream *http.Transport
	chunks   chunkPool
	server   *http.Server
}

// New returns a gateway that is ready to Serve.
func New(config Config) *Gateway {
	config.ClientPatience = cmp.Or(config.ClientPatience, defaultPatience)
	g := &Gateway{config: config, keyHash: sha256.Sum256([]byte(config.Key)), budget: budget{limit: config.MaxBuffered},
		balancer: &balancer{directory: config.Directory}, upstream: newTransport()}

	mux := http.NewServeMux()
	for _, path := range []string{"/v1/chat/completions", "/v1/completions", "/v1/embeddings"} {
		mux.Handle(path, g.endpoint(http.MethodPost, g.serveInference))
	}
	mux.Handle("/v1/models", g.endpoint(http.MethodGet, g.serveModels))
	mux.Handle("/v1/models/{model...}", g.endpoint(http.MethodGet, g.serveModel))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		g.refuse(w, "", "", unknownPath.errorf("the gateway serves /v1/chat/completions, /v1/completions, /v1/embeddings and /v1/models"))
	})
	// There is no WriteTimeout, and ReadTimeout ends with the body, so an answer may take any time.
	g.server = &http.Server{Handler: withDiscardLimit(mux), ReadHeaderTimeout: headerTimeout, ReadTimeout: uploadPatiences * config.ClientPatience,
		IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(config.Logger.Handler(), slog.LevelDebug)}
	return g
}

// Serve takes requests until Shutdown, and then returns nil.
func (g *Gateway) Serve(listener net.Listener) error {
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
			g.refuse(w, "", "", unauthorized.errorf("send the gateway's key in the header Authorization: Bearer KEY"))
		case r.Method != method:
			w.Header().Set("Allow", method)
			g.refuse(w, "", "", wrongMethod.errorf("use %s here", method))
		default:
			serve(w, r)
		}
	}
}

func (g *Gateway) authorized(r *http.Request) bool {
	if g.config.Key == "" {
		return true
	}
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hash := sha256.Sum256([]byte(strings.TrimSpace(key)))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(hash[:], g.keyHash[:]) == 1
}

func (g *Gateway) serveInference(w http.ResponseWriter, r *http.Request) {
	x := &exchange{gateway: g, client: w, arrived: time.Now(), body: body{budget: &g.budget}}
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

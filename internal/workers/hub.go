// Package workers is the scheduler's side of the channel to workers. It turns
// the core's orders into messages, and reports into the core's inputs once their
// files are on disk. It decides nothing: what to run where is up to the core.
//
// Package channel has the messages, and package worker the process at the other end.
package workers

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"example.com/mesos-scheduler/internal/cache"
	"example.com/mesos-scheduler/internal/calls"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/internal/workers/channel"
)

// Config sets up a Hub.
type Config struct {
	// Binary is the path of the program that workers run. Without one, only those of an earlier start are served.
	Binary string
	// Local says that agents are on this machine, and need not fetch the binary.
	Local bool
	// SavingGrace is how long the saving of a result may keep failing.
	SavingGrace time.Duration

	Store   *store.Store
	Results *results.Keeper
	Builder *calls.Builder
	Logger  *slog.Logger

	// Connect steps the core. Once all before is on disk, it returns what the worker runs, or the core's refusal.
	Connect func(core.WorkerConnected) (core.Launch, error)
	// Cache is given the results of each task that has succeeded, if its job has the cache on.
	Cache func(cache.Task, *results.Collection, cache.LogSource)
	// Step steps the core, and has the next commit settle the collections.
	Step func(core.Input, []*results.Collection)
}

// Hub holds the connections of all workers. It is safe for concurrent use.
type Hub struct {
	config Config
	binary *binary
	keys   func() (*keys, error)
	// saving and streaming bound the results that are being written, and those of them that are large.
	saving, streaming chan struct{}

	ctx     context.Context
	stop    context.CancelFunc
	serving sync.WaitGroup

	mu          sync.Mutex
	connections map[record.AttemptID]*connection
	accepted    int
}

// Open returns a hub that serves until ctx ends. The caller must close it.
func Open(ctx context.Context, config Config) (h *Hub, err error) {
	h = &Hub{config: config, saving: make(chan struct{}, savingAtOnce), streaming: make(chan struct{}, streamingAtOnce),
		connections: map[record.AttemptID]*connection{}}
	if config.Binary != "" {
		if h.binary, err = openBinary(config.Binary); err != nil {
			return nil, err
		}
	}
	h.ctx, h.stop = context.WithCancel(ctx)
	h.keys = sync.OnceValues(func() (*keys, error) {
		secret, err := config.Store.WorkerSecret()
		if err != nil {
			return nil, err
		}
		return newKeys(secret)
	})
	return h, nil
}

// Close hangs up on all workers, which go on with what they hold.
func (h *Hub) Close() error {
	h.mu.Lock()
	h.stop()
	h.mu.Unlock()
	h.serving.Wait()
	if h.binary == nil {
		return nil
	}
	return h.binary.file.Close()
}

// Route adds the channel and the binary to what agents can reach.
func (h *Hub) Route(mux *http.ServeMux) {
	mux.HandleFunc("GET "+channel.Path, h.serve)
	if h.binary != nil {
		mux.Handle("GET "+binaryPrefix, h.binary)
	}
}

// Start returns what it takes to launch a worker.
func (h *Hub) Start(worker record.AttemptID) (start calls.WorkerStart, err error) {
	k, err := h.keys()
	if err != nil || h.binary == nil {
		return start, errors.Join(errors.New("cannot launch a worker"), err)
	}
	base := h.config.Builder.BaseURL
	ticket, err := json.Marshal(channel.Ticket{URL: base, Peers: h.config.Builder.PeerURLs,
		Key: k.public, Worker: worker.String(), Token: k.token(worker.String())})
	if err != nil || h.config.Local {
		return calls.WorkerStart{Ticket: string(ticket), Path: h.binary.file.Name()}, err
	}
	route, err := h.binary.route()
	return calls.WorkerStart{Ticket: string(ticket), URL: base + route}, err
}

// Send passes an order on without waiting. One for a connection that has ended is dropped.
func (h *Hub) Send(order *core.Order) {
	if c := h.connection(order.Worker); c != nil && c.number == order.Connection {
		c.enqueue(order)
	}
}

// LiveLog returns the "stdout" or "stderr" of an attempt that a worker holds.
func (h *Hub) LiveLog(worker, attempt record.AttemptID, stream string) sandbox.Pages {
	return func(ctx context.Context, offset int64) ([]byte, int64, error) {
		c := h.connection(worker)
		if c == nil {
			return nil, 0, ErrAway
		}
		chunk, err := c.read(ctx, channel.Read{Task: calls.TaskID(attempt), Path: stream, Offset: offset})
		if err == nil && chunk.Missing != "" {
			err = sandbox.ErrNoFile
		}
		return chunk.Bytes, chunk.Size, err
	}
}

// ErrAway means that a worker has no connection at the moment.
var ErrAway = errors.New("the task's worker is not connected")

func (h *Hub) connection(worker record.AttemptID) *connection {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.connections[worker]
}

func (h *Hub) serve(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	open := h.ctx.Err() == nil
	if open {
		h.serving.Add(1)
		defer h.serving.Done()
	}
	h.mu.Unlock()
	if !open {
		http.Error(w, "the scheduler is stopping", http.StatusServiceUnavailable)
		return
	}
	if err := h.accept(w, r.WithContext(h.ctx)); err != nil && h.ctx.Err() == nil {
		h.config.Logger.Debug("a worker's connection has ended", "from", r.RemoteAddr, "cause", err)
	}
}

func (h *Hub) accept(w http.ResponseWriter, r *http.Request) error {
	k, err := h.keys()
	if err != nil {
		http.Error(w, "the scheduler cannot read its key", http.StatusInternalServerError)
		return err
	}
	conn, hello, err := channel.Accept(w, r, k.certificate)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(h.ctx, conn.Close)()
	worker, refusal, err := h.admit(k, hello)
	if err != nil {
		return err
	}
	if refusal != "" {
		return dismiss(conn, refusal)
	}
	c := h.register(worker, conn)
	defer h.unregister(c)
	return c.run()
}

func dismiss(conn *channel.ToWorker, why string) error {
	return errors.Join(errors.New("dismissed, as "+why), conn.SendLast(&channel.Orders{Dismissed: why}))
}

// register waits until the core has heard the last of the worker's earlier connection.
func (h *Hub) register(worker record.AttemptID, conn *channel.ToWorker) *connection {
	for {
		h.mu.Lock()
		earlier := h.connections[worker]
		if earlier == nil {
			defer h.mu.Unlock()
			h.accepted++
			h.connections[worker] = newConnection(h, worker, h.accepted, conn)
			return h.connections[worker]
		}
		h.mu.Unlock()
		earlier.conn.Close()
		<-earlier.ended
	}
}

func (h *Hub) unregister(c *connection) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.connections, c.worker)
	close(c.ended)
}

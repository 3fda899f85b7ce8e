// Package localcluster imitates an Apache Mesos master and its agents in one
// process. It speaks the v1 scheduler and executor HTTP APIs and runs tasks as
// real processes, or only pretends to, for trials at scale. It runs no
// images, and enforces no limit but that of memory, on request.
//
// One mutex guards the state of the master and all agents, and nothing waits
// for the network or the disk while holding it. Unexported methods of Cluster
// expect it to be held, except for setup, HTTP handlers (serve...) and the
// bodies of goroutines (run...), which take it as they need it.
package localcluster

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"example.com/mesos-scheduler/internal/localcluster/process"
	"example.com/mesos-scheduler/internal/localcluster/sandboxes"
	"example.com/mesos-scheduler/internal/localcluster/wire"
)

// Cluster is a running master with its agents.
type Cluster struct {
	cfg       Config
	log       *slog.Logger
	masters   []*net.TCPAddr
	agents    []*agent
	agentByID map[string]*agent
	reaper    *process.Reaper  // nil if simulated
	sandboxes *sandboxes.Store // nil if simulated
	users     sync.Map         // names that are known to exist
	launching chan struct{}    // has an element for each launch that is under way

	ctx         context.Context
	stop        context.CancelFunc
	goroutines  sync.WaitGroup
	servers     []*http.Server
	connections atomic.Int64 // that are open, to all servers
	cleanups    []func() error
	close       func() error

	mu         sync.Mutex
	timers     timers
	masterID   string
	leader     int       // index into masters
	recovered  time.Time // until when the leader answers 503
	returning  int       // agents that have yet to register with a new leader
	frameworks map[string]*framework
	removed    []string // ids of the last frameworks to be removed
	offers     map[string]*offer
	allocator  allocator
	faults     pendingFaults
	// memoryLimited has the running tasks whose memory is enforced, with their limits in bytes.
	memoryLimited map[*task]int64
	sampling      bool // runMemorySampler is running
	counts        counts
}

// Start starts a cluster, which is ready when it returns.
func Start(cfg Config) (*Cluster, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	cfg, err := cfg.withDefaults()
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		cfg: cfg, log: cfg.Logger, masterID: uuid.NewString(), timers: newTimers(),
		agentByID: map[string]*agent{}, frameworks: map[string]*framework{}, offers: map[string]*offer{},
		memoryLimited: map[*task]int64{}, launching: make(chan struct{}, launchWidth()),
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	c.close = sync.OnceValue(c.shutDown)
	c.mu.Lock() // Early requests wait until there is something to answer with.
	err = c.setUp()
	c.mu.Unlock()
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.goroutines.Go(c.runTimers)
	return c, nil
}

func (c *Cluster) setUp() (err error) {
	for i := range 1 + c.cfg.Standbys {
		address := c.cfg.Listen
		if i > 0 {
			address = c.freePort()
		}
		listening, err := c.listen(address, c.masterRoutes(i))
		if err != nil {
			return err
		}
		c.masters = append(c.masters, listening)
	}
	if !c.cfg.Simulate {
		if c.sandboxes, err = sandboxes.Open(c.cfg.WorkDir, c.cfg.SandboxLifetime, c.log); err != nil {
			return err
		}
		c.cleanups = append(c.cleanups, c.sandboxes.Close)
		if c.reaper, err = process.NewReaper(); err != nil {
			return err
		}
		c.cleanups = append(c.cleanups, c.reaper.Close)
	}
	return c.addAgents()
}

// Addr returns the host:port of the leading master.
func (c *Cluster) Addr() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.masters[c.leader].String()
}

// Addrs returns the host:port of every master, the first leader's first.
func (c *Cluster) Addrs() (addresses []string) {
	for _, master := range c.masters {
		addresses = append(addresses, master.String())
	}
	return addresses
}

// Close kills every task, and returns when all goroutines have ended.
func (c *Cluster) Close() error { return c.close() }

func (c *Cluster) shutDown() (err error) {
	c.stop()
	for _, server := range c.servers {
		err = errors.Join(err, server.Close())
	}
	c.goroutines.Wait()
	for _, cleanup := range slices.Backward(c.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

func (c *Cluster) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// freePort returns an address with any free port, on the master's interface.
func (c *Cluster) freePort() string { return net.JoinHostPort(c.masters[0].IP.String(), "0") }

func (c *Cluster) listen(address string, handler http.Handler) (*net.TCPAddr, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("the local cluster needs another address to listen on: %w", err)
	}
	server := &http.Server{
		Handler:  c.sparingConnections(handler),
		ErrorLog: slog.NewLogLogger(c.log.Handler(), slog.LevelWarn),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				c.goroutines.Add(1)
				c.connections.Add(1)
			case http.StateClosed, http.StateHijacked:
				c.connections.Add(-1)
				c.goroutines.Done()
			}
		},
	}
	c.servers = append(c.servers, server)
	c.goroutines.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			c.log.Error("stopped listening", "address", listener.Addr(), "error", err)
		}
	})
	return listener.Addr().(*net.TCPAddr), nil
}

func (c *Cluster) authenticated(realm string, next http.HandlerFunc) http.HandlerFunc {
	if c.cfg.Secret == "" {
		return next
	}
	return func(w http.ResponseWriter, r *http.Request) {
		principal, secret, _ := r.BasicAuth()
		if principal == c.cfg.Principal && subtle.ConstantTimeCompare([]byte(secret), []byte(c.cfg.Secret)) == 1 {
			next(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="`+realm+`"`)
		(&wire.Answer{Status: http.StatusUnauthorized, Body: "401 Unauthorized."}).Write(w)
	}
}

// reachedAt returns the address of this machine that a client connected to,
// which is one that it can reach even if the cluster listens on all of them.
func reachedAt(r *http.Request) net.IP {
	return r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).IP
}

// abort closes a request's connection without an answer.
func abort() { panic(http.ErrAbortHandler) }

// Package peers lets three or five servers stand in for one another. docs/peers.md describes it.
//
// Raft elects a leader, and carries the store's entries to the others (machine.go, transport.go). For as
// long as a peer leads, it runs an ordinary scheduler on its store (leading.go). The others pass requests on
// to it (passing.go). Beside Raft, every peer keeps asking every other how it is (reports.go), and from
// those answers the group is formed (joining.go), and its members are replaced (roster.go).
package peers

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"example.com/mesos-scheduler/internal/agentport"
	"example.com/mesos-scheduler/internal/peers/term"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/status"
)

// Config describes a peer.
type Config struct {
	// Addresses are the host:port of all peers, and Listen is where this one takes their connections.
	Addresses []string
	Listen    string
	// Key is what every peer must prove that it has.
	Key      string
	StateDir string
	// Token is the first admin's. If it is empty, the group's is used, which is kept in TokenFile.
	Token, TokenFile string
	// SecretsKeyFile gets the group's key for secrets, unless it has that.
	SecretsKeyFile string
	Logger         *slog.Logger
}

// Role is what a peer does for agents and users.
type Role struct {
	// AgentPort is where agents reach this peer. The caller serves it.
	AgentPort agentport.Port
	// Blobs names the place of inputs and outputs, which all peers must share.
	Blobs string
	// Directory is served until a peer has a later one.
	Directory *status.Directory
	// Lead runs a scheduler until the term ends, and calls serve once that takes requests. If it
	// returns earlier, this peer stops. Nil then means that the framework is torn down, and stops all peers.
	Lead func(t *term.Term, serve func(Leader)) error
}

// Leader is what a term's scheduler serves.
type Leader struct {
	Site, Agents http.Handler
	Directory    func() *status.Directory
	ReportLoad   func(gateway string, inFlight map[string]float64)
}

// ErrTornDown is why all peers stop after a teardown.
var ErrTornDown = errors.New("the framework has been torn down")

// Peer is one member of a group.
type Peer struct {
	config   Config
	role     Role
	store    store.Replica
	ledger   *ledger
	tls      *tls.Config
	listener net.Listener
	server   *http.Server
	client   *http.Transport

	// keys and then node are set, once, when the peer has become a member.
	keys        atomic.Pointer[sharedKeys]
	node        atomic.Pointer[node]
	joined      chan struct{}
	directories directories
	// unsentLoad goes with the next question to the leader.
	unsentLoad atomic.Pointer[map[string]float64]
	// news wakes the goroutine that steers.
	news chan raft.Observation

	mu       sync.Mutex
	contacts map[string]*contact
	// founding is set on the peer that has formed the group, until all others vote.
	founding bool
	// waitsFor says why this peer is no member yet.
	waitsFor string
	term     *leadership
	route    *route
	lastLed  time.Time
	// changed is closed and replaced each time that the peer has steered.
	changed chan struct{}

	ctx     context.Context
	stop    context.CancelCauseFunc
	workers sync.WaitGroup
}

// Open locks the state and takes the peer's port. Start and Close must follow.
func Open(config Config) (_ *Peer, err error) {
	p := &Peer{config: config, joined: make(chan struct{}), news: make(chan raft.Observation, 1), contacts: map[string]*contact{},
		changed: make(chan struct{}), waitsFor: "this peer is starting"}
	if p.tls, err = tlsFromKey(config.Key); err != nil {
		return nil, err
	}
	if p.listener, err = net.Listen("tcp", config.Listen); err != nil {
		return nil, fmt.Errorf("%w; give --peer-listen a free HOST:PORT of this machine", err)
	}
	if p.store, err = store.OpenReplica(config.StateDir); err != nil {
		return nil, errors.Join(err, p.listener.Close())
	}
	if p.ledger, err = openLedger(config.StateDir); err != nil {
		return nil, errors.Join(err, p.store.Close(), p.listener.Close())
	}
	p.lastLed = p.store.LastAlive()
	p.ctx, p.stop = context.WithCancelCause(context.Background())
	p.client, p.server = p.newClient(), p.newServer()
	return p, nil
}

// Start takes part in the group until Close, or until Done.
func (p *Peer) Start(role Role) {
	p.role = role
	p.directories.set(role.Directory, "")
	p.workers.Go(func() { p.stop(fmt.Errorf("serving peers: %w", p.server.Serve(tls.NewListener(p.listener, p.tls)))) })
	p.workers.Go(p.keepSteering)
	p.workers.Go(func() { p.stop(p.takePart()) })
}

func (p *Peer) takePart() error {
	if err := p.join(); err != nil {
		return err
	}
	n, err := p.startNode()
	if err != nil {
		return err
	}
	p.node.Store(n)
	close(p.joined)
	p.workers.Go(func() { p.keepRoster(n) })
	p.workers.Go(p.keepHouse)
	return p.leadWhenElected(n)
}

// keepSteering follows what Raft and the other peers say. It never waits for either.
func (p *Peer) keepSteering() {
	for ticks := time.Tick(reportEvery); ; {
		p.steer()
		select {
		case <-p.news:
		case <-ticks:
		case <-p.ctx.Done():
			return
		}
	}
}

func (p *Peer) steer() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.updateContacts()
	if p.term != nil {
		_ = p.term.check() // it ends the term
	}
	p.updateRoute()
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *Peer) wake() {
	select {
	case p.news <- raft.Observation{}:
	default:
	}
}

// await returns once done is true, which it asks with the peer locked.
func (p *Peer) await(ctx context.Context, done func() bool) error {
	for {
		p.mu.Lock()
		isDone, changed := done(), p.changed
		p.mu.Unlock()
		if isDone {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-p.ctx.Done():
			return errStopping
		}
	}
}

// keepHouse does for a standby's file what a scheduler does for its own.
func (p *Peer) keepHouse() {
	for ticks := time.Tick(time.Hour); ; {
		select {
		case <-ticks:
			if err := p.store.Compact(); err != nil {
				p.config.Logger.Warn("cannot shrink the state", "error", err)
			}
		case <-p.ctx.Done():
			return
		}
	}
}

// Store returns this peer's copy of the state, for reading. It may be behind the leader's.
func (p *Peer) Store() *store.Store { return p.store.Store }

// Joined is closed once the peer is a member of a group, and has its token.
func (p *Peer) Joined() <-chan struct{} { return p.joined }

// Done is closed when the peer has stopped, and Err says why.
func (p *Peer) Done() <-chan struct{} { return p.ctx.Done() }

// Err is nil until Done.
func (p *Peer) Err() error { return context.Cause(p.ctx) }

var errStopping = fmt.Errorf("%w: it is stopping", store.ErrNotLeading)

// Close stops the peer. One that leads hands over, so that the others need not notice its silence first.
func (p *Peer) Close() (err error) {
	p.stop(errStopping)
	grace, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	n := p.node.Load()
	if n != nil && !errors.Is(p.Err(), ErrTornDown) {
		p.handOver(grace, n)
	}
	if n != nil {
		n.streams.Close() // or else the shutdown waits for Raft's connections
	}
	_ = p.server.Shutdown(grace) // the next lines end what has not finished
	_ = p.server.Close()
	_ = p.listener.Close()
	p.workers.Wait()
	if n := p.node.Load(); n != nil {
		err = n.close()
	}
	p.client.CloseIdleConnections()
	return errors.Join(err, p.ledger.Close(), p.store.Close())
}

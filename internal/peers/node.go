package peers

import (
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

const (
	// silenceLimit is how long a leader may be silent. An election begins after one to three times that.
	silenceLimit = 750 * time.Millisecond
	// keptEntries is how far a peer may fall behind, and still need no copy of the whole state.
	keptEntries = 4096
)

// node is the peer's Raft.
type node struct {
	*raft.Raft
	streams *streams
}

func (p *Peer) startNode() (*node, error) {
	own := p.ledger.get()
	config := raft.DefaultConfig()
	config.LocalID, config.Logger = raft.ServerID(own.ID), raftLogger(p.config.Logger)
	config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = silenceLimit, silenceLimit, silenceLimit
	config.SnapshotInterval, config.SnapshotThreshold, config.TrailingLogs = 5*time.Second, 256, keptEntries
	config.NoSnapshotRestoreOnStart, config.ShutdownOnRemove = true, false
	logs, err := raft.NewLogCache(16, p.ledger)
	if err != nil {
		return nil, err
	}
	n := &node{streams: newStreams(p, raftAddress(own.ID, own.Address))}
	warn := func(err error) { p.config.Logger.Warn("cannot bring a peer up to date", "error", err) }
	n.Raft, err = raft.NewRaft(config, &machine{store: p.store, fail: p.stop}, logs, p.ledger,
		&snapshots{store: p.store, ledger: p.ledger, warn: warn}, newTransport(p, n.streams, config.Logger))
	if err != nil {
		n.streams.Close()
		return nil, err
	}
	n.RegisterObserver(raft.NewObserver(p.news, false, nil))
	return n, nil
}

func (n *node) close() error {
	n.streams.Close()
	return n.Shutdown().Error()
}

// raftLogger is for -v. Raft repeats itself many times a second while a peer is away.
func raftLogger(logger *slog.Logger) hclog.Logger {
	return hclog.New(&hclog.LoggerOptions{Name: "raft", Level: hclog.Info, DisableTime: true,
		Output: slog.NewLogLogger(logger.Handler(), slog.LevelDebug).Writer()})
}

// raftAddress has the id in it, so that a replacement can have the address of the peer that it replaces.
func raftAddress(id, address string) raft.ServerAddress {
	return raft.ServerAddress(id + "@" + address)
}

func splitAddress(full raft.ServerAddress) (id, address string) {
	id, address, _ = strings.Cut(string(full), "@")
	return id, address
}

// member is a peer as Raft knows it.
type member struct {
	id, address string
	votes       bool
}

// members is empty for a nil node, and for a new peer until the leader has taken it in.
func (n *node) members() (members []member) {
	if n == nil {
		return nil
	}
	for _, server := range n.GetConfiguration().Configuration().Servers {
		id, address := splitAddress(server.Address)
		members = append(members, member{id, address, server.Suffrage == raft.Voter})
	}
	return members
}

func voters(members []member) int {
	return len(slices.DeleteFunc(slices.Clone(members), func(m member) bool { return !m.votes }))
}

// leader returns the address of the peer that Raft follows, or "".
func (n *node) leader() string {
	if n == nil {
		return ""
	}
	full, _ := n.LeaderWithID()
	_, address := splitAddress(full)
	return address
}

func (n *node) leadsIn(raftTerm uint64) bool {
	return n != nil && n.State() == raft.Leader && n.CurrentTerm() == raftTerm
}

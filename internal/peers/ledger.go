package peers

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	bolt "go.etcd.io/bbolt"

	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/internal/store"
)

const (
	ledgerFile = "log.db"
	ownKey     = "mesos-scheduler"
)

// ledger is what a peer keeps for itself alone: Raft's log and votes, and one record of its own.
type ledger struct {
	*raftboltdb.BoltStore

	mu  sync.Mutex
	own self
}

type self struct {
	// ID is made with the ledger, so a peer that has lost its disk comes back as another.
	ID string `json:"id"`
	// Group and Address are set when the peer joins.
	Group   string `json:"group,omitempty"`
	Address string `json:"address,omitempty"`
	// Snapshot is a place in the log that the store has reached.
	Snapshot *raft.SnapshotMeta `json:"snapshot,omitempty"`
	// AgentPort is kept so that the URLs in launched tasks survive a restart.
	AgentPort int `json:"agent_port,omitempty"`
	// AgentURLs are by peer id, so that tasks also learn of a peer that is down for now. The map is replaced and never changed.
	AgentURLs map[string]string `json:"agent_urls,omitempty"`
}

func newID() string { return "p" + strings.ToLower(rand.Text()[:11]) }

func openLedger(stateDir string) (_ *ledger, err error) {
	dir := filepath.Join(stateDir, store.PeerFolder)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	l := &ledger{}
	l.BoltStore, err = raftboltdb.New(raftboltdb.Options{Path: filepath.Join(dir, ledgerFile), MsgpackUseNewTimeFormat: true,
		BoltOptions: &bolt.Options{Timeout: time.Second, NoFreelistSync: true, FreelistType: bolt.FreelistMapType}})
	if err != nil {
		return nil, fmt.Errorf("cannot open the peer's log in %s: %w; if it is damaged, start this peer with an empty state directory", dir, err)
	}
	switch stored, readErr := l.Get([]byte(ownKey)); {
	case errors.Is(readErr, raftboltdb.ErrKeyNotFound):
		err = errors.Join(l.change(func(o *self) { o.ID = newID() }), disk.SyncFolder(dir), disk.SyncFolder(stateDir))
	case readErr == nil:
		err = json.Unmarshal(stored, &l.own)
	default:
		err = readErr
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot use the peer's log in %s: %w", dir, err), l.Close())
	}
	return l, nil
}

func (l *ledger) get() self {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.own
}

// change returns once the record is on disk.
func (l *ledger) change(edit func(*self)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	changed := l.own
	edit(&changed)
	content, err := json.Marshal(changed)
	if err == nil {
		err = l.Set([]byte(ownKey), content)
	}
	if err == nil {
		l.own = changed
	}
	return err
}

// AgentPort returns the port on which this peer, or the single server before it, last served agents. It is 0 if neither has.
func (p *Peer) AgentPort() (int, error) {
	if own := p.ledger.get(); own.AgentPort != 0 || own.Group != "" {
		return own.AgentPort, nil
	}
	identity, err := p.store.Identity()
	return identity.ArtifactPort, err
}

// KeepAgentPort sets what AgentPort returns.
func (p *Peer) KeepAgentPort(port int) error {
	return p.ledger.change(func(o *self) { o.AgentPort = port })
}

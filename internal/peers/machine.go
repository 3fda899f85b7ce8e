package peers

// This file makes the store Raft's state machine, and its snapshot too.
//
// The store is durable by itself, and passes over the entries that it has. So a snapshot is only a note
// of how much of the log may go, and neither a start nor an election copies or restores anything. A peer
// that needs what has gone is sent the store as it is then.

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"example.com/mesos-scheduler/internal/store"
)

type machine struct {
	store store.Replica
	// fail stops the peer. Once it has failed, no later entry is applied, and the log keeps them all.
	fail   func(error)
	failed atomic.Bool
}

var errMachineFailed = errors.New("an entry could not be applied")

func (m *machine) Apply(log *raft.Log) any { return m.ApplyBatch([]*raft.Log{log})[0] }

// ApplyBatch answers, for each entry, whether it has changed the store.
func (m *machine) ApplyBatch(logs []*raft.Log) []any {
	answers, entries := make([]any, len(logs)), commands(logs)
	if len(entries) == 0 || m.failed.Load() {
		return answers
	}
	applied, err := m.store.Apply(entries)
	if err != nil {
		m.failed.Store(true)
		m.fail(fmt.Errorf("%w; the other peers go on, and this one catches up at its next start", err))
		return answers
	}
	for i, log := range logs {
		if log.Type == raft.LogCommand {
			answers[i], applied = applied[0], applied[1:]
		}
	}
	return answers
}

func commands(logs []*raft.Log) (entries [][]byte) {
	for _, log := range logs {
		if log.Type == raft.LogCommand {
			entries = append(entries, log.Data)
		}
	}
	return entries
}

func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	if m.failed.Load() {
		return nil, errMachineFailed
	}
	return nothingToWrite{}, nil
}

// Restore has nothing left to do, since closing the sink has replaced the store.
func (m *machine) Restore(io.ReadCloser) error { return nil }

type nothingToWrite struct{}

func (nothingToWrite) Persist(raft.SnapshotSink) error { return nil }
func (nothingToWrite) Release()                        {}

// snapshots has one snapshot, whose note is in the ledger.
type snapshots struct {
	store  store.Replica
	ledger *ledger
	// warn is told why a state could not be sent or taken. Raft tries again.
	warn func(error)
}

func (s *snapshots) List() ([]*raft.SnapshotMeta, error) {
	if meta := s.ledger.get().Snapshot; meta != nil {
		return []*raft.SnapshotMeta{meta}, nil
	}
	return nil, nil
}

func (s *snapshots) Open(string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	meta := *s.ledger.get().Snapshot // first, so that the store is no older than the note
	content, size, err := s.store.Send()
	meta.Size = size
	return &meta, &warningReader{content, s.warn}, err
}

type warningReader struct {
	io.ReadCloser
	warn func(error)
}

func (r *warningReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.warn(err)
	}
	return n, err
}

func (s *snapshots) Create(version raft.SnapshotVersion, index, term uint64, members raft.Configuration, membersIndex uint64, _ raft.Transport) (raft.SnapshotSink, error) {
	return &sink{snapshots: s, meta: snapshotNote(version, index, term, members, membersIndex)}, nil
}

func snapshotNote(version raft.SnapshotVersion, index, term uint64, members raft.Configuration, membersIndex uint64) *raft.SnapshotMeta {
	return &raft.SnapshotMeta{ID: fmt.Sprintf("%d-%d", term, index), Version: version, Index: index, Term: term, Configuration: members, ConfigurationIndex: membersIndex}
}

// sink is written to only if the snapshot comes from the leader.
type sink struct {
	*snapshots
	meta     *raft.SnapshotMeta
	received *os.File
}

func (s *sink) ID() string { return s.meta.ID }

func (s *sink) Write(p []byte) (n int, err error) {
	if s.received == nil {
		s.received, err = s.store.Receive()
	}
	if err == nil {
		n, err = s.received.Write(p)
	}
	if err != nil {
		s.warn(err)
	}
	return n, err
}

// Close replaces the store before it notes the snapshot. After a crash between the two, the store is only ahead of its log.
func (s *sink) Close() error {
	if s.received != nil {
		if err := s.store.Adopt(s.received); err != nil {
			s.warn(err)
			return err
		}
	}
	return s.ledger.change(func(o *self) {
		if o.Snapshot == nil || o.Snapshot.Index < s.meta.Index {
			o.Snapshot = s.meta
		}
	})
}

func (s *sink) Cancel() error {
	if s.received == nil {
		return nil
	}
	return s.store.Discard(s.received)
}

package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"

	"example.com/mesos-scheduler/internal/disk"
)

// PeerFolder marks a state directory as that of a peer, and has its log.
const PeerFolder = "peer"

// receivedSuffix names a copy of the leader's state while it arrives.
const receivedSuffix = ".received"

// ErrNotLeading is a write by a peer that does not lead any more. Its successor may have the write, or not.
var ErrNotLeading = errors.New("this peer has stopped leading")

// Log is the way of a leader's writes to its peers.
type Log interface {
	// Append returns once a majority has the entry, and this store has been given it by Apply.
	Append(entry []byte) (applied bool, err error)
	// Confirm returns an error unless a majority still follows this leader.
	Confirm() error
}

// Replica is a store that changes only by the entries of a log.
type Replica struct{ *Store }

type replica struct {
	// log is nil while the peer does not lead.
	log atomic.Pointer[Log]
	// proposing is held from working an entry out until it is applied, so that the next one builds on it.
	proposing sync.Mutex
	// position is that of the last entry which this leader knows of.
	position uint64
}

// IsReplica reports whether a directory holds the state of a peer.
func IsReplica(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, PeerFolder))
	return err == nil
}

// OpenReplica is Open for a peer. Writes fail until Lead.
func OpenReplica(dir string) (Replica, error) {
	s, err := open(dir)
	if err != nil {
		return Replica{}, err
	}
	s.replica = &replica{}
	if err := os.RemoveAll(s.path + receivedSuffix); err != nil {
		return Replica{}, errors.Join(err, s.Close())
	}
	return Replica{s}, nil
}

// Lead sends writes through a log, until one fails or another leader's entry comes between two of them.
func (r Replica) Lead(log Log) (err error) {
	r.replica.proposing.Lock()
	defer r.replica.proposing.Unlock()
	if err := r.view(r.check); err != nil { // an earlier leader may have been of a newer release
		return err
	}
	if r.replica.position, err = r.Position(); err == nil {
		r.replica.log.Store(&log)
	}
	return err
}

// propose tries a write out, and hands what it would change to the log. Even one that changes nothing
// goes that way, since its caller acts on what it has read.
func (s *Store) propose(write func(*transaction) error) error {
	r := s.replica
	r.proposing.Lock()
	defer r.proposing.Unlock()
	log := r.log.Load()
	if log == nil {
		return ErrNotLeading
	}
	changes := newJournal(r.position + 1)
	if err := s.tryOut(write, changes); err != nil {
		return err
	}
	applied, err := (*log).Append(changes.entry)
	if err == nil && !applied {
		err = ErrNotLeading
	}
	if err != nil {
		r.log.Store(nil)
		return err
	}
	r.position++
	return nil
}

func (s *Store) tryOut(write func(*transaction) error, changes *journal) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.guard(func() error {
		tx, err := s.db.Begin(true)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // it fails only for a transaction that has ended
		return write(&transaction{bolt: tx, journal: changes})
	})
}

// confirmLatest follows a read on whose word files are deleted. Peers share
// those, and a leader that was frozen lacks what its successor has stored.
func (s *Store) confirmLatest() error {
	if s.replica == nil {
		return nil
	}
	if log := s.replica.log.Load(); log != nil {
		return (*log).Confirm()
	}
	return ErrNotLeading
}

// Apply makes entries durable, in one commit. It passes over those that the state has already, so a log may be replayed.
func (r Replica) Apply(entries [][]byte) (applied []bool, err error) {
	applied = make([]bool, len(entries))
	return applied, r.updateFile(func(tx *transaction) (err error) {
		for i := 0; i < len(entries) && err == nil; i++ {
			applied[i], err = replay(tx, entries[i])
		}
		return err
	})
}

// Position returns how many entries the state has been given.
func (r Replica) Position() (position uint64, err error) {
	err = r.view(func(tx *transaction) error {
		position, err = positionOf(tx)
		return err
	})
	return position, err
}

// Send returns the whole state as it is now, for Receive. The caller must soon read or close it.
func (r Replica) Send() (content io.ReadCloser, size int64, _ error) {
	r.replacing.RLock()
	defer r.replacing.RUnlock()
	tx, err := r.db.Begin(false)
	if err != nil {
		return nil, 0, err
	}
	return &outgoingState{store: r.Store, tx: tx}, tx.Size(), nil
}

// outgoingState copies the state to the disk at the first read. An open
// transaction can hold commits up, so it must not last as long as a slow network takes.
type outgoingState struct {
	store *Store
	tx    *bolt.Tx
	copy  *os.File
}

func (o *outgoingState) Read(p []byte) (int, error) {
	if o.copy == nil {
		if err := o.makeCopy(); err != nil {
			return 0, fmt.Errorf("cannot copy %s: %w", o.store.path, err)
		}
	}
	return o.copy.Read(p)
}

func (o *outgoingState) makeCopy() error {
	dir := filepath.Dir(o.store.path)
	room, err := disk.NewRoom(dir).Claim(o.tx.Size())
	if err != nil {
		return err
	}
	defer room.Release()
	if o.copy, err = os.CreateTemp(dir, fileName+".sent"); err != nil {
		return err
	}
	if err := os.Remove(o.copy.Name()); err != nil {
		return err
	}
	return errors.Join(o.store.guard(func() error {
		_, err := o.tx.WriteTo(io.NewOffsetWriter(o.copy, 0))
		return err
	}), o.tx.Rollback())
}

func (o *outgoingState) Close() error {
	_ = o.tx.Rollback() // a read may have ended it
	if o.copy == nil {
		return nil
	}
	return o.copy.Close()
}

// Receive returns the file to write what Send gave into. Adopt or Discard must follow.
func (r Replica) Receive() (*os.File, error) {
	return os.OpenFile(r.path+receivedSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

// Discard removes the file of a Receive.
func (r Replica) Discard(received *os.File) error {
	return errors.Join(received.Close(), os.Remove(received.Name()))
}

// Adopt replaces the state with the file of a Receive, in one rename.
func (r Replica) Adopt(received *os.File) error {
	var db *bolt.DB
	err := errors.Join(received.Sync(), received.Close())
	if err == nil {
		err = r.guard(func() (err error) {
			db, err = openFile(received.Name())
			return err
		})
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot use the leader's state: %w", err), os.Remove(received.Name()))
	}
	r.writing.Lock()
	defer r.writing.Unlock()
	if err := os.Rename(received.Name(), r.path); err != nil {
		return errors.Join(err, db.Close())
	}
	return r.switchTo(db)
}

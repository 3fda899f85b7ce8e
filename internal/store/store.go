// Package store keeps what must survive a crash, in one bbolt file.
//
// Open tasks are kept apart from ended ones, so that a restart reads only what
// is still going on. No transaction outlives the call that began it.
package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	"golang.org/x/sys/unix"

	"example.com/mesos-scheduler/internal/disk"
)

// Format is the version of the state directory that this program writes.
const Format = 2

const fileName = "state.db"

// initialMap is only address space. Each time that bbolt outgrows its map, it
// waits for all readers and copies all that the commit has touched.
const initialMap = 1 << 30

// growBy is the step in which the file grows.
const growBy = 1 << 20

// The errors of Open, and of any call that meets a damaged page.
var (
	ErrInUse   = errors.New("is in use by another scheduler; stop that one, or use another state directory")
	ErrNewer   = errors.New("was written by a newer scheduler; use that release, or another state directory")
	ErrReplica = errors.New("is that of a peer; serve it with --peers, or make it a single server's with: scheduler peers leave")
	ErrDamaged = errors.New("is damaged; restore it from a backup, or move it away to start afresh")
)

// Store is an open state directory. It is safe for concurrent use.
type Store struct {
	lastAlive time.Time

	path string

	// writing is held by commits and by Compact, and replacing by reads and by the moment in which Compact replaces db.
	writing   sync.Mutex
	replacing sync.RWMutex
	db        *bolt.DB
	// broken, once set, fails every commit.
	broken error

	unusedMu sync.Mutex
	unused   []string

	claims claims
	// replica is nil for the state of a single scheduler.
	replica *replica
}

// Exists reports whether a directory holds a state.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, fileName))
	return err == nil
}

// Open opens the state in dir, creating it if there is none, and locks it.
func Open(dir string) (*Store, error) {
	if IsReplica(dir) {
		return nil, fmt.Errorf("the state in %s %w", dir, ErrReplica)
	}
	return open(dir)
}

func open(dir string) (*Store, error) {
	s := &Store{path: filepath.Join(dir, fileName)}
	if !Exists(dir) {
		if err := create(s.path); err != nil {
			return nil, fmt.Errorf("cannot create the state in %s: %w", dir, err)
		}
	}
	info, err := os.Stat(s.path)
	if err != nil {
		return nil, err
	}
	s.lastAlive = info.ModTime().UTC()
	if info.Size() == 0 { // bbolt would take it for a new file
		return nil, s.damaged("it is empty")
	}
	err = s.guard(func() (err error) {
		s.db, err = openFile(s.path)
		return err
	})
	_, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("the state in %s %w", dir, ErrInUse)
	case errors.Is(err, ErrDamaged):
		return nil, err
	case fromSystem:
		return nil, fmt.Errorf("cannot open the state in %s: %w", dir, err)
	case err != nil: // bbolt has read the file, and rejects it
		return nil, s.damaged(err.Error())
	}
	// While we waited for the lock, its holder may have replaced the file by compacting it.
	if current, err := os.Stat(s.path); err != nil || !os.SameFile(info, current) {
		return nil, errors.Join(fmt.Errorf("the state in %s %w", dir, ErrInUse), s.Close())
	}
	if err := errors.Join(s.view(s.check), os.RemoveAll(s.path+compactedSuffix)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openFile(path string) (*bolt.DB, error) {
	options := bolt.Options{Timeout: 200 * time.Millisecond, FreelistType: bolt.FreelistMapType}
	// Where address space is limited, as by ulimit -v, the heap needs it more.
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) == nil && limit.Cur == unix.RLIM_INFINITY {
		options.InitialMmapSize = initialMap
	}
	db, err := bolt.Open(path, 0o600, &options)
	if err == nil {
		db.AllocSize = growBy
	}
	return db, err
}

// create makes the file under another name first, so that a crash cannot leave half of one.
func create(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft := path + ".new" + strconv.Itoa(os.Getpid())
	defer os.Remove(draft)
	db, err := bolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(directly(setUpFormat)), db.Close()); err != nil {
		return err
	}
	if !Exists(dir) { // another process may have been quicker
		if err := os.Rename(draft, path); err != nil {
			return err
		}
	}
	return disk.SyncFolder(dir)
}

func (s *Store) check(tx *transaction) error {
	if info, err := os.Stat(s.path); err == nil && info.Size() < tx.bolt.Size() {
		return s.damaged("it has been cut short")
	}
	switch format := formatOf(tx); {
	case format < 1:
		return s.damaged("it has no format version")
	case format > Format:
		return fmt.Errorf("the state in %s has format %d, not %d: it %w", filepath.Dir(s.path), format, Format, ErrNewer)
	}
	return nil
}

// Close releases the lock.
func (s *Store) Close() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.db.NoFreelistSync {
		s.db.NoFreelistSync = false
		// This stores the list of free pages. If it fails, the next Open is only slower.
		_ = s.guard(func() error { return s.db.Update(func(*bolt.Tx) error { return nil }) })
	}
	return s.db.Close()
}

func (s *Store) damaged(detail string) error {
	return fmt.Errorf("%s %w (%s)", s.path, ErrDamaged, detail)
}

// guard turns the ways in which bbolt meets a bad file, a panic or a memory fault, into an error.
func (s *Store) guard(do func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			err = s.damaged(fmt.Sprint(fault))
		}
	}()
	if err = do(); errors.Is(err, errBadRecord) {
		return s.damaged(err.Error())
	}
	return err
}

func (s *Store) view(read func(*transaction) error) error {
	s.replacing.RLock()
	defer s.replacing.RUnlock()
	return s.guard(func() error { return s.db.View(directly(read)) })
}

// update is the one way in which the state changes.
func (s *Store) update(write func(*transaction) error) error {
	if s.replica != nil {
		return s.propose(write)
	}
	return s.updateFile(write)
}

func (s *Store) updateFile(write func(*transaction) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	// Without the list of free pages, an Open after a crash has to walk the whole file. So a short list is stored.
	s.db.NoFreelistSync = freePages(s.db) >= manyFreePages
	commit := func() error { return s.db.Update(directly(write)) }
	err := s.broken
	if err == nil {
		err = s.guard(commit)
	}
	if s.broken == nil && s.freedSpareRoom(err) {
		err = s.guard(commit)
	}
	if err != nil && !errors.Is(err, ErrDamaged) {
		return fmt.Errorf("cannot write %s: %w", s.path, err)
	}
	return err
}

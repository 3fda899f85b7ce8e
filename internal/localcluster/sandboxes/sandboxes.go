// Package sandboxes keeps the local cluster's work folder: it makes sandboxes,
// deletes old ones, and clears up after clusters that were killed.
package sandboxes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

const (
	tempPrefix = "mesos-local-cluster-"

	// marker is made once a temporary folder is locked. Until then a new folder
	// would look like one that was left behind.
	marker = "started"

	// maxRetired bounds the inodes that a long run of short tasks takes up.
	maxRetired = 100_000
)

// Store is a work folder, locked for one cluster.
type Store struct {
	dir       string
	temporary bool
	lock      *os.File
	lifetime  time.Duration
	log       *slog.Logger

	stop      context.CancelFunc
	collector sync.WaitGroup

	mu      sync.Mutex
	latest  map[Executor]string
	retired []retired // oldest first
}

type retired struct {
	Sandbox
	at time.Time
}

// Executor names an executor on an agent. A command task's has the task's id.
type Executor struct{ Agent, Framework, ID string }

// Sandbox is the folder of one run of an executor.
type Sandbox struct {
	Executor Executor
	Dir      string
}

// Open locks a work folder, or with an empty dir makes one that Close removes.
// Sandboxes are deleted when they have been retired for lifetime.
func Open(dir string, lifetime time.Duration, log *slog.Logger) (*Store, error) {
	s := &Store{temporary: dir == "", lifetime: lifetime, log: log, latest: map[Executor]string{}}
	if err := s.claim(dir); err != nil {
		return nil, fmt.Errorf("the local cluster cannot use its work folder: %w", err)
	}
	var leftovers []string
	if s.temporary {
		leftovers, _ = filepath.Glob(filepath.Join(os.TempDir(), tempPrefix+"*", marker))
	} else {
		leftovers, _ = fs.Glob(os.DirFS(s.dir), "agents/????????-????-????-????-????????????-S*")
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.collector.Go(func() { s.collect(ctx, leftovers) })
	return s, nil
}

func (s *Store) claim(dir string) (err error) {
	if s.temporary {
		dir, err = os.MkdirTemp("", tempPrefix)
	} else {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return err
	}
	if s.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if s.lock, err = lock(s.dir); err != nil || !s.temporary {
		return err
	}
	if err = os.WriteFile(filepath.Join(s.dir, marker), nil, 0o600); err != nil {
		s.lock.Close()
	}
	return err
}

// lock holds a folder until the file is closed or the process ends.
func lock(dir string) (*os.File, error) {
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		return nil, fmt.Errorf("another cluster is using %s, so give this one another folder: %w", dir, err)
	}
	return file, nil
}

// Close unlocks the folder, and removes it if it is temporary.
func (s *Store) Close() (err error) {
	s.stop()
	s.collector.Wait()
	if s.temporary {
		err = removeAll(s.dir)
	}
	return errors.Join(err, s.lock.Close())
}

// AgentDir returns the folder of an agent.
func (s *Store) AgentDir(agentID string) string { return filepath.Join(s.dir, "agents", agentID) }

// Locate returns the place of a run's sandbox. Mesos nests three folders and a
// link for each, which would be a third of the cost of a short task.
func (s *Store) Locate(e Executor, run string) Sandbox {
	return Sandbox{e, filepath.Join(s.AgentDir(e.Agent), fmt.Sprintf("%.50s.%s", e.ID, run))}
}

// Find returns the folder of a run, which may be "latest", or "" if it has none.
func (s *Store) Find(e Executor, run string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if run == "latest" || s.latest[e] == "" {
		return s.latest[e]
	}
	return s.Locate(e, run).Dir
}

// Create makes a sandbox, as the latest of its executor, and opens its two logs.
func (s *Store) Create(sandbox Sandbox) (stdout, stderr *os.File, err error) {
	if err := os.MkdirAll(sandbox.Dir, 0o700); err != nil {
		return nil, nil, err
	}
	s.mu.Lock()
	s.latest[sandbox.Executor] = sandbox.Dir
	s.mu.Unlock()
	const flags = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if stdout, err = os.OpenFile(filepath.Join(sandbox.Dir, "stdout"), flags, 0o644); err != nil {
		return nil, nil, err
	}
	if stderr, err = os.OpenFile(filepath.Join(sandbox.Dir, "stderr"), flags, 0o644); err != nil {
		stdout.Close()
		return nil, nil, err
	}
	return stdout, stderr, nil
}

// Retire starts the lifetime of a sandbox in which nothing runs any more.
func (s *Store) Retire(sandbox Sandbox) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retired = append(s.retired, retired{sandbox, time.Now()})
}

func (s *Store) collect(ctx context.Context, leftovers []string) {
	for _, path := range leftovers {
		if err := s.removeLeftover(path); err != nil {
			s.log.Debug("kept an earlier cluster's folder", "error", err)
		}
	}
	ticker := time.NewTicker(min(s.lifetime, 10*time.Second))
	defer ticker.Stop()
	for ctx.Err() == nil {
		if sandbox, ok := s.nextExpired(); ok {
			if err := removeAll(sandbox.Dir); err != nil {
				s.log.Warn("could not delete an old sandbox", "error", err)
			}
			continue
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

// removeLeftover removes the temporary folder of a cluster that is gone, or an
// earlier agent's folder in a lasting one once that is old.
func (s *Store) removeLeftover(path string) error {
	if !s.temporary {
		path = filepath.Join(s.dir, path)
		info, err := os.Lstat(path)
		if err != nil || time.Since(info.ModTime()) < s.lifetime {
			return err
		}
		return removeAll(path)
	}
	dir := filepath.Dir(path)
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return err
	}
	held, err := lock(dir)
	if err != nil {
		return err
	}
	defer held.Close()
	return removeAll(dir)
}

func (s *Store) nextExpired() (sandbox Sandbox, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.retired) > maxRetired || len(s.retired) > 0 && time.Since(s.retired[0].at) >= s.lifetime {
		sandbox, s.retired, ok = s.retired[0].Sandbox, s.retired[1:], true
		if s.latest[sandbox.Executor] == sandbox.Dir {
			delete(s.latest, sandbox.Executor)
		}
	}
	return sandbox, ok
}

// removeAll also removes folders that a task has made read-only.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // The second try reports what is still in the way.
		}
		return nil
	})
	return os.RemoveAll(dir)
}

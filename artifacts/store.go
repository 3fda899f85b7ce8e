// Package artifacts keeps the input files of jobs by the hash of their content,
// and serves them to the fetcher of a Mesos agent.
//
// A job's inputs are copied when it is submitted, so later edits change
// nothing, and an agent can cache them for good. A folder is one tar archive.
package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/mesos-scheduler/job"
)

// ErrHashMismatch means that some content is not what its hash promised.
var ErrHashMismatch = errors.New("the content does not match its SHA-256")

const tempPrefix = "tmp-"

var sha256Syntax = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Store is a folder of files named by their SHA-256. It is safe for concurrent
// use within one process.
type Store struct {
	dir string

	// mu keeps Prune from deleting a file that Has has just vouched for, or one that is being written.
	mu      sync.Mutex
	writing map[string]bool
}

// Open returns the store in dir, which it creates if need be.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("open the artifact store: %w", err)
	}
	return &Store{dir: dir, writing: map[string]bool{}}, nil
}

// Add copies in each input of a normalized spec that has a Source, and fills in
// its SHA256, Executable and Folder. An input with neither Source nor URL must
// be in the store already. Add starts with [Split], so spec.Files may grow.
func (s *Store) Add(ctx context.Context, spec *job.Spec) error {
	if err := s.addAll(ctx, spec); err != nil {
		return fmt.Errorf("job %q: %w", spec.Name, err)
	}
	return nil
}

func (s *Store) addAll(ctx context.Context, spec *job.Spec) error {
	for i := range spec.Files {
		// A folder that holds the store must not swallow it.
		if f := &spec.Files[i]; f.Source != "" && within(f.Source, s.dir) && !slices.Contains(f.Omit, s.dir) {
			f.Omit = append(f.Omit, s.dir)
		}
	}
	if _, err := Split(ctx, spec); err != nil {
		return err
	}
	for i := range spec.Files {
		if err := s.add(ctx, &spec.Files[i]); err != nil {
			return err
		}
	}
	if spec.Executor == nil {
		return nil
	}
	if info, err := os.Stat(spec.Executor.Source); err == nil && info.IsDir() {
		return fmt.Errorf("executor %q must be a program, not a folder", spec.Executor.Source)
	}
	return s.add(ctx, spec.Executor)
}

func (s *Store) add(ctx context.Context, f *job.File) error {
	switch {
	case f.Source != "":
		return s.save(func(w io.Writer) (string, error) {
			err := fill(ctx, w, f)
			return f.SHA256, err
		})
	case f.URL == "" && !s.Has(f.SHA256):
		return fmt.Errorf("input %q (sha256 %q) is not in the artifact store; upload it first", f.Path, f.SHA256)
	}
	return nil
}

// Put stores the content of r, which must have the given SHA-256. If it has
// another, nothing is stored and the error wraps [ErrHashMismatch].
func (s *Store) Put(sha string, r io.Reader) error {
	if !sha256Syntax.MatchString(sha) {
		return fmt.Errorf("%w: %.80q is not 64 hexadecimal digits in lower case", ErrHashMismatch, sha)
	}
	return s.save(func(w io.Writer) (string, error) {
		got, err := digest(w, func(w io.Writer) error {
			_, err := io.Copy(w, r)
			return err
		})
		if err == nil && got != sha {
			err = fmt.Errorf("%w: expected %s, received %s", ErrHashMismatch, sha, got)
		}
		return got, err
	})
}

// save gives a file its name only once all of it is on disk, so that a crash
// cannot leave a part under the hash of the whole.
func (s *Store) save(write func(io.Writer) (sha string, err error)) error {
	temp, err := s.createTemp()
	if err != nil {
		return fmt.Errorf("write to the artifact store: %w", err)
	}
	defer s.discardTemp(temp)
	sha, err := write(temp)
	if err != nil {
		return err
	}
	if err := s.publish(temp, sha); err != nil {
		return fmt.Errorf("write to the artifact store: %w", err)
	}
	return nil
}

func (s *Store) publish(temp *os.File, sha string) error {
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return err
	}
	s.mu.Lock()
	err := os.Rename(temp.Name(), filepath.Join(s.dir, sha))
	s.mu.Unlock()
	if err != nil {
		return err
	}
	dir, err := os.Open(s.dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (s *Store) createTemp() (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	temp, err := os.CreateTemp(s.dir, tempPrefix)
	if err == nil {
		s.writing[temp.Name()] = true
	}
	return temp, err
}

// discardTemp finds nothing to close or remove after publish. Prune gets what it misses.
func (s *Store) discardTemp(temp *os.File) {
	_ = temp.Close()
	_ = os.Remove(temp.Name())
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.writing, temp.Name())
}

// Has reports whether the store holds the content with the given SHA-256. It
// makes the content new again in the eyes of Prune, so that a client that was
// told to skip an upload has time to submit its job.
func (s *Store) Has(sha string) bool {
	if !sha256Syntax.MatchString(sha) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	return os.Chtimes(filepath.Join(s.dir, sha), now, now) == nil
}

// Prune deletes the content that keep does not want and that was last stored or
// asked for before olderThan, and the temporary files of that age that a crash left.
func (s *Store) Prune(keep func(sha string) bool, olderThan time.Time) error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, tempPrefix) || sha256Syntax.MatchString(name) && !keep(name) {
			err = errors.Join(err, s.removeIfOlder(filepath.Join(s.dir, name), olderThan))
		}
	}
	if err != nil {
		return fmt.Errorf("prune the artifact store: %w", err)
	}
	return nil
}

func (s *Store) removeIfOlder(path string, limit time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := os.Stat(path)
	if err == nil && !s.writing[path] && info.ModTime().Before(limit) {
		err = os.Remove(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Package artifacts keeps the input files of jobs by the hash of their content,
// and serves them to the fetcher of a Mesos agent.
//
// A job's inputs are copied when it is submitted, so later edits change
// nothing, and an agent can cache them for good. A folder is one tar archive.
//
// A scheduler keeps the bytes of outputs in the same store, in its subfolder
// "outputs". No method of [Store] reaches those, so a hash alone reads only inputs.
package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/job"
)

// ErrHashMismatch means that some content is not what its hash promised.
var ErrHashMismatch = errors.New("the content does not match its SHA-256")

// Store is a folder of files named by their SHA-256. It is safe for concurrent
// use within one process.
type Store struct {
	dir   string
	shelf *blobs.Shelf
	room  *disk.Room
}

// Open returns the store in dir, which it creates if need be.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	var shelf *blobs.Shelf
	if err == nil {
		shelf, err = blobs.Open(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("open the artifact store: %w", err)
	}
	return &Store{dir: dir, shelf: shelf, room: disk.NewRoom(dir)}, nil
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
	if !blobs.IsHash(sha) {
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

func (s *Store) save(write func(io.Writer) (sha string, err error)) error {
	room, err := s.room.Claim(0) // the size is not known
	if err != nil {
		return err
	}
	defer room.Release()
	batch := s.shelf.NewBatch()
	defer batch.Release() // from here on its age keeps it from Prune
	if err := batch.Add(func(w io.Writer) (string, error) { return write(room.Writer(w)) }); err != nil {
		return err
	}
	return batch.Sync()
}

// Has reports whether the store holds the content with the given SHA-256. It
// makes the content new again in the eyes of Prune, so that a client that was
// told to skip an upload has time to submit its job.
func (s *Store) Has(sha string) bool { return s.shelf.Touch(sha) }

// Prune deletes the content that keep does not want and that was last stored or
// asked for before olderThan, and the temporary files of that age that a crash left.
func (s *Store) Prune(keep func(sha string) bool, olderThan time.Time) error {
	old := func(_ string, modified time.Time) bool { return modified.Before(olderThan) }
	var failed error
	err := s.shelf.EachName(func(name string) error {
		if !blobs.IsHash(name) || !keep(name) {
			failed = errors.Join(failed, s.shelf.Remove(name, old))
		}
		return nil
	})
	if err = errors.Join(err, failed); err != nil {
		return fmt.Errorf("prune the artifact store: %w", err)
	}
	return nil
}

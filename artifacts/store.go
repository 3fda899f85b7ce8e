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
	// Hasher, if set before the first Add, spares Add the large inputs that the store has.
	Hasher Hasher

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
	return OnShelf(shelf), nil
}

// OnShelf is Open for this module's own use, where inputs may be in a shared folder or a bucket.
func OnShelf(shelf *blobs.Shelf) *Store {
	return &Store{dir: shelf.Dir(), shelf: shelf, room: disk.NewRoom(shelf.Dir())}
}

// Add copies in each input of a normalized spec that has a Source, and fills in
// its SHA256, Executable and Folder. An input with neither Source nor URL must
// be in the store already. Add starts with [Split], so spec.Files may grow.
// It also stores a Table whose rows are local, with their files.
func (s *Store) Add(ctx context.Context, spec *job.Spec) error {
	if err := s.addAll(ctx, spec); err != nil {
		return fmt.Errorf("job %q: %w", spec.Name, err)
	}
	return nil
}

func (s *Store) addAll(ctx context.Context, spec *job.Spec) error {
	for i := range spec.Files {
		spec.Files[i].Omit = s.omitSelf(spec.Files[i].Source, spec.Files[i].Omit)
	}
	if _, err := Split(ctx, spec); err != nil {
		return err
	}
	var files []*job.File
	for i := range spec.Files {
		files = append(files, &spec.Files[i])
	}
	if spec.Executor != nil {
		if info, err := os.Stat(spec.Executor.Source); err == nil && info.IsDir() {
			return fmt.Errorf("executor %q must be a program, not a folder", spec.Executor.Source)
		}
		files = append(files, spec.Executor)
	}
	if err := s.addFiles(ctx, files); err != nil {
		return err
	}
	return s.addTable(ctx, spec)
}

// omitSelf keeps a folder that holds the store from swallowing it.
func (s *Store) omitSelf(source string, omit []string) []string {
	if source != "" && within(source, s.dir) && !slices.Contains(omit, s.dir) {
		return append(slices.Clip(omit), s.dir)
	}
	return omit
}

func (s *Store) addFiles(ctx context.Context, files []*job.File) error {
	if len(files) == 0 {
		return nil
	}
	return s.save(func(b *batch) error {
		return inParallel(ctx, files, func(ctx context.Context, f *job.File) error {
			switch {
			case f.Source != "":
				return s.Hasher.recallOr(ctx, f, s.Has, func() error { return b.copyIn(ctx, f) })
			case f.URL == "" && !s.Has(f.SHA256):
				return fmt.Errorf("input %q (sha256 %q) is not in the artifact store; upload it first", f.Path, f.SHA256)
			}
			return nil
		})
	})
}

// Put stores the content of r, which must have the given SHA-256. If it has
// another, nothing is stored and the error wraps [ErrHashMismatch].
func (s *Store) Put(sha string, r io.Reader) error {
	return s.save(func(b *batch) error { return b.put(sha, r) })
}

// PutAll is Put for each content that next returns, until its error is io.EOF.
// It waits for the disk once for many, so it suits small files. After an error,
// what came before it may be stored or not.
func (s *Store) PutAll(next func() (sha string, r io.Reader, err error)) (err error) {
	for more := true; more && err == nil; {
		err = s.save(func(b *batch) error {
			for range groupSize {
				sha, r, err := next()
				if more = err != io.EOF; !more { //nolint:errorlint // a wrapped EOF is a content that broke off
					return nil
				}
				if err == nil {
					err = b.put(sha, r)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return err
}

// Open opens the content with the given SHA-256 for reading.
func (s *Store) Open(sha string) (*os.File, error) { return s.shelf.Open(sha) }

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
			err := s.shelf.Remove(name, old)
			if errors.Is(err, blobs.ErrUnavailable) {
				return err // so would every other
			}
			failed = errors.Join(failed, err)
		}
		return nil
	})
	if err = errors.Join(err, failed); err != nil {
		return fmt.Errorf("prune the artifact store: %w", err)
	}
	return nil
}

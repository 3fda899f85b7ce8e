package blobs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"example.com/mesos-scheduler/internal/disk"
)

// Files are named files, in a folder or a bucket. A name has slashes between its parts.
// The error for a file that is not there wraps [fs.ErrNotExist].
type Files interface {
	// Put gives a file its name only once it is whole.
	Put(ctx context.Context, name string, content io.Reader, size int64) error
	Get(ctx context.Context, name string) (content io.ReadCloser, size int64, err error)
	Modified(ctx context.Context, name string) (time.Time, error)
	// Remove also succeeds for a file that is not there.
	Remove(ctx context.Context, name string) error
	// RemoveFolder removes all that is under a name.
	RemoveFolder(ctx context.Context, name string) error
	// List yields the last parts of the names of the files and folders in a folder. An error ends it.
	List(ctx context.Context, folder string) iter.Seq2[string, error]
	// Sync makes all that was put durable.
	Sync() error
}

// folder is the Files under a path.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

func (f folder) Put(ctx context.Context, name string, content io.Reader, size int64) error {
	path := f.path(name)
	if err := errors.Join(ctx.Err(), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), TempPrefix)
	if err != nil {
		return err
	}
	_, err = io.CopyN(temp, content, size)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // or else a sweep does
	}
	return err
}

func (f folder) Get(_ context.Context, name string) (io.ReadCloser, int64, error) {
	file, err := os.Open(f.path(name))
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

func (f folder) Modified(_ context.Context, name string) (time.Time, error) {
	info, err := os.Stat(f.path(name))
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

func (f folder) Remove(_ context.Context, name string) error {
	if err := os.Remove(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f folder) RemoveFolder(_ context.Context, name string) error { return os.RemoveAll(f.path(name)) }

// List does not hold all names in memory.
func (f folder) List(_ context.Context, name string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		dir, err := os.Open(f.path(name))
		if errors.Is(err, fs.ErrNotExist) {
			return
		} else if err == nil {
			defer dir.Close()
		}
		for err == nil {
			var names []string
			names, err = dir.Readdirnames(1024)
			for _, name := range names {
				if !yield(name, nil) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			yield("", err)
		}
	}
}

func (f folder) Sync() error { return disk.SyncAll(string(f)) }

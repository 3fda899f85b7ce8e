package artifacts

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/job"
)

var (
	errChanged = errors.New("changed while it was being read; try again once nothing writes to it")
	errSpecial = errors.New("is neither a file nor a folder")
)

// Hash fills in SHA256, Executable and Folder of an input that has a Source, as
// [Store.Add] does, but stores nothing. It is for a client that uploads, which
// should call [Split] on the spec first. Other inputs stay as they are.
func Hash(ctx context.Context, f *job.File) error {
	if f.Source == "" {
		return nil
	}
	return fill(ctx, io.Discard, f)
}

// WriteContent writes the bytes that [Hash] read from f.Source. If they have
// changed since, its error wraps [ErrHashMismatch].
func WriteContent(w io.Writer, f job.File) error {
	hashed := f.SHA256
	if err := fill(context.Background(), w, &f); err != nil {
		return err
	}
	if hashed != "" && f.SHA256 != hashed {
		return fmt.Errorf("input %q has changed since it was hashed: %w", f.Source, ErrHashMismatch)
	}
	return nil
}

// fill streams the content of f.Source to w, and describes it in f.
func fill(ctx context.Context, w io.Writer, f *job.File) error {
	info, err := os.Stat(f.Source)
	if err != nil {
		return fmt.Errorf("input %q: %w", f.Path, err)
	}
	sha, err := digest(w, func(w io.Writer) error {
		switch {
		case info.IsDir() && f.Extract:
			return errors.New("a folder cannot be extracted")
		case info.IsDir():
			return writeFolder(ctx, w, *f)
		case f.Path == ".":
			return fmt.Errorf("%q is not a folder, so it needs a name in the sandbox", f.Source)
		}
		return copyFile(ctx, w, f.Source, info)
	})
	if err != nil {
		return fmt.Errorf("input %q: %w", f.Path, err)
	}
	describe(f, sha, info)
	return nil
}

func describe(f *job.File, sha string, info fs.FileInfo) {
	f.SHA256, f.Folder = sha, info.IsDir()
	f.Executable = !f.Folder && (f.Executable || runnable(info))
}

// buffers spares each of many small files a new one.
var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 256<<10) }}

// digest is blobs.Hash with a buffer, since an archive is written in small pieces.
func digest(w io.Writer, produce func(io.Writer) error) (string, error) {
	return blobs.Hash(w, func(w io.Writer) error {
		buffered := buffers.Get().(*bufio.Writer)
		defer buffers.Put(buffered)
		buffered.Reset(w)
		if err := produce(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
}

// copyFile writes the file that info describes, or fails if it is no longer that file.
func copyFile(ctx context.Context, w io.Writer, path string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%q %w", path, errSpecial) // Opening a pipe would block.
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	copied, err := io.Copy(w, io.LimitReader(contextReader{ctx, file}, info.Size()))
	if err != nil {
		return err
	}
	after, err := file.Stat()
	if err != nil {
		return err
	}
	if copied != info.Size() || after.Size() != info.Size() || !after.ModTime().Equal(info.ModTime()) {
		return fmt.Errorf("%q %w", path, errChanged)
	}
	return nil
}

func runnable(info fs.FileInfo) bool { return info.Mode()&0o111 != 0 }

// contextReader lets an interrupt stop the copy of a large file.
type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

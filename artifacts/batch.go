package artifacts

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/job"
)

// A batch is content that becomes durable together. It is safe for concurrent use.
type batch struct {
	blobs *blobs.Batch
	room  *disk.Claim
}

// save stores what add puts in a batch, unless add fails.
func (s *Store) save(add func(*batch) error) error {
	room, err := s.room.Claim(0) // the size is not known
	if err != nil {
		return err
	}
	defer room.Release()
	b := &batch{s.shelf.NewBatch(), room}
	defer b.blobs.Release() // from here on their age keeps the blobs from Prune
	if err := add(b); err != nil {
		return err
	}
	return b.blobs.Sync()
}

func (b *batch) stage(write func(io.Writer) (sha string, err error)) error {
	return b.blobs.Stage(func(w io.Writer) (string, error) { return write(b.room.Writer(w)) })
}

// copyIn reads a small file into memory first, so that one which is stored already is not written.
func (b *batch) copyIn(ctx context.Context, f *job.File) error {
	info, err := os.Stat(f.Source)
	if err != nil || info.IsDir() || info.Size() >= largeInput {
		return b.stage(func(w io.Writer) (string, error) {
			err := fill(ctx, w, f)
			return f.SHA256, err
		})
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()))
	if err := fill(ctx, content, f); err != nil || b.blobs.Has(f.SHA256, int64(content.Len())) {
		return err
	}
	return b.stage(func(w io.Writer) (string, error) {
		_, err := content.WriteTo(w)
		return f.SHA256, err
	})
}

func (b *batch) put(sha string, r io.Reader) error {
	if !blobs.IsHash(sha) {
		return fmt.Errorf("%w: %.80q is not 64 hexadecimal digits in lower case", ErrHashMismatch, sha)
	}
	return b.stage(func(w io.Writer) (string, error) {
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

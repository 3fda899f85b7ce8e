package blobs

import (
	"io"
	"os"
	"path/filepath"

	"example.com/mesos-scheduler/internal/disk"
)

// A stagedBlob is whole, but still has its temporary name.
type stagedBlob struct{ temp, sha string }

// Has reports whether the shelf has a blob, which the batch then holds.
func (b *Batch) Has(sha string, size int64) bool { return IsHash(sha) && b.hold(sha, size) }

// Stage is Add for many small blobs. They get their names only in Sync, so that one wait for the disk serves them all.
func (b *Batch) Stage(write func(io.Writer) (sha string, err error)) error {
	s := b.shelf
	temp, err := s.createTemp()
	if err != nil {
		return err
	}
	sha, err := write(temp)
	var written os.FileInfo
	if err == nil {
		written, err = temp.Stat()
	}
	if err == nil && !b.hold(sha, written.Size()) {
		if err = temp.Close(); err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			b.staged = append(b.staged, stagedBlob{temp.Name(), sha})
			return nil
		}
	}
	s.discardTemp(temp)
	return err
}

func (b *Batch) nameStaged() error {
	staged := b.takeStaged()
	paths := make([]string, len(staged))
	for i, blob := range staged {
		paths[i] = blob.temp
	}
	err := disk.SyncFiles(paths)
	for i, blob := range staged {
		if err == nil {
			err = os.Rename(blob.temp, filepath.Join(b.shelf.dir, blob.sha))
		}
		if err != nil {
			b.discard(staged[i:])
			break
		}
		b.shelf.release(filepath.Base(blob.temp))
	}
	return err
}

func (b *Batch) takeStaged() []stagedBlob {
	b.shelf.mu.Lock()
	defer b.shelf.mu.Unlock()
	staged := b.staged
	b.staged = nil
	return staged
}

func (b *Batch) discard(staged []stagedBlob) {
	for _, blob := range staged {
		_ = os.Remove(blob.temp) // a sweep finds one that stays
		b.shelf.release(filepath.Base(blob.temp))
	}
}

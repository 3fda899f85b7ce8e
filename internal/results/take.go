package results

// This file takes in results that do not come from a sandbox, as those of the cache.

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/sandbox"
)

// Take is Collect for outputs whose manifest is known, and may be nil. The source
// must fail unless it has written the bytes that an output's hash promises.
func (k *Keeper) Take(ctx context.Context, manifest *record.Manifest, unmatched []string, source Source) (*Collection, error) {
	c := &Collection{Manifest: manifest, Unmatched: unmatched, batch: k.bytes.NewBatch()}
	if manifest == nil {
		return c, nil
	}
	err := k.takeBytes(ctx, c, source)
	if err == nil {
		c.folder, err = k.stage(ctx, manifest)
	}
	if err != nil {
		k.removeIfUnused(c.batch.Release())
		return nil, err
	}
	return c, nil
}

func (k *Keeper) takeBytes(ctx context.Context, c *Collection, source Source) error {
	var files []sandbox.Entry
	for _, output := range c.Manifest.Outputs {
		files = append(files, sandbox.Entry{Size: output.Size})
	}
	room, err := k.claimRoom(files)
	if err != nil {
		return err
	}
	defer room.Release()
	for _, output := range c.Manifest.Outputs {
		if !output.IsFile() {
			continue
		}
		err := c.batch.Add(func(w io.Writer) (string, error) { return output.SHA256, source(ctx, room.Writer(w), output) })
		if err = errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
	}
	return c.batch.Sync()
}

// SaveLog stores the whole "stdout" or "stderr" of a task that had no sandbox, as that of its attempt 0.
func (k *Keeper) SaveLog(attempt record.AttemptID, stream string, size int64, write func(io.Writer) error) error {
	path := k.tailPath(attempt, stream)
	if size == 0 {
		return os.RemoveAll(path) // a crash may have left one
	}
	room, err := k.room.Claim(size + blockSize)
	if err != nil {
		return err
	}
	defer room.Release()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(room.Writer(file)), file.Sync(), file.Close(), disk.SyncFolder(filepath.Dir(path)))
}

// CopyLog writes to w what SaveLog has stored, from an offset on. A negative one counts from the end.
func (k *Keeper) CopyLog(w io.Writer, attempt record.AttemptID, stream string, offset int64) error {
	size, err := k.LogSize(attempt, stream)
	if size == 0 {
		return err
	}
	file, err := os.Open(k.tailPath(attempt, stream))
	if err != nil {
		return err
	}
	defer file.Close()
	if offset < 0 {
		offset = max(0, size+offset)
	}
	_, err = io.Copy(w, io.NewSectionReader(file, offset, size))
	return err
}

// LogSize returns the length of what SaveLog has stored.
func (k *Keeper) LogSize(attempt record.AttemptID, stream string) (int64, error) {
	info, err := os.Stat(k.tailPath(attempt, stream))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

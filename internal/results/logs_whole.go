package results

// This file keeps the logs of attempts that ran in workers or came from the cache, which have no sandbox to leave them in.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/sandbox"
)

const logPage = 256 << 10

func (k *Keeper) receiveLogs(ctx context.Context, from Download, files *[2]sandbox.Entry, batch *blobs.Batch) (logs *record.Logs, err error) {
	logs = &record.Logs{}
	if logs.Stdout, err = k.receiveLog(ctx, from, files[0], batch); err == nil {
		logs.Stderr, err = k.receiveLog(ctx, from, files[1], batch)
	}
	return logs, err
}

// receiveLog gives up a log that cannot be had or does not fit, and says so in its place.
func (k *Keeper) receiveLog(ctx context.Context, from Download, file sandbox.Entry, batch *blobs.Batch) (log record.Log, err error) {
	switch {
	case file.Size == 0:
	case file.Size <= smallFile:
		log.Text, err = readAll(ctx, from, file)
	default:
		var saved []record.Output
		if saved, err = k.download(ctx, from, []sandbox.Entry{file}, batch); err == nil {
			if log.SHA256 = saved[0].SHA256; !saved[0].IsFile() {
				err = sandbox.Uncopyable{Reason: saved[0].LeftBecause}
			}
		}
	}
	if errors.Is(err, disk.ErrNoRoom) || errors.As(err, new(sandbox.Uncopyable)) {
		return record.Log{Text: fmt.Appendf(nil, "scheduler: this log could not be kept: %v\n", err)}, nil
	}
	return log, err
}

// WholeLog returns the "stdout" or "stderr" that was handed in for an attempt, or nil.
func (k *Keeper) WholeLog(attempt record.AttemptID, stream string) (sandbox.Pages, error) {
	logs, err := k.config.Store.Logs(attempt)
	if logs == nil {
		return nil, err
	}
	return k.pagesOf(logs, stream), nil
}

// CopyCollectedLog writes to w the "stdout" or "stderr" of a collection that has not been settled yet.
func (k *Keeper) CopyCollectedLog(ctx context.Context, w io.Writer, c *Collection, stream string) error {
	if c.Manifest == nil || c.Manifest.Logs == nil {
		return nil
	}
	return k.pagesOf(c.Manifest.Logs, stream).Follow(ctx, w, 0, func() bool { return true })
}

func (k *Keeper) pagesOf(logs *record.Logs, stream string) sandbox.Pages {
	log := logs.Stdout
	if stream == "stderr" {
		log = logs.Stderr
	}
	return func(_ context.Context, offset int64) (piece []byte, size int64, err error) {
		var content io.ReadSeeker = bytes.NewReader(log.Text)
		if log.SHA256 != "" {
			file, err := k.bytes.Open(log.SHA256)
			if err != nil {
				return nil, 0, err
			}
			defer file.Close()
			content = file
		}
		if offset < 0 {
			size, err = content.Seek(0, io.SeekEnd)
		} else if _, err = content.Seek(offset, io.SeekStart); err == nil {
			piece, err = io.ReadAll(io.LimitReader(content, logPage))
		}
		return piece, size, err
	}
}

func (k *Keeper) tailOfWhole(ctx context.Context, logs *record.Logs, stream string) ([]byte, error) {
	var tail bytes.Buffer
	err := k.pagesOf(logs, stream).Follow(ctx, &tail, -tailSize, func() bool { return true })
	return tail.Bytes(), err
}

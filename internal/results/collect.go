package results

import (
	"context"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/sandbox"
)

const (
	// filesAtOnce is how many files of one attempt are copied at a time.
	filesAtOnce = 8
	// blockSize is the least that a file takes on a disk.
	blockSize  = 4096
	copyBuffer = 128 << 10
	// largeFile is the size from which it is worth a request to learn whether a file will come at all.
	largeFile = 1 << 20
)

// Collection is the outputs of an attempt, on disk and waiting for their commit.
type Collection struct {
	// Manifest is nil if no pattern matched anything.
	Manifest *record.Manifest
	// Unmatched are the patterns that matched nothing.
	Unmatched []string

	batch *blobs.Batch
	// folder has a staged copy of the outputs, unless it is nil.
	folder *Folder
}

// Collect downloads what the patterns match in the sandbox of an attempt, which may have failed.
// On an error it keeps nothing. Otherwise the caller must pass the result to Settle.
func (k *Keeper) Collect(ctx context.Context, attempt record.AttemptID, at sandbox.Location, patterns []string, failed bool) (*Collection, error) {
	entries, unmatched, err := k.config.Sandboxes.Match(ctx, at, patterns)
	if err != nil {
		return nil, err
	}
	return k.Receive(ctx, Delivery{Attempt: attempt, Failed: failed, Outputs: entries, Unmatched: unmatched, Download: k.from(at)})
}

func (k *Keeper) from(at sandbox.Location) Download {
	return func(ctx context.Context, file sandbox.Entry, consume func(io.Reader) error) error {
		return k.config.Sandboxes.Download(ctx, at, file, consume)
	}
}

// Delivery is what an attempt has left, with the way to its bytes.
type Delivery struct {
	Attempt record.AttemptID
	// Failed is set for an attempt that did not succeed.
	Failed    bool
	Outputs   []sandbox.Entry
	Unmatched []string
	// Logs, if set, are stdout and stderr.
	Logs     *[2]sandbox.Entry
	Download Download
	// SmallInStore lets a few small outputs go into the store with their manifest.
	SmallInStore bool
}

// Download hands a file's content to consume, as [sandbox.Client.Download] does.
type Download func(ctx context.Context, file sandbox.Entry, consume func(io.Reader) error) error

// Receive is Collect for files that are listed already, as those of a worker are.
func (k *Keeper) Receive(ctx context.Context, d Delivery) (_ *Collection, err error) {
	c := &Collection{Unmatched: d.Unmatched, batch: k.bytes.NewBatch()}
	if len(d.Outputs) == 0 && d.Logs == nil {
		return c, nil
	}
	c.Manifest = &record.Manifest{Attempt: d.Attempt, Failed: d.Failed}
	if d.Logs != nil {
		c.Manifest.Logs, err = k.receiveLogs(ctx, d.Download, d.Logs, c.batch)
	}
	if err == nil && len(d.Outputs) > 0 {
		if d.SmallInStore && areFewAndSmall(d.Outputs) {
			err = k.readSmall(ctx, d.Download, d.Outputs, c.Manifest)
		} else {
			c.Manifest.Outputs, err = k.download(ctx, d.Download, d.Outputs, c.batch)
		}
		if err == nil {
			moveUnderFailed(c.Manifest)
			c.folder, err = k.stage(ctx, c.Manifest)
		}
	}
	if err != nil {
		k.removeIfUnused(c.batch.Release())
		return nil, err
	}
	return c, nil
}

func (k *Keeper) download(ctx context.Context, from Download, entries []sandbox.Entry, batch *blobs.Batch) ([]record.Output, error) {
	room, err := k.claimRoom(entries)
	if errors.Is(err, disk.ErrNoRoom) {
		k.findLargeUncopyables(ctx, from, entries)
		room, err = k.claimRoom(entries)
	}
	if err != nil {
		return nil, err
	}
	defer room.Release()
	outputs := make([]record.Output, len(entries))
	files, ctx := errgroup.WithContext(ctx)
	files.SetLimit(filesAtOnce)
	for i, entry := range entries {
		outputs[i] = record.Output{Path: entry.Path, Folder: entry.Mode.IsDir(), LeftBecause: entry.LeftBecause}
		if outputs[i].IsFile() {
			files.Go(func() error {
				return waitOutShortage(ctx, func() (err error) {
					outputs[i], err = k.downloadFile(ctx, from, entry, batch, room)
					return err
				})
			})
		}
	}
	if err := files.Wait(); err != nil {
		return nil, err
	}
	return outputs, waitOutShortage(ctx, batch.Sync)
}

func (k *Keeper) downloadFile(ctx context.Context, from Download, entry sandbox.Entry, batch *blobs.Batch, room *disk.Claim) (record.Output, error) {
	output := fileOutput(entry)
	err := from(ctx, entry, func(body io.Reader) error {
		return batch.Add(func(w io.Writer) (_ string, err error) {
			output.SHA256, err = blobs.Hash(room.Writer(w), func(w io.Writer) (err error) {
				output.Size, err = io.CopyBuffer(w, body, make([]byte, min(max(entry.Size, blockSize), copyBuffer)))
				return err
			})
			return output.SHA256, err
		})
	})
	if left, ok := errors.AsType[sandbox.Uncopyable](err); ok {
		return record.Output{Path: entry.Path, LeftBecause: left.Reason}, nil
	}
	return output, err
}

func fileOutput(entry sandbox.Entry) record.Output {
	return record.Output{Path: entry.Path, Executable: entry.Mode&0o100 != 0, Private: entry.Mode&0o004 == 0}
}

// claimRoom finds outputs that do not fit before any of them is written.
func (k *Keeper) claimRoom(entries []sandbox.Entry) (*disk.Claim, error) {
	var size int64
	for _, entry := range entries {
		if entry.LeftBecause == "" {
			size += (entry.Size + blockSize - 1) / blockSize * blockSize
		}
	}
	if k.config.ResultsDir != "" && disk.Same(k.config.ResultsDir, k.bytes.Dir()) {
		size *= 2
	}
	return k.room.Claim(size)
}

// findLargeUncopyables marks the large files that need no room, such as a link
// to a data set outside the sandbox, which an agent lists with that set's size.
func (k *Keeper) findLargeUncopyables(ctx context.Context, from Download, entries []sandbox.Entry) {
	for i := range entries {
		if entry := &entries[i]; entry.LeftBecause == "" && entry.Mode.IsRegular() && entry.Size >= largeFile {
			err := from(ctx, *entry, func(io.Reader) error { return nil })
			if left, ok := errors.AsType[sandbox.Uncopyable](err); ok {
				entry.LeftBecause = left.Reason
			} else if err != nil {
				return // the download will meet this error too
			}
		}
	}
}

// Settle follows each commit, with the collections that the core was told of
// before it. It puts those that were committed into the results folder, and
// drops the others. If it fails, the next Open finishes its work.
func (k *Keeper) Settle(ctx context.Context, collections []*Collection, committed *record.Writes) (err error) {
	taken := make(map[*record.Manifest]bool, len(committed.Manifests))
	for _, manifest := range committed.Manifests {
		taken[manifest] = true
	}
	k.removeOutlivedFailures(committed.Tasks)
	for _, c := range collections {
		held := c.batch.Release()
		switch {
		case !taken[c.Manifest]:
			k.removeIfUnused(held)
			if c.folder != nil {
				c.folder.Discard(c.Manifest.Attempt)
			}
		case c.folder != nil && err == nil:
			place := func() error { return c.folder.Place(c.Manifest.Attempt) }
			for err = place(); OutOfDescriptors(err) && ctx.Err() == nil; {
				err = waitOutShortage(ctx, place) // to give up would stop the scheduler
			}
		}
	}
	for i := range committed.Jobs {
		if job := &committed.Jobs[i]; !job.Ended.IsZero() && err == nil {
			err = k.closeFolder(job.ID)
		}
	}
	return err
}

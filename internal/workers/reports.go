package workers

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"sync"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/cache"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/mesosstatus"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/internal/workers/channel"
)

const (
	// These bound open files, and the memory that chunks take.
	savingAtOnce    = 64
	streamingAtOnce = 16
	// savingPause is the time between tries to save a result.
	savingPause = 500 * time.Millisecond
)

// arrival is a report whose results are being saved, all at once, so that they share the disk's syncs.
type arrival struct {
	*channel.Report
	saving sync.WaitGroup
	// saved has an entry for each of Ended.
	saved []saved
}

type saved struct {
	collection *results.Collection
	err        error
}

func (c *connection) startSaving(report *channel.Report) *arrival {
	a := &arrival{Report: report, saved: make([]saved, len(report.Ended))}
	for i := range report.Ended {
		// A success that left nothing needs no manifest. For a failure, one tells empty logs from lost ones.
		if r := &report.Ended[i]; r.OfFailure || len(r.Files) > 0 || r.Stdout.Size+r.Stderr.Size > 0 || c.launch.Version.Spec.Cache {
			a.saving.Go(func() { a.saved[i].collection, a.saved[i].err = c.save(r) })
		}
	}
	return a
}

var errKilledFirst = errors.New("it was killed before its outputs were saved")

// save tries again for as long as a plain task's download would, unless the connection ends.
func (c *connection) save(r *channel.Result) (*results.Collection, error) {
	delivery, err := c.deliveryOf(r)
	if err != nil {
		return nil, err
	}
	limit := c.hub.saving
	if !r.IsWhole() {
		limit = c.hub.streaming
	}
	for began := time.Now(); ; {
		limit <- struct{}{}
		collection, err := c.hub.config.Results.Receive(c.hub.ctx, delivery)
		if err == nil && !r.OfFailure && c.launch.Version.Spec.Cache {
			c.keepInCache(r.Task, collection)
		}
		<-limit
		if err == nil || errors.Is(err, ErrAway) || time.Since(began) > c.hub.config.SavingGrace && !results.IsPassing(err) {
			return collection, err
		}
		if c.isKilled(delivery.Attempt) {
			return nil, errKilledFirst
		}
		c.hub.config.Step(core.WorkerReported{Worker: c.worker, Connection: c.number, SavingError: mesosstatus.Clip(err.Error())}, nil)
		select {
		case <-time.After(savingPause):
		case <-c.deaf:
			return nil, ErrAway
		}
	}
}

func (c *connection) keepInCache(id channel.TaskID, collection *results.Collection) {
	task := cache.Task{Version: c.launch.Version, Inputs: c.launch.Inputs, Index: id.Index}
	c.hub.config.Cache(task, collection, func(w io.Writer, stream string) error {
		return c.hub.config.Results.CopyCollectedLog(c.hub.ctx, w, collection, stream)
	})
}

func (c *connection) deliveryOf(r *channel.Result) (results.Delivery, error) {
	d := results.Delivery{Attempt: c.attempt(r.Task), Failed: r.OfFailure, Unmatched: r.Unmatched, SmallInStore: true}
	files := map[string]*channel.File{}
	entryOf := func(f *channel.File) sandbox.Entry {
		files[f.Path] = f
		return sandbox.Entry{Path: f.Path, Mode: f.Mode, Size: f.Size, LeftBecause: mesosstatus.Clip(f.LeftBecause)}
	}
	if d.Failed || r.Stdout.Size+r.Stderr.Size > 0 {
		d.Logs = &[2]sandbox.Entry{entryOf(&r.Stdout), entryOf(&r.Stderr)}
	}
	for i := range r.Files {
		f := &r.Files[i]
		if !filepath.IsLocal(f.Path) || f.Path != path.Clean(f.Path) || len(f.Path) > maxPath || f.Size < 0 || (i > 0 && f.Path <= r.Files[i-1].Path) {
			return d, fmt.Errorf("the worker lists %.300q, which is not a file of the task's folder", f.Path)
		}
		d.Outputs = append(d.Outputs, entryOf(f))
	}
	d.Download = func(ctx context.Context, entry sandbox.Entry, consume func(io.Reader) error) error {
		if f := files[entry.Path]; f.IsWhole() {
			return consume(bytes.NewReader(f.Content))
		}
		return consume(&remoteFile{ctx: ctx, connection: c, next: channel.Read{Task: r.Task, Path: entry.Path}, size: entry.Size})
	}
	return d, nil
}

// maxPath is above any path that a system resolves, and below the longest key of the store.
const maxPath = 16 << 10

// remoteFile reads a file that a worker holds, a chunk at a time.
type remoteFile struct {
	ctx        context.Context // Read takes none
	connection *connection
	next       channel.Read
	size       int64
	rest       []byte
}

func (f *remoteFile) Read(p []byte) (int, error) {
	if len(f.rest) == 0 {
		if f.next.Offset >= f.size {
			return 0, io.EOF
		}
		chunk, err := f.connection.read(f.ctx, f.next)
		if err != nil {
			return 0, err
		}
		if len(chunk.Bytes) == 0 {
			return 0, sandbox.Uncopyable{Reason: cmp.Or(mesosstatus.Clip(chunk.Missing), "it shrank after the task had ended")}
		}
		f.rest = chunk.Bytes[:min(int64(len(chunk.Bytes)), f.size-f.next.Offset)]
		f.next.Offset += int64(len(f.rest))
	}
	n := copy(p, f.rest)
	f.rest = f.rest[n:]
	return n, nil
}

// reporter tells the core of a connection's reports, in the order in which they came.
type reporter struct {
	*connection
	// broken is set once a result has been cut off. The next connection repeats it, and all after it.
	broken bool
}

func (r *reporter) pass(a *arrival) {
	a.saving.Wait()
	input := core.WorkerReported{Worker: r.worker, Connection: r.number}
	var collections []*results.Collection
	for i, s := range a.saved {
		if s.collection != nil {
			collections = append(collections, s.collection)
		}
		if r.broken = r.broken || errors.Is(s.err, ErrAway); !r.broken {
			input.Ended = append(input.Ended, resultOf(r.attempt(a.Ended[i].Task), &a.Ended[i], s))
		}
	}
	if r.broken {
		r.conn.Close()
	} else if input.Returned, input.Leaving = r.attempts(a.Returned), a.Leaving; a.Running != nil {
		input.Started = []core.WorkerStart{{Attempt: r.attempt(a.Running.Task), At: a.Running.At.UTC()}}
	}
	r.hub.config.Step(input, collections)
}

func resultOf(id record.AttemptID, r *channel.Result, s saved) core.WorkerResult {
	result := core.WorkerResult{Attempt: id, Started: r.Started.UTC(), Ended: r.Ended.UTC(), Ending: endingOf(r),
		CPUSeconds: r.CPU.Seconds(), PeakMemMiB: float64(r.PeakMemory>>10) / 1024, Unmatched: r.Unmatched}
	if s.collection != nil {
		result.Manifest = s.collection.Manifest
	}
	if errors.Is(s.err, errKilledFirst) {
		result.Ending = attempt.Ending{Way: attempt.Killed, Cause: s.err.Error()}
	} else if s.err != nil {
		r.Unsaveable = s.err.Error()
	}
	if r.End == channel.Succeeded && r.Unsaveable != "" {
		result.Ending = attempt.Unsaveable(mesosstatus.Clip(r.Unsaveable))
	}
	return result
}

// endingOf goes by the update that a plain task would have had, so that ends read and count alike.
func endingOf(r *channel.Result) attempt.Ending {
	update := mesos.TaskStatus{State: mesos.TASK_FAILED.Enum(), Message: &r.Message}
	switch r.End {
	case channel.Succeeded:
		update.State = mesos.TASK_FINISHED.Enum()
	case channel.Killed:
		update.State = mesos.TASK_KILLED.Enum()
	case channel.TimedOut:
		update.Reason = mesos.REASON_MAX_COMPLETION_TIME_REACHED.Enum()
	case channel.NotStarted:
		update.Reason = mesos.REASON_CONTAINER_LAUNCH_FAILED.Enum()
	}
	event, _ := mesosstatus.Read(&update, nil) // it knows all these states
	return event.Ending
}

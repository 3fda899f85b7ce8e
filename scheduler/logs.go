package scheduler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/status"
)

const (
	// keptTail is how much of a failed attempt's stderr outlives its sandbox.
	keptTail = 64 << 10
	// launchPoll is how often a followed task is checked for its launch.
	launchPoll = 100 * time.Millisecond
)

// LogOptions say which log to read, and how.
type LogOptions struct {
	// Attempt is a number from 1, or zero for the task's current attempt.
	Attempt int
	// Stderr reads standard error, into which Mesos mixes lines of its own.
	Stderr bool
	// Follow waits for the attempt to be launched, and reads on until it has ended.
	Follow bool
	// Tail, unless zero, starts that many bytes before the end.
	Tail int
}

// Logs copies a log of a task to w, byte for byte, from its sandbox. If that
// cannot be read, the saved end of a failed attempt's stderr stands in.
func (s *Scheduler) Logs(ctx context.Context, w io.Writer, ref string, index int, options LogOptions) error {
	id, attempt, err := s.findAttempt(ctx, ref, index, options.Attempt)
	for options.Follow && errors.Is(err, errNotLaunched) {
		select {
		case <-time.After(launchPoll):
			id, attempt, err = s.findAttempt(ctx, ref, index, options.Attempt)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if errors.Is(err, errNotLaunched) {
		return core.Refuse(ErrNotFound, "task %d has not been launched yet, so it has no log", index)
	} else if err != nil {
		return err
	}
	counter := &countingWriter{Writer: w}
	err = s.readLog(ctx, counter, id, attempt, options)
	if err != nil && options.Stderr && counter.written == 0 {
		if tail, missing := os.ReadFile(s.tailPath(id)); missing == nil {
			if options.Tail > 0 {
				tail = tail[max(0, len(tail)-options.Tail):]
			}
			_, err = w.Write(tail)
		}
	}
	switch {
	case errors.Is(err, sandbox.ErrNoFile):
		return nil // nothing has been written yet
	case errors.Is(err, sandbox.ErrGone) && (attempt.Ended.IsZero() || attempt.Outcome == status.OutcomeDropped || attempt.Outcome == status.OutcomeInvalid):
		return core.Refuse(ErrNotFound, "attempt %d of task %d has not started, so it has no log", id.Number, index)
	case errors.Is(err, sandbox.ErrGone):
		return core.Refuse(ErrNotFound, "the sandbox of task %d is gone from agent %s, and its log with it", index, attempt.Agent.Hostname)
	}
	return err
}

func (s *Scheduler) readLog(ctx context.Context, w io.Writer, id core.AttemptID, attempt core.AttemptRecord, options LogOptions) error {
	if s.isFromEarlierCluster(attempt.Sandbox(id)) {
		return sandbox.ErrGone
	}
	at, name := s.locate(attempt.Sandbox(id)), "stdout"
	if options.Stderr {
		name = "stderr"
	}
	switch {
	case options.Follow && attempt.Ended.IsZero():
		return s.sandboxes.Follow(ctx, w, at, name, -int64(options.Tail), func() bool {
			_, attempt, err := s.findAttempt(ctx, idRef(id.Job), id.Index, id.Number)
			return err != nil || !attempt.Ended.IsZero()
		})
	case options.Tail > 0:
		tail, err := s.sandboxes.Tail(ctx, at, name, options.Tail)
		if err == nil {
			_, err = w.Write(tail)
		}
		return err
	}
	return s.sandboxes.Copy(ctx, w, at, name)
}

var errNotLaunched = errors.New("not launched yet")

func (s *Scheduler) findAttempt(ctx context.Context, ref string, index, number int) (core.AttemptID, core.AttemptRecord, error) {
	view, t, err := s.findTask(ctx, ref, index)
	if err != nil {
		return core.AttemptID{}, core.AttemptRecord{}, err
	}
	attempts := t.Record.Attempts
	i := len(attempts) - 1
	if number != 0 {
		i = slices.IndexFunc(attempts, func(a core.AttemptRecord) bool { return a.Number == number })
	}
	switch {
	case i >= 0:
		return view.AttemptID(index, attempts[i].Number), attempts[i], nil
	case !t.State.Ended() && (number == 0 || number > t.Record.Launches):
		err = errNotLaunched
	case number == 0:
		err = core.Refuse(ErrNotFound, "task %d was never launched, so it has no log", index)
	default:
		err = core.Refuse(ErrNotFound, "task %d has no attempt %d", index, number)
	}
	return core.AttemptID{}, core.AttemptRecord{}, err
}

type countingWriter struct {
	io.Writer
	written int
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.written += len(p)
	return w.Writer.Write(p)
}

// attemptEnded runs on the loop, once the end is stored.
func (s *Scheduler) attemptEnded(end *core.AttemptEnd) {
	outcome := end.Record.Outcome
	s.config.Metrics.AttemptEnded(outcome)
	if s.config.keepsOutputs() && !end.Record.WrittenOff && (outcome == status.OutcomeFailed || outcome == status.OutcomeDropped || outcome == status.OutcomeLost) {
		id, at := end.ID, end.Record.Sandbox(end.ID)
		s.downloads.Put(func() {
			if err := s.keepTail(id, at); err != nil {
				s.config.Logger.Debug("cannot keep the end of stderr", "task", id.String(), "error", err)
			}
		})
	}
	if s.config.OnAttemptEnd != nil {
		s.config.OnAttemptEnd(status.AttemptEnd{JobID: uint64(end.ID.Job), Job: end.ID.Name, Index: end.ID.Index,
			TaskState: end.TaskState, Attempt: end.Record.Describe(end.ID, "")})
	}
}

func (s *Scheduler) tailPath(id core.AttemptID) string {
	return filepath.Join(s.jobDir(id.Job), "stderr", fmt.Sprintf("%d.%d", id.Index, id.Number))
}

func (s *Scheduler) keepTail(id core.AttemptID, at core.Sandbox) error {
	if s.isFromEarlierCluster(at) {
		return sandbox.ErrGone
	}
	tail, err := s.sandboxes.Tail(s.ctx, s.locate(at), "stderr", keptTail)
	if err != nil {
		return err
	}
	path := s.tailPath(id)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// An instance in a crash loop must not fill the disk. No batch task has this many attempts.
	const keptTails = 128
	id.Number -= keptTails
	_ = os.Remove(s.tailPath(id))
	return os.WriteFile(path, tail, 0o600)
}

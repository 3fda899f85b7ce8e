package scheduler

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/status"
)

// launchPoll is how often a followed task is checked for its launch.
const launchPoll = 100 * time.Millisecond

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
	// From, unless zero, starts at that byte in place of Tail. It resumes a log that broke off.
	From int64
}

func (o LogOptions) stream() string {
	if o.Stderr {
		return "stderr"
	}
	return "stdout"
}

// LogSize returns how many bytes of a log have been written so far, which is
// zero before its attempt has started. It takes only Attempt and Stderr from options.
func (s *Scheduler) LogSize(ctx context.Context, ref string, index int, options LogOptions) (int64, error) {
	id, attempt, err := s.findAttempt(ctx, ref, index, options.Attempt)
	switch {
	case errors.Is(err, errCached):
		_, size, err := s.cachedLog(id, options.stream())(ctx, -1)
		return size, err
	case errors.Is(err, errNotLaunched):
		return 0, nil
	case err != nil:
		return 0, err
	}
	size, err := int64(0), sandbox.ErrGone
	if attempt.Worker != "" {
		_, size, err = s.workerLog(id, &attempt, options.stream())(ctx, -1)
	} else if !s.isFromEarlierCluster(core.SandboxOf(id, &attempt)) {
		size, err = s.sandboxes.Size(ctx, s.locate(core.SandboxOf(id, &attempt)), options.stream())
	}
	switch gone := errors.Is(err, sandbox.ErrGone); {
	case errors.Is(err, sandbox.ErrNoFile), gone && attempt.Ended.IsZero():
		return 0, nil
	case gone:
		return 0, sandboxGone(index, attempt.Agent.Hostname)
	}
	return size, err
}

// cachedLog is empty for a task that had written nothing.
func (s *Scheduler) cachedLog(id record.AttemptID, stream string) sandbox.Pages {
	log, err := s.results.WholeLog(id, stream)
	if log == nil {
		return func(context.Context, int64) ([]byte, int64, error) { return nil, 0, err }
	}
	return log
}

func sandboxGone(index int, hostname string) error {
	return core.Refuse(ErrNotFound, "the sandbox of task %d is gone from agent %s, and its log with it", index, hostname)
}

// Logs copies a log of a task to w, byte for byte, from its sandbox. If that
// cannot be read, the saved end of a failed attempt's log stands in. A cached
// task has the logs of the run that made its results.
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
	switch {
	case errors.Is(err, errCached):
		return s.cachedLog(id, options.stream()).Follow(ctx, w, cmp.Or(options.From, -int64(options.Tail)), func() bool { return true })
	case errors.Is(err, errNotLaunched):
		return core.Refuse(ErrNotFound, "task %d has not been launched yet, so it has no log", index)
	case err != nil:
		return err
	}
	counter := &countingWriter{Writer: w}
	err = s.readLog(ctx, counter, id, attempt, options)
	if err != nil && counter.written == 0 && options.From == 0 {
		if tail, saved := s.results.SavedLog(ctx, id, options.stream()); saved {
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
		return sandboxGone(index, attempt.Agent.Hostname)
	case err != nil && counter.written == 0 && s.agentLost(ctx, attempt.Agent.ID):
		return core.Refuse(ErrNotFound, "agent %s is gone or unreachable, and the log of task %d with it", attempt.Agent.Hostname, index)
	}
	return err
}

func (s *Scheduler) agentLost(ctx context.Context, id string) bool {
	lost, _ := ask(ctx, s, func(c *core.Core) (bool, error) { return c.AgentLost(id), nil })
	return lost
}

func (s *Scheduler) readLog(ctx context.Context, w io.Writer, id record.AttemptID, attempt record.Attempt, options LogOptions) error {
	ended := func() bool {
		if !options.Follow || !attempt.Ended.IsZero() {
			return true
		}
		_, attempt, err := s.findAttempt(ctx, idRef(id.Job), id.Index, id.Number)
		return err != nil || !attempt.Ended.IsZero()
	}
	from := cmp.Or(options.From, -int64(options.Tail))
	if attempt.Worker != "" {
		return s.unlessStopped(s.workerLog(id, &attempt, options.stream()).Follow(ctx, w, from, ended))
	}
	if s.isFromEarlierCluster(core.SandboxOf(id, &attempt)) {
		return sandbox.ErrGone
	}
	at, name := s.locate(core.SandboxOf(id, &attempt)), options.stream()
	switch {
	case options.Follow && attempt.Ended.IsZero():
		return s.unlessStopped(s.sandboxes.Follow(ctx, w, at, name, from, ended))
	case options.From > 0:
		return s.sandboxes.Follow(ctx, w, at, name, from, ended)
	case options.Tail > 0:
		tail, err := s.sandboxes.Tail(ctx, at, name, options.Tail)
		if err == nil {
			_, err = w.Write(tail)
		}
		return err
	}
	return s.sandboxes.Copy(ctx, w, at, name)
}

// unlessStopped tells a log whose attempt has ended from one that is cut short because we have.
func (s *Scheduler) unlessStopped(err error) error {
	if s.Err() != nil {
		return ErrClosed
	}
	return err
}

var (
	errNotLaunched = errors.New("not launched yet")
	// errCached comes with the id under which the task's logs are stored.
	errCached = errors.New("taken from the cache")
)

func (s *Scheduler) findAttempt(ctx context.Context, ref string, index, number int) (record.AttemptID, record.Attempt, error) {
	view, t, err := s.findTask(ctx, ref, index)
	if err != nil {
		return record.AttemptID{}, record.Attempt{}, err
	}
	attempts := t.Record.Attempts
	i := len(attempts) - 1
	if number != 0 {
		i = slices.IndexFunc(attempts, func(a record.Attempt) bool { return a.Number == number })
	}
	switch {
	case number == 0 && t.Record.Cached:
		return view.AttemptID(index, 0), record.Attempt{}, errCached
	case i >= 0 && attempts[i].Worker != "" && attempts[i].Started.IsZero() && attempts[i].Outcome == "":
		err = errNotLaunched // it may yet go to another worker
	case i >= 0:
		return view.AttemptID(index, attempts[i].Number), attempts[i], nil
	case !t.State.Ended() && (number == 0 || number > t.Record.Launches):
		err = errNotLaunched
	case number == 0:
		err = core.Refuse(ErrNotFound, "task %d was never launched, so it has no log", index)
	default:
		err = core.Refuse(ErrNotFound, "task %d has no attempt %d", index, number)
	}
	return record.AttemptID{}, record.Attempt{}, err
}

type countingWriter struct {
	io.Writer
	written int
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.written += len(p)
	return w.Writer.Write(p)
}

package cli

import (
	"context"
	"errors"
	"io"
	"time"

	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// source is where jobs are read from, to wait for them or to follow their logs:
// the scheduler inside `run`, or a server.
type source interface {
	// Wait returns a job once it has settled, or else when it is time to show progress.
	Wait(ctx context.Context, ref string) (status.Job, error)
	Task(ctx context.Context, ref string, index int) (status.Task, error)
	Logs(ctx context.Context, w io.Writer, ref string, index int, options scheduler.LogOptions) error
	// pollInterval is the time between two looks at a task.
	pollInterval() time.Duration
}

// ownScheduler is the source of `run`.
type ownScheduler struct{ *scheduler.Scheduler }

func (ownScheduler) pollInterval() time.Duration { return 20 * time.Millisecond }

func (s ownScheduler) Wait(ctx context.Context, ref string) (status.Job, error) {
	brief, cancel := context.WithTimeout(ctx, refreshEvery)
	defer cancel()
	j, err := s.Scheduler.Wait(brief, ref)
	if errors.Is(err, context.DeadlineExceeded) {
		return s.Job(ctx, ref)
	}
	return j, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Package follow waits for jobs and attempts, the same way in `run` and in the clients of a server.
package follow

import (
	"context"
	"io"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// Source is where jobs are read from: the scheduler inside `run`, or a server.
type Source interface {
	// Wait returns a job once it has settled, or else when it is time to show progress.
	Wait(ctx context.Context, ref string) (status.Job, error)
	Task(ctx context.Context, ref string, index int) (status.Task, error)
	Logs(ctx context.Context, w io.Writer, ref string, index int, options scheduler.LogOptions) error
	// PollInterval is the time between two looks at a task.
	PollInterval() time.Duration
}

// Jobs waits for each job in turn until done is true of it, and updates
// the jobs in place. After each look at a job, it calls show with that job's position.
func Jobs(ctx context.Context, from Source, jobs []status.Job, done func(*status.Job) bool, show func(current int) error) error {
	for i := range jobs {
		for j := &jobs[i]; !done(j); {
			if j.Settled() { // a healthy service, for which Wait returns at once
				if err := Sleep(ctx, from.PollInterval()); err != nil {
					return err
				}
			}
			latest, err := from.Wait(ctx, api.Ref(j))
			if err != nil {
				return err
			}
			if !latest.Submitted.Equal(j.Submitted) {
				return core.Refuse(scheduler.ErrNotFound, "the server has come back with another state, which does not have job %s", j.Name)
			}
			*j = latest
			if err := show(i); err != nil {
				return err
			}
		}
	}
	return nil
}

// LatestAttempt makes Attempts start at the task's latest attempt, or wait for its first.
const LatestAttempt = 0

// Attempts calls show for each attempt of a task from the number first on,
// as soon as it is launched, and returns when the task has ended. Results from the
// cache are shown as attempt 0.
func Attempts(ctx context.Context, from Source, ref string, index, first int, show func(*status.Task, *status.Attempt) error) error {
	for next := first; ; {
		task, attempt, err := AwaitAttempt(ctx, from, ref, index, func(a status.Attempt) bool { return a.Number >= next })
		if attempt == nil && err == nil && task.Cached {
			return show(task, &status.Attempt{Outcome: status.OutcomeSucceeded})
		} else if attempt == nil {
			return err
		}
		if next == LatestAttempt {
			attempt = &task.Attempts[len(task.Attempts)-1]
		}
		if err := show(task, attempt); err != nil {
			return err
		}
		next = attempt.Number + 1
	}
}

// AwaitAttempt waits until a task has a wanted attempt, and returns the first.
// The attempt is nil after an error, or if the task has ended without one.
func AwaitAttempt(ctx context.Context, from Source, ref string, index int, wanted func(status.Attempt) bool) (*status.Task, *status.Attempt, error) {
	for {
		task, err := from.Task(ctx, ref, index)
		if err != nil {
			return nil, nil, err
		}
		if i := slices.IndexFunc(task.Attempts, wanted); i >= 0 {
			return &task, &task.Attempts[i], nil
		}
		if task.State.Ended() {
			return &task, nil, nil
		}
		if err := Sleep(ctx, from.PollInterval()); err != nil {
			return nil, nil, err
		}
	}
}

// Sleep returns early, with the cause, if ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

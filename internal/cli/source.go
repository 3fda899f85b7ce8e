package cli

import (
	"context"
	"errors"
	"io"
	"time"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/job"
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

const (
	// longestWait is how long a server may hold back its answer to a Wait.
	longestWait = time.Second
	// reconnectEvery is the time between tries to reach a server that has gone away.
	reconnectEvery = 250 * time.Millisecond
)

// patienceFlags are those of every command that can wait for a job.
type patienceFlags struct {
	Patience job.Duration `env:"SCHEDULER_PATIENCE" default:"10m" placeholder:"TIME" help:"How long the server may be away during a wait (default: ${default})."`
}

func (f *patienceFlags) patient(client *api.Client, screen *screen) *patientClient {
	return &patientClient{Client: client, patience: f.Patience, screen: screen}
}

// patientClient is the source of a server's clients. It waits for a server that has gone away.
type patientClient struct {
	*api.Client
	patience job.Duration
	screen   *screen
}

func (*patientClient) pollInterval() time.Duration { return 200 * time.Millisecond }

func (c *patientClient) Wait(ctx context.Context, ref string) (status.Job, error) {
	j, err := c.Client.Wait(ctx, ref, longestWait)
	if errors.Is(err, scheduler.ErrUnreachable) {
		c.screen.say("%v; waiting up to %v for it to come back", err, c.patience)
	}
	for lost := time.Now(); errors.Is(err, scheduler.ErrUnreachable) && time.Since(lost) < time.Duration(c.patience); {
		if err := sleep(ctx, reconnectEvery); err != nil {
			return j, err
		}
		j, err = c.Job(ctx, ref)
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

package cli

import (
	"context"
	"errors"
	"time"

	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// ownScheduler is the follow.Source of `run`.
type ownScheduler struct{ *scheduler.Scheduler }

func (ownScheduler) PollInterval() time.Duration { return 20 * time.Millisecond }

func (s ownScheduler) Wait(ctx context.Context, ref string) (status.Job, error) {
	brief, cancel := context.WithTimeout(ctx, refreshEvery)
	defer cancel()
	j, err := s.Scheduler.Wait(brief, ref)
	if errors.Is(err, context.DeadlineExceeded) {
		return s.Job(ctx, ref)
	}
	return j, err
}

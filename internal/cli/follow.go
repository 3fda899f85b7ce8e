package cli

import (
	"context"
	"slices"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/status"
)

// waitForJobs waits for each job in turn until done is true of it, and updates
// the jobs in place. After each look at a job, it calls show with that job's position.
func waitForJobs(ctx context.Context, from source, jobs []status.Job, done func(*status.Job) bool, show func(current int) error) error {
	for i := range jobs {
		for j := &jobs[i]; !done(j); {
			if j.Settled() { // a healthy service, for which Wait returns at once
				if err := sleep(ctx, refreshEvery); err != nil {
					return err
				}
			}
			latest, err := from.Wait(ctx, api.Ref(j))
			if err != nil {
				return err
			}
			if !latest.Submitted.Equal(j.Submitted) {
				return usagef("the server has come back with another state, which does not have job %s", j.Name)
			}
			*j = latest
			if err := show(i); err != nil {
				return err
			}
		}
	}
	return nil
}

// latestAttempt makes followAttempts start at the task's latest attempt, or wait for its first.
const latestAttempt = 0

// followAttempts calls show for each attempt of a task from the number first on,
// as soon as it is launched, and returns when the task has ended. Results from the
// cache are shown as attempt 0.
func followAttempts(ctx context.Context, from source, ref string, index, first int, show func(*status.Task, *status.Attempt) error) error {
	for next := first; ; {
		task, attempt, err := awaitAttempt(ctx, from, ref, index, func(a status.Attempt) bool { return a.Number >= next })
		if attempt == nil && err == nil && task.Cached {
			return show(task, &status.Attempt{Outcome: status.OutcomeSucceeded})
		} else if attempt == nil {
			return err
		}
		if next == latestAttempt {
			attempt = &task.Attempts[len(task.Attempts)-1]
		}
		if err := show(task, attempt); err != nil {
			return err
		}
		next = attempt.Number + 1
	}
}

// awaitAttempt waits until a task has a wanted attempt, and returns the first.
// The attempt is nil after an error, or if the task has ended without one.
func awaitAttempt(ctx context.Context, from source, ref string, index int, wanted func(status.Attempt) bool) (*status.Task, *status.Attempt, error) {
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
		if err := sleep(ctx, from.pollInterval()); err != nil {
			return nil, nil, err
		}
	}
}

// Package run is what `scheduler run` does with a state folder. Begin decides
// whether to start, to go on with an earlier run or to start over. Interrupt,
// TearDown and Finish end a run so that the next one can decide.
package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const (
	// killPatience is how long an interrupted run waits for its tasks, beyond their kill_grace.
	killPatience = 15 * time.Second
	// teardownPatience is how long a run that is over waits for the master.
	teardownPatience = 15 * time.Second
)

// Mode says what to do about an earlier run in the same folder.
type Mode int

const (
	// Resume goes on with an unfinished run of the same jobs, and otherwise starts over.
	Resume Mode = iota
	// Fresh always starts over.
	Fresh
	// RetryFailed keeps the tasks that succeeded, and runs the others with the jobs as they are now.
	RetryFailed
)

// Observer is told what the user should know.
type Observer interface {
	// GoingOn is called before an earlier run goes on, with its tasks so far.
	GoingOn(ctx context.Context, tasks status.Counts)
	// Stopping is called before waiting for the tasks of an earlier job that is no longer wanted.
	Stopping(jobName string, tasks int)
	// TeardownFailed means that the framework is still registered with the master.
	TeardownFailed(err error)
}

// Run is one run of some jobs. All fields are required.
type Run struct {
	Folder Folder
	// Scheduler has the folder open, and has not connected yet.
	Scheduler *scheduler.Scheduler
	Jobs      []job.Spec
	Routes    []job.Route
	Mode      Mode
	Observer  Observer
}

// Statuses returns the status of each of Jobs, in the same order.
func (r *Run) Statuses(ctx context.Context) ([]status.Job, error) {
	stored, err := r.storedJobs(ctx)
	jobs := make([]status.Job, len(r.Jobs))
	for i := range jobs {
		jobs[i] = stored[r.Jobs[i].Name]
	}
	return jobs, err
}

// storedJobs returns the latest job of each name.
func (r *Run) storedJobs(ctx context.Context) (map[string]status.Job, error) {
	page, err := r.Scheduler.Jobs(ctx, status.JobFilter{})
	jobs := map[string]status.Job{}
	for _, stored := range slices.Backward(page.Jobs) {
		jobs[stored.Name] = stored
	}
	return jobs, err
}

// Interrupt stops the running tasks, and leaves the jobs for the next run to go on with.
func (r *Run) Interrupt(ctx context.Context) error {
	var grace job.Duration
	for i := range r.Jobs {
		grace = max(grace, r.Jobs[i].KillGrace)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(grace)+killPatience)
	defer cancel()
	if err := r.Scheduler.Interrupt(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil // the teardown kills what is left
}

// TearDown removes the framework from Mesos, and stops the scheduler.
func (r *Run) TearDown(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, teardownPatience)
	defer cancel()
	if err := r.Scheduler.Teardown(ctx); err != nil {
		r.Observer.TeardownFailed(err)
	}
}

// Finish records that the user has seen the run's end, so that the next run starts over.
func (r *Run) Finish(succeeded bool) error { return r.Folder.markOver(succeeded) }

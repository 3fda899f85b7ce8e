package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// consultEarlierRun settles, before the state is opened, what an earlier run decides for this one.
func (r *run) consultEarlierRun() error {
	switch exists := store.Exists(r.config.StateDir); {
	case !exists && r.RetryFailed && r.File == "" && r.State == "":
		return usagef("there is no earlier run with these flags and this command; to retry one with changes, add the --state that it printed")
	case !exists && r.RetryFailed:
		warn("there is no earlier run to retry, so every task runs")
	case exists && !r.Fresh && (r.RetryFailed || !r.markedOver()):
		earlier, err := scheduler.StoredConfig(r.config.StateDir)
		if err != nil {
			return err
		}
		if earlier.ResultsDir != "" && earlier.ResultsDir != r.config.ResultsDir {
			r.Into, r.config.ResultsDir = earlier.ResultsDir, earlier.ResultsDir
			warn("outputs go to " + r.Into + ", with those of the earlier run")
		}
	}
	return nil
}

// begin brings the state in line with what this command asks for, and connects.
func (r *run) begin(ctx context.Context) error {
	stored, err := r.storedJobs(ctx)
	if err != nil {
		return err
	}
	switch {
	case r.RetryFailed && len(stored) > 0:
		err = r.retryFailed(ctx, stored)
	case r.Fresh || !r.worthResuming(stored):
		return r.startOver(ctx, stored)
	default:
		err = r.checkUnchanged(ctx, stored)
	}
	if err != nil {
		return err
	}
	overview, err := r.scheduler.Overview(ctx)
	if err = errors.Join(err, r.unmarkOver()); err != nil {
		return err
	}
	clear(r.leftovers) // they are this run's own
	r.logs.skipEarlierAttempts(ctx)
	r.screen.say("going on with an earlier run, in which %d of %s succeeded; --fresh starts over", overview.Tasks.Succeeded, count(overview.Tasks.Total, "task"))
	return r.scheduler.Connect(ctx)
}

func (r *run) storedJobs(ctx context.Context) (map[string]status.Job, error) {
	page, err := r.scheduler.Jobs(ctx, status.JobFilter{})
	jobs := map[string]status.Job{}
	for _, stored := range slices.Backward(page.Jobs) { // so that the latest of a name wins
		jobs[stored.Name] = stored
	}
	return jobs, err
}

// worthResuming reports whether a run is unfinished and has work to lose.
func (r *run) worthResuming(stored map[string]status.Job) bool {
	unfinished, atStake := !r.markedOver(), false
	for _, j := range stored {
		unfinished = unfinished || (!j.State.Ended() && j.Message == "")
		atStake = atStake || j.Tasks.Running > 0 || (j.Service == nil && !j.Started.IsZero())
	}
	return unfinished && atStake
}

func (r *run) startOver(ctx context.Context, stored map[string]status.Job) error {
	// Connecting first finds a wrong address before large inputs are copied.
	// Cancelling before that keeps the old jobs from launching.
	if err := errors.Join(r.markOver(false), r.cancel(ctx, stored)); err != nil {
		return err
	}
	if err := r.scheduler.Connect(ctx); err != nil {
		return err
	}
	err := r.forget(ctx, stored)
	if err == nil {
		err = r.unmarkOver()
	}
	if err == nil {
		_, err = r.scheduler.Submit(ctx, r.set)
	}
	if err != nil && r.scheduler.Err() == nil {
		r.tearDown(context.WithoutCancel(ctx))
	}
	return err
}

func (r *run) cancel(ctx context.Context, jobs map[string]status.Job) error {
	for name := range jobs {
		if _, err := r.scheduler.Cancel(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// forget deletes cancelled jobs once they have ended, with any older ones of their names.
func (r *run) forget(ctx context.Context, jobs map[string]status.Job) error {
	for name, j := range jobs {
		if j.Tasks.Running > 0 {
			r.screen.say("stopping %s of the earlier job %s", count(j.Tasks.Running, "task"), name)
		}
		_, err := r.scheduler.Wait(ctx, name)
		for err == nil {
			err = r.scheduler.Delete(ctx, name)
		}
		if !errors.Is(err, scheduler.ErrNotFound) {
			return err
		}
	}
	return nil
}

func (r *run) checkUnchanged(ctx context.Context, stored map[string]status.Job) error {
	refuse := func(change string) error {
		return usagef("an earlier run of this job is unfinished, and %s since; add --retry-failed to go on with the job as it is now, or --fresh to start over", change)
	}
	if dropped := slices.Sorted(maps.Keys(r.dropped(stored))); len(dropped) > 0 {
		return refuse(fmt.Sprintf("job %s has been removed", dropped[0]))
	}
	for _, spec := range r.set.Jobs {
		if _, ok := stored[spec.Name]; !ok {
			return refuse(fmt.Sprintf("job %s has been added", spec.Name))
		}
		unchanged, err := r.scheduler.Unchanged(ctx, spec)
		if err != nil {
			return err
		}
		if !unchanged {
			return refuse(fmt.Sprintf("job %s or one of its files has changed", spec.Name))
		}
	}
	return nil
}

// dropped returns the stored jobs that the command no longer names.
func (r *run) dropped(stored map[string]status.Job) map[string]status.Job {
	dropped := maps.Clone(stored)
	for i := range r.set.Jobs {
		delete(dropped, r.set.Jobs[i].Name)
	}
	return dropped
}

func (r *run) retryFailed(ctx context.Context, stored map[string]status.Job) error {
	for _, spec := range parentsFirst(r.set.Jobs) {
		var err error
		if _, ok := stored[spec.Name]; ok && spec.Service == nil {
			_, err = r.scheduler.Retry(ctx, spec.Name, spec)
		} else {
			_, err = r.scheduler.Submit(ctx, job.Set{Jobs: []job.Spec{*spec}})
		}
		if errors.Is(err, scheduler.ErrConflict) {
			return usagef("%w; undo that change, or start over with --fresh", err)
		} else if err != nil {
			return err
		}
	}
	dropped := r.dropped(stored)
	if len(dropped) == 0 {
		return nil
	}
	if err := r.cancel(ctx, dropped); err != nil {
		return err
	}
	if err := r.scheduler.Connect(ctx); err != nil {
		return err
	}
	return r.forget(ctx, dropped)
}

// parentsFirst orders jobs, which have no cycle, so that each follows those in its `after`.
func parentsFirst(jobs []job.Spec) []*job.Spec {
	unplaced := map[string]*job.Spec{}
	for i := range jobs {
		unplaced[jobs[i].Name] = &jobs[i]
	}
	var ordered []*job.Spec
	var place func(name string)
	place = func(name string) {
		if spec := unplaced[name]; spec != nil {
			delete(unplaced, name)
			for _, parent := range spec.After {
				place(parent)
			}
			ordered = append(ordered, spec)
		}
	}
	for i := range jobs {
		place(jobs[i].Name)
	}
	return ordered
}

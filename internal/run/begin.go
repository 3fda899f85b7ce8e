package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// ChangedError refuses to go on with an unfinished run whose jobs are no longer the same.
type ChangedError struct {
	// Change is such as "job a has been added".
	Change string
}

func (e *ChangedError) Error() string {
	return "an earlier run of this job is unfinished, and " + e.Change + " since"
}

// Begin starts the jobs, goes on with an earlier run of them or starts over, and
// connects to the master. It returns a *ChangedError for a change that Resume
// cannot take, and scheduler.ErrConflict for one that RetryFailed cannot.
func (r *Run) Begin(ctx context.Context) error {
	stored, err := r.storedJobs(ctx)
	if err != nil {
		return err
	}
	switch {
	case r.Mode == RetryFailed && len(stored) > 0:
		err = r.retryFailed(ctx, stored)
	case r.Mode == Fresh || !r.worthResuming(stored):
		return r.startOver(ctx, stored)
	default:
		err = r.checkUnchanged(ctx, stored)
	}
	if err != nil {
		return err
	}
	overview, err := r.Scheduler.Overview(ctx)
	if err = errors.Join(err, r.Folder.unmarkOver()); err != nil {
		return err
	}
	r.Observer.GoingOn(ctx, overview.Tasks)
	return r.Scheduler.Connect(ctx)
}

// worthResuming reports whether the earlier run is unfinished, and has done work that starting over would lose.
func (r *Run) worthResuming(stored map[string]status.Job) bool {
	unfinished, hasWork := !r.Folder.markedOver(), false
	for _, j := range stored {
		unfinished = unfinished || (!j.State.Ended() && j.Message == "")
		hasWork = hasWork || j.Tasks.Running > 0 || (j.Service == nil && !j.Started.IsZero())
	}
	return unfinished && hasWork
}

func (r *Run) startOver(ctx context.Context, stored map[string]status.Job) error {
	// Connecting first finds a wrong address before large inputs are copied.
	// Cancelling before that keeps the old jobs from launching.
	if err := errors.Join(r.Folder.markOver(false), r.cancel(ctx, stored)); err != nil {
		return err
	}
	if err := r.Scheduler.Connect(ctx); err != nil {
		return err
	}
	err := r.forget(ctx, stored)
	if err == nil {
		err = r.Folder.unmarkOver()
	}
	if err == nil {
		_, err = r.Scheduler.Submit(ctx, job.Set{Jobs: r.Jobs, Routes: r.Routes})
	}
	if err != nil && r.Scheduler.Err() == nil {
		r.TearDown(context.WithoutCancel(ctx))
	}
	return err
}

func (r *Run) cancel(ctx context.Context, jobs map[string]status.Job) error {
	for name := range jobs {
		if _, err := r.Scheduler.Cancel(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// forget deletes cancelled jobs once they have ended, with any older ones of their names.
func (r *Run) forget(ctx context.Context, jobs map[string]status.Job) error {
	for name, j := range jobs {
		// What runs in a worker is not known until that has dialled in again.
		if running := max(j.Tasks.Running, j.Workers); running > 0 {
			r.Observer.Stopping(name, running)
		}
		if _, err := r.Scheduler.Wait(ctx, name); err != nil {
			return err
		}
	}
	for name := range jobs { // only now, since a job cannot go while another reads its outputs
		var err error
		for err == nil {
			err = r.Scheduler.Delete(ctx, name)
		}
		if !errors.Is(err, scheduler.ErrNotFound) {
			return err
		}
	}
	return nil
}

func (r *Run) checkUnchanged(ctx context.Context, stored map[string]status.Job) error {
	if dropped := slices.Sorted(maps.Keys(r.dropped(stored))); len(dropped) > 0 {
		return &ChangedError{fmt.Sprintf("job %s has been removed", dropped[0])}
	}
	for _, spec := range r.Jobs {
		if _, ok := stored[spec.Name]; !ok {
			return &ChangedError{fmt.Sprintf("job %s has been added", spec.Name)}
		}
		unchanged, err := r.Scheduler.Unchanged(ctx, spec)
		if err != nil {
			return err
		}
		if !unchanged {
			return &ChangedError{fmt.Sprintf("job %s or one of its files has changed", spec.Name)}
		}
	}
	return nil
}

// dropped returns the stored jobs that are not among Jobs.
func (r *Run) dropped(stored map[string]status.Job) map[string]status.Job {
	dropped := maps.Clone(stored)
	for i := range r.Jobs {
		delete(dropped, r.Jobs[i].Name)
	}
	return dropped
}

func (r *Run) retryFailed(ctx context.Context, stored map[string]status.Job) error {
	for _, spec := range ParentsFirst(r.Jobs) {
		var err error
		if _, ok := stored[spec.Name]; ok && spec.Service == nil {
			_, err = r.Scheduler.Retry(ctx, spec.Name, spec)
		} else {
			_, err = r.Scheduler.Submit(ctx, job.Set{Jobs: []job.Spec{*spec}})
		}
		if err != nil {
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
	if err := r.Scheduler.Connect(ctx); err != nil {
		return err
	}
	return r.forget(ctx, dropped)
}

// ParentsFirst orders jobs, which have no cycle, so that each follows its parents.
func ParentsFirst(jobs []job.Spec) []*job.Spec {
	unplaced := map[string]*job.Spec{}
	for i := range jobs {
		unplaced[jobs[i].Name] = &jobs[i]
	}
	var ordered []*job.Spec
	var place func(name string)
	place = func(name string) {
		if spec := unplaced[name]; spec != nil {
			delete(unplaced, name)
			for _, parent := range spec.Parents() {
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

package scheduler

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/limits"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Retry runs again the tasks of a batch job that failed or were cancelled, and
// revives the jobs that were cancelled for its sake. A mended spec, if given,
// replaces the job's own; its items must be the same.
func (s *Scheduler) Retry(ctx context.Context, ref string, mended *job.Spec) (status.Job, error) {
	return s.retry(ctx, ref, mended, func(retry *core.Retry) error { return s.readUnsuccessful(ctx, ref, retry) })
}

// RetryTasks is Retry for some tasks alone, each of which must have failed or been
// cancelled. A mended spec is also that of the job's later retries.
func (s *Scheduler) RetryTasks(ctx context.Context, ref string, indexes []int, mended *job.Spec) (status.Job, error) {
	indexes = slices.Compact(slices.Sorted(slices.Values(indexes)))
	if len(indexes) == 0 || len(indexes) > limits.Page {
		return status.Job{}, invalidf("name 1 to %d tasks to retry, not %d", limits.Page, len(indexes))
	}
	return s.retry(ctx, ref, mended, func(retry *core.Retry) error {
		retry.OnlyThese, retry.Tasks = true, nil
		for _, index := range indexes {
			view, t, err := s.findTask(ctx, ref, index)
			if err == nil {
				err = s.checkRetriable(ctx, &view, &t)
			}
			if err != nil {
				return err
			}
			ref, retry.Job, retry.Tasks = idRef(view.Job), view.Job, append(retry.Tasks, t.Record)
		}
		return nil
	})
}

func (s *Scheduler) checkRetriable(ctx context.Context, view *core.TaskView, t *core.ListedTask) error {
	spec, index := &view.Version.Spec, t.Record.Index
	refuse := func(why string) error { return core.Refuse(ErrConflict, "task %d of job %s %s", index, view.Name, why) }
	switch {
	case spec.Service != nil:
		return nil // the core refuses that
	case t.State == status.Succeeded:
		return refuse("has succeeded; only one that failed or was cancelled can run again")
	case t.State == status.Skipped:
		return refuse("was skipped, since the job's `when` did not come about")
	case !t.State.Ended():
		return refuse("is still " + string(t.State))
	case index >= view.Launched+core.MaxTasksPassedOver:
		return refuse(fmt.Sprintf("is over %d tasks beyond the last whose turn came; retry the whole job", core.MaxTasksPassedOver))
	case spec.EachTask == "":
		return nil
	}
	_, parent, err := s.findTask(ctx, idRef(view.Inputs.Source(spec.EachTask)), index)
	if err == nil && parent.State.Ended() && parent.State != status.Succeeded {
		return refuse(fmt.Sprintf("follows task %d of %s, which did not succeed; retry that first", index, spec.EachTask))
	}
	return nil // the core refuses a job whose parent is gone
}

// retry calls readTasks for the stored records of the tasks, since the core has none.
func (s *Scheduler) retry(ctx context.Context, ref string, mended *job.Spec, readTasks func(*core.Retry) error) (status.Job, error) {
	if err := s.checkRoom(); err != nil {
		return status.Job{}, err
	}
	var retry core.Retry
	if mended != nil {
		asOwner, err := s.asOwnerOf(ctx, ref)
		if err != nil {
			return status.Job{}, err
		}
		submit, err := s.prepare(asOwner, job.Set{Jobs: []job.Spec{*mended}})
		if err != nil {
			return status.Job{}, err
		}
		retry.Mended = &submit.Jobs[0]
	}
	s.submitting.Lock()
	defer s.submitting.Unlock()
	for range retryReads {
		if err := readTasks(&retry); err != nil {
			return status.Job{}, err
		}
		if mended != nil {
			var err error
			if retry.Outdated, err = s.outdatedBy(ctx, &retry); err != nil {
				return status.Job{}, err
			}
		}
		retried, err := s.command(context.WithoutCancel(ctx), idRef(retry.Job), func(record.JobID) core.Input { return retry })
		if err == nil {
			s.prepareFolders(retried)
		}
		if !errors.Is(err, core.ErrStale) {
			return retried, err
		}
	}
	return status.Job{}, core.Refuse(ErrConflict, "the tasks of job %s are failing too fast to be retried; cancel it or let it end, and then retry", ref)
}

// retryReads is how often Retry starts again because a task failed while it was reading the store.
const retryReads = 50

func (s *Scheduler) readUnsuccessful(ctx context.Context, ref string, retry *core.Retry) error {
	counted, err := askAbout(ctx, s, ref, func(c *core.Core, id record.JobID) (core.Retry, error) {
		return core.Retry{Job: id, Ended: c.Unsuccessful(id)}, nil
	})
	if err == nil {
		retry.Job, retry.Ended = counted.Job, counted.Ended
		retry.Tasks, err = s.store.EndedTasks(retry.Job, 0, math.MaxInt, math.MaxInt, status.Failed, status.Cancelled)
	}
	return err
}

package scheduler

import (
	"context"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/jobfile"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Restart replaces every instance of a service with one of the same version, as a rollout does.
func (s *Scheduler) Restart(ctx context.Context, ref string) (status.Job, error) {
	return s.command(ctx, ref, func(id record.JobID) core.Input { return core.Restart{Job: id} })
}

// Rollback rolls a service out to a version that it keeps, or for zero to the
// newest good one before the current. The number of instances stays as it is.
func (s *Scheduler) Rollback(ctx context.Context, ref string, version int) (status.Job, error) {
	return s.command(ctx, ref, func(id record.JobID) core.Input { return core.Rollback{Job: id, Version: version} })
}

// History returns the versions that a service keeps.
func (s *Scheduler) History(ctx context.Context, ref string) (status.History, error) {
	return watch(ctx, s, ref, func(c *core.Core, id record.JobID) (status.History, error) { return c.HistoryFor(caller.From(ctx), id) })
}

// Spec returns a job's spec with its secrets hidden: the latest for version zero, or else that version
// of a service. The name of a job that a schedule starts means that whole schedule, and an id one firing.
func (s *Scheduler) Spec(ctx context.Context, ref string, version int) (shown status.Spec, _ error) {
	plan, err := ask(ctx, s, func(c *core.Core) (*record.Plan, error) { return c.Plan(caller.From(ctx), ref) })
	if err != nil {
		return shown, err
	}
	if plan != nil && version == 0 {
		return s.showPlan(plan)
	}
	stored, err := askAbout(ctx, s, ref, func(c *core.Core, id record.JobID) (record.Version, error) { return c.Spec(id, version) })
	if err != nil {
		return shown, err
	}
	if stored.Spec.Service != nil {
		shown.Version = stored.Number
	}
	if shown.Spec = jobfile.Hide(stored.Spec); stored.HasItems {
		err = s.showItems(&shown, &shown.Spec, stored.Job)
	}
	return shown, err
}

func (s *Scheduler) showPlan(plan *record.Plan) (shown status.Spec, _ error) {
	specs := make([]job.Spec, len(plan.Jobs))
	for i := range plan.Jobs {
		planned := &plan.Jobs[i]
		if specs[i] = jobfile.Hide(planned.Spec); planned.Items != 0 {
			if err := s.showItems(&shown, &specs[i], planned.Items); err != nil {
				return shown, err
			}
		} else if planned.Tasks == 0 && planned.Spec.Tasks() > 0 {
			specs[i].Each = []string{} // an empty list is not stored
		}
	}
	shown.Spec, shown.Followers = specs[0], specs[1:]
	shown.Spec.Schedule = new(plan.When)
	return shown, nil
}

// showItems gives a spec the items that are stored under an id, or notes that they are too many.
func (s *Scheduler) showItems(shown *status.Spec, spec *job.Spec, id record.JobID) (err error) {
	if spec.Each, err = s.store.Items(id, jobfile.MaxItemBytes); spec.Each == nil {
		shown.ItemsLeftOut = append(shown.ItemsLeftOut, spec.Name)
	}
	return err
}

package core

import (
	"slices"

	"example.com/mesos-scheduler/internal/jobfile"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// Preview returns what a submission would do now, or the error that it would meet.
func (c *Core) Preview(submit Submit) (status.Plan, error) {
	if err := c.checkSubmit(&submit); err != nil {
		return status.Plan{}, err
	}
	inUse, err := c.jobs.sourcesInUse(submit.Jobs)
	if err != nil {
		return status.Plan{}, err
	}
	plan := status.Plan{Jobs: []status.Step{}}
	for _, submitted := range submit.Jobs {
		step := status.Step{Name: submitted.Spec.Name, Action: status.ActionNone}
		if j := c.jobs.unfinished(submitted.ownedName()); j == nil && !inUse[step.Name] {
			step.Action = status.ActionCreate
		} else if s := j.asService(); s != nil {
			step = s.preview(submitted)
		}
		plan.Jobs = append(plan.Jobs, step)
	}
	for _, submitted := range submit.Schedules {
		plan.Schedules = append(plan.Schedules, c.previewSchedule(submitted))
	}
	for _, route := range submit.Routes {
		step := status.Step{Name: route.Model, Action: status.ActionCreate}
		if earlier, found := c.routes[route.Model]; found {
			step.Action, step.Changes = status.ActionUpdate, jobfile.DiffRoutes(earlier.Route, route)
		}
		if step.Action == status.ActionUpdate && step.Changes == nil {
			step.Action = status.ActionNone
		}
		plan.Routes = append(plan.Routes, step)
	}
	return plan, nil
}

// preview says what resubmit would do.
func (s *service) preview(submitted NewJob) status.Step {
	step := status.Step{Name: s.name, Action: status.ActionRollOut, Version: s.lastVersion + 1, Changes: s.changesBy(submitted)}
	if v := s.versionInUse(submitted.Digest); v != nil {
		step.Version = v.Number
	}
	switch {
	case step.Version != s.current.Number || (s.stalled != "" && step.Version != s.stable):
	case step.Changes != nil:
		step.Action = status.ActionUpdate
	default:
		step.Action = status.ActionNone
	}
	return step
}

func (s *service) changesBy(submitted NewJob) []status.Change {
	after := withScale(submitted.Spec, s.instancesAfter(submitted.Spec.Service), submitted.Spec.Service.Autoscale)
	changes := jobfile.Diff(withScale(*s.spec(), s.wanted, s.autoscaler.settings), after)
	if i := slices.IndexFunc(changes, func(c status.Change) bool { return c.Key == "service.instances" }); i >= 0 && s.scaledFrom != nil {
		changes[i].Note = "this undoes a scale"
	}
	return changes
}

// previewSchedule puts the name of any job but the schedule's own before the keys of its changes.
func (c *Core) previewSchedule(submitted NewSchedule) status.Step {
	step := status.Step{Name: submitted.Jobs[0].Spec.Name, Action: status.ActionCreate}
	earlier := c.schedules.Named(submitted.Jobs[0].ownedName().full())
	if earlier == nil {
		return step
	}
	plan, unmatched := earlier.Plan(), map[string]*record.PlannedJob{}
	for i := range plan.Jobs {
		unmatched[plan.Jobs[i].Spec.Name] = &plan.Jobs[i]
	}
	for i, after := range submitted.Jobs {
		name := after.Spec.Name
		switch before := unmatched[name]; {
		case before == nil:
			step.Changes = append(step.Changes, status.Change{Key: name, Note: "a new job"})
		case i == 0:
			own := *before
			own.Spec.Schedule, after.Spec.Schedule = &plan.When, &submitted.When
			step.Changes = changesToPlanned(&own, after)
		default:
			for _, change := range changesToPlanned(before, after) {
				change.Key = name + "." + change.Key
				step.Changes = append(step.Changes, change)
			}
		}
		delete(unmatched, name)
	}
	for i := range plan.Jobs {
		if name := plan.Jobs[i].Spec.Name; unmatched[name] != nil {
			step.Changes = append(step.Changes, status.Change{Key: name, Note: "no longer fires"})
		}
	}
	if step.Action = status.ActionUpdate; step.Changes == nil {
		step.Action = status.ActionNone
	}
	return step
}

// changesToPlanned goes by the digest of plain items, which are not in memory.
func changesToPlanned(before *record.PlannedJob, after NewJob) []status.Change {
	hasItems := before.Items != 0 || len(after.Spec.Each) > 0
	after.Spec.Each = nil
	changes := jobfile.Diff(before.Spec, after.Spec)
	if hasItems && before.ItemsDigest != after.ItemsDigest {
		changes = append(changes, status.Change{Key: "each", Note: "changed"})
	}
	return changes
}

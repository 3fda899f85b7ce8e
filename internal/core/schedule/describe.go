package schedule

import (
	"fmt"
	"slices"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// listedFirings is how many firings each schedule of a list shows.
const listedFirings = 5

// List returns a page of the schedules that the filter's result fits, and of whose jobs one matches.
func (t *Timetable) List(filter status.ScheduleFilter, matches func(owner string, spec *job.Spec) bool) status.SchedulePage {
	page := status.SchedulePage{Schedules: []status.Schedule{}}
	for _, s := range t.byName {
		if (filter.LastResult != "" && filter.LastResult != s.state.LastResult) || !s.hasJob(matches) {
			continue
		}
		if page.Total++; page.Total > filter.Offset && (filter.Limit <= 0 || len(page.Schedules) < filter.Limit) {
			page.Schedules = append(page.Schedules, s.describe(listedFirings))
		}
	}
	return page
}

func (s *Schedule) hasJob(matches func(owner string, spec *job.Spec) bool) bool {
	for i := range s.plan.Jobs {
		if matches(s.plan.Owner, &s.plan.Jobs[i].Spec) {
			return true
		}
	}
	return false
}

// Describe returns the schedule's status.
func (s *Schedule) Describe() status.Schedule { return s.describe(remembered + 1) }

func (s *Schedule) describe(firings int) status.Schedule {
	state, when := &s.state, s.plan.When
	owner, name := record.SplitName(state.Name)
	described := status.Schedule{Name: name, Owner: owner, Cron: when.Cron, Zone: when.Zone, Overlap: when.Overlap, Missed: when.Missed,
		Labels: s.plan.Jobs[0].Spec.Labels, Paused: s.paused(), Submitted: s.plan.Submitted,
		LastResult: state.LastResult, LastSuccess: state.LastSuccess, SkippedInARow: state.SkippedInARow, Firings: []status.Firing{}}
	if !s.paused() {
		described.Next = s.inZone(state.Next)
	}
	for i := range s.plan.Jobs {
		described.Jobs = append(described.Jobs, s.plan.Jobs[i].Spec.Name)
	}
	if waiting := state.Waiting; waiting != nil {
		described.Firings = append(described.Firings,
			status.Firing{Time: s.inZone(waiting.Due), Triggered: waiting.Triggered, State: status.Pending, Reason: s.overlapReason()})
	}
	for i := range slices.Backward(state.Firings) {
		if len(described.Firings) < firings {
			described.Firings = append(described.Firings, s.describeFiring(&state.Firings[i]))
		}
	}
	return described
}

func (s *Schedule) describeFiring(firing *record.Firing) status.Firing {
	described := status.Firing{Time: s.inZone(firing.Due), Triggered: firing.Triggered, State: status.Running,
		FirstJob: uint64(firing.FirstJob), LastJob: uint64(firing.LastJob), Started: firing.Started, Ended: firing.Ended}
	toSee := firing.FirstJob
	switch result, culprit := resultOf(firing); {
	case firing.Skipped != "":
		described.State, described.Reason = status.Skipped, firing.Skipped
	case firing.Unfinished > 0:
	case culprit == nil:
		described.State = result
	default:
		did := map[status.State]string{status.Failed: "failed", status.Cancelled: "was cancelled"}[result]
		described.State, described.Reason, toSee = result, fmt.Sprintf("%s (job %d) %s", culprit.Name, culprit.ID, did), culprit.ID
	}
	if s.table.jobs.Exists(toSee) {
		described.JobToSee = uint64(toSee)
	}
	return described
}

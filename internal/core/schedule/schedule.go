package schedule

import (
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/cron"
	"example.com/mesos-scheduler/internal/record"
)

// Schedule is one schedule.
type Schedule struct {
	table *Timetable
	plan  *record.Plan
	times cron.Times
	state record.Schedule
	alarm clock.Alarm
	// downUntil is when the scheduler started, if state.Next is from before that. The times up to it were missed.
	downUntil time.Time

	unsaved, unsavedPlan bool
}

// Name is the full name of its first job.
func (s *Schedule) Name() string { return s.state.Name }

// fullName is that of a job of the schedule's owner.
func (s *Schedule) fullName(job string) string { return record.FullName(s.plan.Owner, job) }

// Plan returns what its next firing will start.
func (s *Schedule) Plan() *record.Plan { return s.plan }

func (s *Schedule) paused() bool { return s.state.Next.IsZero() }

func (s *Schedule) inZone(t time.Time) time.Time { return t.In(s.table.zones[s.plan.When.Zone]) }

// Pause lets no time fire until Resume. What runs goes on.
func (s *Schedule) Pause() {
	s.Wake()
	if waiting := s.state.Waiting; waiting != nil && !waiting.Triggered {
		s.skipWaiting("the schedule was paused")
	}
	s.state.Next = time.Time{}
	s.save()
}

// Resume does not make up for the times of the pause.
func (s *Schedule) Resume() {
	if s.paused() {
		s.countFromNow()
		s.save()
	}
}

// countFromNow stays past the times that have fired, should the clock have been set back since.
func (s *Schedule) countFromNow() {
	s.downUntil = time.Time{}
	s.state.Next = s.times.Next(slices.MaxFunc([]time.Time{s.table.clock.Now(), s.state.Reached}, time.Time.Compare))
}

// follow makes a plan the schedule's own, and dropPlan undoes that.
func (s *Schedule) follow(plan *record.Plan, times cron.Times) {
	t := s.table
	s.plan, s.times = plan, times
	for i := range plan.Jobs {
		t.starters[s.fullName(plan.Jobs[i].Spec.Name)] = s
	}
	for parent := range outsideParents(plan) {
		t.followers[parent] = append(t.followers[parent], s)
	}
}

func (s *Schedule) dropPlan() {
	t := s.table
	for i := range s.plan.Jobs {
		planned := &s.plan.Jobs[i]
		if t.starters[s.fullName(planned.Spec.Name)] == s { // or else the same submission has moved the job
			delete(t.starters, s.fullName(planned.Spec.Name))
		}
		if planned.Items != 0 {
			t.jobs.Writes().DroppedItems = append(t.jobs.Writes().DroppedItems, planned.Items)
		}
	}
	for parent := range outsideParents(s.plan) {
		if t.followers[parent] = slices.DeleteFunc(t.followers[parent], func(other *Schedule) bool { return other == s }); len(t.followers[parent]) == 0 {
			delete(t.followers, parent)
		}
	}
}

// outsideParents names the jobs that a plan runs after and does not start.
func outsideParents(plan *record.Plan) map[string]bool {
	parents := map[string]bool{}
	for i := range plan.Jobs {
		for _, parent := range plan.Jobs[i].Spec.Parents() {
			parents[record.FullName(plan.Owner, parent)] = true
		}
	}
	for i := range plan.Jobs {
		delete(parents, record.FullName(plan.Owner, plan.Jobs[i].Spec.Name))
	}
	return parents
}

// save follows each change of the state.
func (s *Schedule) save() {
	s.setAlarm()
	if !s.unsaved {
		s.table.jobs.Writes() // makes a commit due
		s.unsaved, s.table.unsaved = true, append(s.table.unsaved, s)
	}
}

func (s *Schedule) setAlarm() {
	at := clock.Earliest(clock.MomentOf(s.state.Next), clock.MomentOf(s.state.Patience))
	if s.table.stopped {
		at = 0
	}
	s.table.clock.Set(&s.alarm, at.Time())
}

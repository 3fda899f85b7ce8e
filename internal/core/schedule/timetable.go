// Package schedule is the part of the core that knows when jobs are due. A
// schedule costs one alarm between its firings. What it decides is stored in the
// same commit as the jobs that it starts, so no firing is lost or repeated.
//
// Every name that it takes is a [record.FullName].
package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/cron"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// Jobs is what schedules need of the rest of the core.
type Jobs interface {
	// Start makes a plan's jobs, with consecutive ids. An error says why it made none.
	Start(plan *record.Plan, due time.Time) (first record.JobID, err error)
	// Unfinished returns the id of the job of a name that has not ended, or zero.
	Unfinished(name string) record.JobID
	Exists(record.JobID) bool
	IsUnfinished(record.JobID) bool
	Cancel(id record.JobID, why string)
	// Skipped hears of each firing that gets no jobs.
	Skipped(schedule string, firing record.Firing)
	// Late hears of a time that was missed, and is fired for all the same.
	Late(schedule string, due time.Time)
	// InStep reports whether Mesos has answered for every running task.
	InStep() bool
	// Writes returns the next commit, to add to.
	Writes() *record.Writes
}

// Timetable holds all schedules.
type Timetable struct {
	clock   *clock.Clock
	jobs    Jobs
	stopped bool

	byName []*Schedule // sorted
	// starters has, for the name of a job, the schedule that starts it, and followers those that run after it.
	starters  map[string]*Schedule
	followers map[string][]*Schedule

	loadZone  func(string) (*time.Location, error)
	zones     map[string]*time.Location
	nextItems record.JobID
	unsaved   []*Schedule
}

// New returns a timetable without schedules. It asks loadZone once for each zone.
func New(c *clock.Clock, jobs Jobs, loadZone func(string) (*time.Location, error)) *Timetable {
	return &Timetable{clock: c, jobs: jobs, starters: map[string]*Schedule{}, followers: map[string][]*Schedule{},
		loadZone: loadZone, zones: map[string]*time.Location{}, nextItems: record.FirstPlannedItems}
}

// Restore goes on with stored schedules. Those that are overdue ring at the next tick.
func (t *Timetable) Restore(plans []*record.Plan, progress []record.Schedule) error {
	for _, plan := range plans {
		times, err := t.timesOf(plan.When)
		if err != nil {
			return fmt.Errorf("schedule %s: %w", plan.Name(), err)
		}
		t.add(plan.Name()).follow(plan, times)
		for i := range plan.Jobs {
			t.nextItems = max(t.nextItems, plan.Jobs[i].Items+1)
		}
	}
	for i := range progress {
		s := t.Named(progress[i].Name)
		if s == nil {
			return fmt.Errorf("the jobs of schedule %s are missing", progress[i].Name)
		}
		s.state, s.downUntil = progress[i], t.clock.Now()
		if s.setAlarm(); s.state.Waiting != nil {
			t.clock.Set(&s.alarm, t.clock.Now()) // what it waits for may have ended during a stop
		}
	}
	return nil
}

// Check returns an error if Put could not read a schedule.
func (t *Timetable) Check(when job.Schedule) error {
	_, err := t.timesOf(when)
	return err
}

func (t *Timetable) timesOf(when job.Schedule) (cron.Times, error) {
	if t.zones[when.Zone] == nil {
		zone, err := t.loadZone(when.Zone)
		if err != nil {
			return nil, fmt.Errorf("zone %q %w", when.Zone, err)
		}
		t.zones[when.Zone] = zone
	}
	if interval := when.Interval(); interval > 0 {
		return cron.Every(interval, t.zones[when.Zone]), nil
	}
	return cron.Parse(when.Cron, t.zones[when.Zone])
}

// Put adds a schedule, or changes the later firings of the one with its name.
// The plan has passed Check. Put takes the items out of its specs, and stores them apart.
func (t *Timetable) Put(plan *record.Plan) {
	times, _ := t.timesOf(plan.When)
	s := t.Named(plan.Name())
	retimed := true
	if s == nil {
		s = t.add(plan.Name())
	} else {
		if s.plan.When == plan.When && slices.EqualFunc(s.plan.Jobs, plan.Jobs, func(a, b record.PlannedJob) bool { return a.Digest == b.Digest }) {
			return
		}
		s.Wake() // what is due by now fires as it was planned
		retimed = !s.paused() && (s.plan.When.Cron != plan.When.Cron || s.plan.When.Zone != plan.When.Zone)
		s.dropPlan()
	}
	writes := t.jobs.Writes()
	for i := range plan.Jobs {
		planned := &plan.Jobs[i]
		if len(planned.Spec.Each) > 0 {
			planned.Items = t.nextItems
			t.nextItems++
			writes.Items = append(writes.Items, record.Items{Job: planned.Items, Items: planned.Spec.Each})
		}
		planned.Tasks, planned.Spec.Each = planned.Spec.Tasks(), nil
	}
	s.follow(plan, times)
	if s.unsavedPlan = true; retimed {
		s.countFromNow()
	}
	s.save()
}

func (t *Timetable) add(name string) *Schedule {
	s := &Schedule{table: t, state: record.Schedule{Name: name}}
	s.alarm.Owner = s
	place, _ := t.find(name)
	t.byName = slices.Insert(t.byName, place, s)
	return s
}

func (t *Timetable) find(name string) (place int, found bool) {
	return slices.BinarySearchFunc(t.byName, name, func(s *Schedule, name string) int { return cmp.Compare(s.state.Name, name) })
}

// Delete forgets a schedule. Its jobs stay.
func (t *Timetable) Delete(s *Schedule) {
	place, _ := t.find(s.state.Name)
	t.byName = slices.Delete(t.byName, place, place+1)
	t.clock.Clear(&s.alarm)
	s.dropPlan()
	s.plan = nil
	t.jobs.Writes().DeletedSchedules = append(t.jobs.Writes().DeletedSchedules, s.state.Name)
}

// Len counts the schedules.
func (t *Timetable) Len() int { return len(t.byName) }

// Plans returns those of all schedules, by name.
func (t *Timetable) Plans() []*record.Plan {
	plans := make([]*record.Plan, len(t.byName))
	for i, s := range t.byName {
		plans[i] = s.plan
	}
	return plans
}

// Named returns the schedule of a name, or nil.
func (t *Timetable) Named(name string) *Schedule {
	if place, found := t.find(name); found {
		return t.byName[place]
	}
	return nil
}

// Starting returns the schedule that starts the jobs of a name, or nil.
func (t *Timetable) Starting(jobName string) *Schedule { return t.starters[jobName] }

// Needing returns a schedule that runs after the job of a name without starting it, or nil.
func (t *Timetable) Needing(jobName string) *Schedule {
	if followers := t.followers[jobName]; len(followers) > 0 {
		return followers[0]
	}
	return nil
}

// Stop ends all firing. What falls due from now on is missed, for the next start to deal with.
func (t *Timetable) Stop() {
	t.stopped = true
	for _, s := range t.byName {
		s.setAlarm()
	}
}

// Flush adds the schedules that have changed to a commit.
func (t *Timetable) Flush(writes *record.Writes) {
	for _, s := range t.unsaved {
		if s.plan == nil {
			continue // it has been deleted since
		}
		if s.unsavedPlan {
			writes.Plans = append(writes.Plans, s.plan)
		}
		stored := s.state
		stored.Firings = slices.Clone(stored.Firings)
		writes.Schedules = append(writes.Schedules, stored)
		s.unsaved, s.unsavedPlan = false, false
	}
	t.unsaved = nil
}

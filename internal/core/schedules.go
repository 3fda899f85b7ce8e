package core

// This file joins package schedule to the jobs.

import (
	"cmp"
	"log/slog"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/core/schedule"
	"example.com/mesos-scheduler/internal/limits"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// NewSchedule is a schedule with the jobs that it starts, beginning with the one of its name.
type NewSchedule struct {
	When job.Schedule
	// Jobs have no schedule in their specs.
	Jobs []NewJob
}

// Trigger fires a schedule now. It and the commands below take the name that [Core.FindSchedule] returns.
type Trigger struct{ Schedule string }

// Pause keeps a schedule from firing at its times, until [Resume].
type Pause struct{ Schedule string }

// Resume ends a [Pause].
type Resume struct{ Schedule string }

// DeleteSchedule forgets a schedule, and leaves its firings.
type DeleteSchedule struct{ Schedule string }

func (r Trigger) apply(c *Core) error {
	s, err := c.schedule(r.Schedule)
	switch {
	case err != nil:
		return err
	case c.stopping:
		return errStopping()
	}
	if err := s.Trigger(); err != nil {
		return Refuse(ErrConflict, "schedule %s cannot fire now: %v", r.Schedule, err)
	}
	return nil
}

func (r Pause) apply(c *Core) error  { return c.withSchedule(r.Schedule, (*schedule.Schedule).Pause) }
func (r Resume) apply(c *Core) error { return c.withSchedule(r.Schedule, (*schedule.Schedule).Resume) }
func (r DeleteSchedule) apply(c *Core) error {
	return c.withSchedule(r.Schedule, c.schedules.Delete)
}

func (c *Core) withSchedule(name string, do func(*schedule.Schedule)) error {
	s, err := c.schedule(name)
	if err == nil {
		do(s)
	}
	return err
}

// schedule returns the schedule of a full name, or an error for the user.
func (c *Core) schedule(name string) (*schedule.Schedule, error) {
	if s := c.schedules.Named(name); s != nil {
		return s, nil
	}
	if s := c.schedules.Starting(name); s != nil {
		return nil, Refuse(ErrNotFound, "%s has no schedule of its own; it fires with %s", name, s.Name())
	}
	return nil, Refuse(ErrNotFound, "there is no schedule %q", name)
}

// starter returns the schedule that starts a user's jobs of a name, or nil.
func (c *Core) starter(name ownedName) *schedule.Schedule {
	if name.owner == "" || strings.Contains(name.name, "/") { // as a full name, either could be another user's
		return nil
	}
	return c.schedules.Starting(name.full())
}

// Schedule returns the status of the schedule of a full name.
func (c *Core) Schedule(name string) (described status.Schedule, err error) {
	err = c.withSchedule(name, func(s *schedule.Schedule) { described = s.Describe() })
	return described, err
}

// Schedules returns a page of schedules.
func (c *Core) Schedules(filter status.ScheduleFilter) status.SchedulePage {
	search := strings.ToLower(filter.Search)
	return c.schedules.List(filter, func(owner string, spec *job.Spec) bool {
		return matchesSearch(search, record.FullName(owner, spec.Name), spec.Labels)
	})
}

// Plan returns that of the schedule which starts the jobs that a name means, or nil. It refuses as [Core.FindSchedule] does.
func (c *Core) Plan(who caller.Caller, ref string) (*record.Plan, error) {
	name, _ := parseRef(who, ref)
	s := c.starter(name)
	if s == nil {
		return nil, nil
	}
	if err := mayHaveSchedule(who, s.Name()); err != nil {
		return nil, err
	}
	return s.Plan(), nil
}

// checkSchedules sees that each name stays that of one thing: a schedule's firings, or else other jobs.
func (c *Core) checkSchedules(submit *Submit) error {
	together, replaced, added := map[string]*NewJob{}, map[*schedule.Schedule]bool{}, 0
	for i := range submit.Jobs {
		together[submit.Jobs[i].Spec.Name] = &submit.Jobs[i]
	}
	for _, submitted := range submit.Schedules {
		for i := range submitted.Jobs {
			together[submitted.Jobs[i].Spec.Name] = &submitted.Jobs[i]
		}
		if s := c.schedules.Named(submitted.Jobs[0].ownedName().full()); s != nil {
			replaced[s] = true
		} else if added++; c.schedules.Len()+added > limits.Schedules {
			return Refuse(ErrConflict, "that would be over the limit of %d schedules; delete some", limits.Schedules)
		}
	}
	checkName := func(name ownedName) error {
		if s := c.starter(name); s != nil && !replaced[s] {
			return Refuse(ErrConflict, "jobs named %s are started by the schedule %s; trigger that, delete it, or choose another name", name.name, s.Name())
		}
		return nil
	}
	for i := range submit.Jobs {
		if err := checkName(submit.Jobs[i].ownedName()); err != nil {
			return err
		}
	}
	for _, submitted := range submit.Schedules {
		if err := c.schedules.Check(submitted.When); err != nil {
			return Refuse(ErrInvalid, "the schedule of %s: %v", submitted.Jobs[0].Spec.Name, err)
		}
		for i := range submitted.Jobs {
			name, spec := submitted.Jobs[i].ownedName(), &submitted.Jobs[i].Spec
			if j := c.jobs.unfinished(name); j != nil && j.scheduleName() == "" {
				return errNameTaken(j)
			}
			if err := cmp.Or(checkName(name), c.checkSpec(name.owner, spec, nil, together)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Core) putSchedules(schedules []NewSchedule) {
	for _, submitted := range schedules {
		plan := &record.Plan{Owner: submitted.Jobs[0].Owner, When: submitted.When, Submitted: c.clock.Now()}
		for _, j := range submitted.Jobs {
			plan.Jobs = append(plan.Jobs, record.PlannedJob{Spec: j.Spec, Digest: j.Digest, ItemsDigest: j.ItemsDigest})
		}
		c.schedules.Put(plan)
		if c.schedules.Named(plan.Name()).Plan() == plan { // or else it had the same already
			c.submitted(c.scheduleEvent(plan.Name(), status.EventSubmit, "submitted the schedule"))
		}
	}
}

// scheduleName names the schedule that started the job, or is empty.
func (j *jobState) scheduleName() string {
	if j.inputs == nil {
		return ""
	}
	return j.inputs.Schedule
}

// scheduleFullName is the name by which the timetable knows that schedule.
func (j *jobState) scheduleFullName() string { return record.FullName(j.owner.Name, j.scheduleName()) }

// hasLaterFiring keeps a retry from making two firings overlap.
func (j *jobState) hasLaterFiring() bool {
	s := j.core.schedules.Named(j.scheduleFullName())
	return s != nil && s.HasFiredSince(j.id)
}

// neededBySchedule returns a schedule whose firings run after this job, or nil.
func (j *jobState) neededBySchedule() *schedule.Schedule {
	if j.core.jobs.latest(j.ownedName()) != j {
		return nil
	}
	return j.core.schedules.Needing(j.ownedName().full())
}

// firings is the core as package schedule sees it.
type firings struct{ core *Core }

func (f firings) Start(plan *record.Plan, due time.Time) (record.JobID, error) {
	c, together := f.core, map[string]*NewJob{}
	for i := range plan.Jobs {
		planned := &plan.Jobs[i]
		together[planned.Spec.Name] = &NewJob{Spec: planned.Spec, Owner: plan.Owner, Digest: planned.Digest, ItemsDigest: planned.ItemsDigest, ScheduledTime: due}
	}
	for i := range plan.Jobs {
		if err := c.checkSpec(cmp.Or(plan.Owner, record.FirstAdmin), &plan.Jobs[i].Spec, nil, together); err != nil {
			return 0, err
		}
	}
	var made []*jobState
	for i := range plan.Jobs {
		planned := &plan.Jobs[i]
		j := c.createJob(*together[planned.Spec.Name])
		j.changeInputs().Schedule, j.tally.Total = plan.Jobs[0].Spec.Name, planned.Tasks
		if j.current.HasItems = planned.Items != 0; j.current.HasItems {
			c.writes().Items = append(c.writes().Items, record.Items{Job: j.id, CopyOf: planned.Items})
		}
		made = append(made, j)
	}
	for _, j := range made {
		j.bindParents()
	}
	c.saveMeta()
	return made[0].id, nil
}

func (f firings) Skipped(name string, firing record.Firing) {
	f.core.notef(slog.LevelInfo, "schedule %s skips the firing of %s: %s", name, firing.Due.Format(time.RFC3339), firing.Skipped)
	f.core.addEvent(f.core.scheduleEvent(name, status.EventFiringMissed, "skipped the firing of "+firing.Due.Format(time.RFC3339)+": "+firing.Skipped))
}

func (f firings) Late(name string, due time.Time) {
	f.core.addEvent(f.core.scheduleEvent(name, status.EventFiringMissed, "missed the firing of "+due.Format(time.RFC3339)+", and makes up for it"))
}

func (f firings) Unfinished(fullName string) record.JobID {
	owner, name := record.SplitName(fullName)
	if j := f.core.jobs.unfinished(ownedName{owner, name}); j != nil {
		return j.id
	}
	return 0
}

func (f firings) Exists(id record.JobID) bool { return f.core.jobs.byID[id] != nil }
func (f firings) IsUnfinished(id record.JobID) bool {
	return f.Exists(id) && !f.core.jobs.byID[id].ended()
}
func (f firings) Cancel(id record.JobID, why string) {
	f.core.jobs.byID[id].halt(record.HaltCancelled, why)
}
func (f firings) InStep() bool           { return f.core.reconciler.inStep }
func (f firings) Writes() *record.Writes { return f.core.writes() }

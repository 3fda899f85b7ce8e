package simulation

import (
	"maps"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// timekeeper is the user of a seed's schedule, and its referee.
type timekeeper struct {
	// name is empty in a seed without a schedule.
	name string
	jobs []core.NewJob
	// setBack is how far the clock is behind. latest is the most that it has shown before it was last set back.
	setBack time.Duration
	latest  time.Time
	// lastFired is the time of the last firing that was started and not triggered.
	lastFired time.Time
	// retimed is set while a command may have moved the next time.
	retimed bool
	// lifeBegan is when the process started, and caughtUp counts its firings for times before that.
	lifeBegan time.Time
	caughtUp  int
}

// planSchedule makes a schedule of a group of jobs, and reports whether it did.
func (w *world) planSchedule(jobs []core.NewJob) bool {
	k := &w.timekeeper
	if k.name != "" || slices.ContainsFunc(jobs, func(j core.NewJob) bool { return j.Spec.Service != nil }) || !w.chance(0.2) {
		return false
	}
	k.name, k.jobs = record.FullName(jobs[0].Owner, jobs[0].Spec.Name), jobs
	w.after(w.between(0, w.stormEnds/4), w.submitSchedule)
	for range w.random.IntN(6) {
		w.after(w.between(0, w.stormEnds), w.meddleWithSchedule)
	}
	for i := pick(w, 0, 1, 2); i > 0 && !w.calm; i-- {
		w.after(w.between(0, w.stormEnds), w.setClockBack)
	}
	w.after(w.stormEnds, w.endSchedule)
	return true
}

func (w *world) submitSchedule() {
	when := job.Schedule{Cron: pick(w, "@every 15s", "@every 40s", "* * * * *"), Zone: pick(w, "UTC", "Asia/Kathmandu"),
		Overlap: pick(w, job.OverlapSkip, job.OverlapWait, job.OverlapReplace), Missed: pick(w, job.MissedRun, job.MissedSkip)}
	if w.process != nil && w.now < w.stormEnds {
		w.logf("user: schedule %+v", when)
		w.logSpecs("schedule", w.timekeeper.jobs...)
		w.timekeeper.retimed = true
		w.process.step(core.Submit{Schedules: []core.NewSchedule{{When: when, Jobs: w.timekeeper.jobs}}})
	}
}

func (w *world) meddleWithSchedule() {
	name := w.timekeeper.name
	switch input := pick[core.Input](w, nil, core.Trigger{Schedule: name}, core.Trigger{Schedule: name}, core.Pause{Schedule: name}, core.Resume{Schedule: name}); {
	case input == nil:
		w.submitSchedule()
	case w.process != nil && w.now < w.stormEnds:
		w.logf("user: %T", input)
		w.timekeeper.retimed = w.timekeeper.retimed || input != core.Trigger{Schedule: name}
		w.process.step(core.Asked{User: "ann", Command: input})
	}
}

// endSchedule lets the seed come to an end. It tries until that is on disk.
func (w *world) endSchedule() {
	name := w.timekeeper.name
	if w.process != nil {
		w.timekeeper.retimed = true
		w.process.step(pick[core.Input](w, core.Pause{Schedule: name}, core.DeleteSchedule{Schedule: name}))
	}
	w.after(5*time.Second, func() {
		if !w.disk.Schedules[name].Next.IsZero() {
			w.endSchedule()
		}
	})
}

func (w *world) setClockBack() {
	k := &w.timekeeper
	k.latest = w.latestTime()
	k.setBack += w.between(time.Second, 90*time.Second)
	k.lifeBegan = time.Time{} // times before it may now be yet to come
	w.logf("FAULT the clock is set back, to %v behind", k.setBack)
}

func (w *world) latestTime() time.Time {
	return slices.MaxFunc([]time.Time{w.timekeeper.latest, w.clock()}, time.Time.Compare)
}

// scheduleGoesOn reports whether more firings may come.
func (w *world) scheduleGoesOn() bool {
	s := w.disk.Schedules[w.timekeeper.name]
	return !s.Next.IsZero() || s.Waiting != nil
}

// checkNoTimeIsLost sees that a time which a commit leaves behind has a record in it.
func (w *world) checkNoTimeIsLost(writes *record.Writes) {
	for i := range writes.Schedules {
		after := &writes.Schedules[i]
		before := w.disk.Schedules[after.Name]
		recorded := func(due time.Time) bool {
			isDue := func(f record.Firing) bool { return f.Due.Equal(due) }
			return slices.ContainsFunc(after.Firings, isDue) || (after.Waiting != nil && isDue(*after.Waiting))
		}
		switch {
		case before.Waiting != nil && !recorded(before.Waiting.Due):
			w.failf("the waiting firing of %v is lost", before.Waiting.Due)
		case !w.timekeeper.retimed && !before.Next.Equal(after.Next) && !recorded(before.Next):
			w.failf("the firing of %v is lost", before.Next)
		}
		for _, firing := range after.Firings {
			if firing.FirstJob > w.disk.Meta.LastJobID {
				w.checkNewFiring(&firing, writes)
			} else if firing.Skipped != "" {
				w.seen["firing skipped"]++
			}
		}
		if after.Waiting != nil {
			w.seen["firing waits under "+string(w.planOf(after.Name, writes).When.Overlap)]++
		}
	}
}

func (w *world) planOf(name string, writes *record.Writes) *record.Plan {
	if len(writes.Plans) > 0 {
		return writes.Plans[0]
	}
	return w.disk.Plans[name]
}

func (w *world) checkNewFiring(firing *record.Firing, writes *record.Writes) {
	k := &w.timekeeper
	for id := firing.FirstJob; id <= firing.LastJob; id++ {
		if !slices.ContainsFunc(writes.Jobs, func(j record.Job) bool { return j.ID == id && j.Inputs.ScheduledTime.Equal(firing.Due) }) {
			w.failf("the firing of %v is stored without its job %d", firing.Due, id)
		}
	}
	if firing.Triggered {
		w.seen["firing triggered"]++
		return
	}
	if firing.Due.Before(k.lifeBegan) {
		w.seen["missed firing run"]++
		k.caughtUp++
	}
	switch {
	case !firing.Due.After(k.lastFired):
		w.failf("%v fires after %v has", firing.Due, k.lastFired)
	case firing.Due.After(w.latestTime()):
		w.failf("%v fires early", firing.Due)
	case k.caughtUp > 1:
		w.failf("%v is the second firing for one downtime", firing.Due)
	case k.setBack > 0:
		w.seen["firing after the clock was set back"]++
	}
	k.lastFired = firing.Due
}

// checkFirings holds the schedule's record against its jobs, after a commit.
func (w *world) checkFirings() {
	s, stored := w.disk.Schedules[w.timekeeper.name]
	if !stored {
		return
	}
	unfinished := map[record.JobID]int{} // by the firing's first job
	for id := range w.disk.Meta.LastJobID {
		if j := w.disk.Jobs[id+1]; j.Inputs != nil && j.Inputs.Schedule != "" && j.Ended.IsZero() {
			i := slices.IndexFunc(s.Firings, func(f record.Firing) bool { return f.FirstJob <= j.ID && j.ID <= f.LastJob })
			if i < 0 {
				w.failf("job %d is stored without its firing", j.ID)
			}
			unfinished[s.Firings[i].FirstJob]++
		}
	}
	if len(unfinished) > 1 {
		w.failf("the firings that begin with the jobs %v overlap", slices.Sorted(maps.Keys(unfinished)))
	}
	for _, firing := range s.Firings {
		if firing.Unfinished != unfinished[firing.FirstJob] {
			w.failf("the firing %+v has %d unfinished jobs", firing, unfinished[firing.FirstJob])
		}
	}
}

// checkPunctual runs when all that the core knows is on disk.
func (p *process) checkPunctual() {
	p.timekeeper.retimed = false
	if next := p.disk.Schedules[p.timekeeper.name].Next; !next.IsZero() && next.Before(p.clock()) && !p.stopping {
		p.failf("the firing of %v is overdue", next)
	}
}

// parentOf returns the job that a name means to another, or nil if that has been deleted.
func (w *world) parentOf(child record.JobID, name string) *record.Job {
	own := w.disk.Jobs[child]
	if own.Inputs == nil || own.Inputs.Schedule == "" {
		return w.storedJob(own.Owner, name)
	}
	place := func(name string) record.JobID {
		return record.JobID(slices.IndexFunc(w.timekeeper.jobs, func(j core.NewJob) bool { return j.Spec.Name == name }))
	}
	if parent, stored := w.disk.Jobs[child-place(own.Name)+place(name)]; stored {
		return &parent
	}
	return nil
}

package core

import (
	"maps"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/core/tally"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// jobState is a job in memory. What only a batch job or only a service has is in its kind.
type jobState struct {
	core  *Core
	id    record.JobID
	name  string
	owner *user
	kind  kind

	// versions are those in use. lastVersion is the highest number ever given.
	versions    []*version
	current     *version
	lastVersion int

	// open has the tasks that have a record but no result, by index. Those from
	// nextIndex on have no record yet, so they cost nothing.
	open      map[int]*task
	nextIndex int
	tally     tally.Tasks
	failures  tally.Failures
	placement placement.Job
	// spent counts the attempts that have left the cluster, and displaced those that were killed for other work.
	spent     record.Spent
	displaced int

	// waitsFor are the parents that have yet to let it run, and servicesUsed those that are services.
	waitsFor     []record.Parent
	servicesUsed []string
	inputs       *record.Inputs

	// halted is set once it launches no more.
	halted      record.Halt
	haltMessage string
	// haltedByFailure is set if the halt goes back to the failure of another job.
	haltedByFailure bool

	submitted, started, endedAt time.Time
	idle                        idleTime
	// readyAt is when its tasks could first be launched, and lastStart when an attempt last started.
	readyAt, lastStart time.Time
	// startedVersion is the latest version of which an attempt has started.
	startedVersion int
	pause          *launchPause
	// lastRetryCause and lastSavingError explain a wait.
	lastRetryCause, lastSavingError string

	partOfTotals       tally.Part
	unsettled, unsaved bool
}

// addJob adds a job that has no version yet. It is a service if the spec says so.
func (c *Core) addJob(id record.JobID, owner string, spec *job.Spec) *jobState {
	j := &jobState{core: c, id: id, name: spec.Name, owner: c.user(owner), open: map[int]*task{}}
	j.placement = placement.Job{ID: id, Name: j.ownedName().full(), Owner: j.owner.placement, WaitingSince: c.clock.Now()}
	if spec.Service != nil {
		j.kind = newService(j, spec)
	} else {
		j.kind = newBatch(j, spec)
	}
	c.jobs.add(j)
	j.markChanged()
	return j
}

func (j *jobState) spec() *job.Spec { return &j.current.Spec }
func (j *jobState) ended() bool     { return !j.endedAt.IsZero() }

// openTasks returns the open tasks by index, so that effects come in a repeatable order.
func (j *jobState) openTasks() []*task {
	return slices.SortedFunc(maps.Values(j.open), func(a, b *task) int { return a.index - b.index })
}

func (j *jobState) state() status.State {
	switch {
	case !j.ended() && j.started.IsZero():
		return status.Pending
	case !j.ended():
		return status.Running
	case j.kind.succeeded():
		return status.Succeeded
	case j.halted == record.HaltSkipped:
		return status.Skipped
	case j.halted == record.HaltParent && j.tally.In(status.Failed) > 0:
		return status.Failed
	case j.halted == record.HaltCancelled || j.halted == record.HaltParent || (j.halted == "" && j.tally.In(status.Failed) == 0):
		return status.Cancelled
	}
	return status.Failed
}

func (j *jobState) mayLaunch() bool { return j.halted == "" && !j.core.stopping }

func (j *jobState) atMaxRunning() bool {
	return j.spec().MaxRunning > 0 && j.placement.Running() >= j.spec().MaxRunning
}

// markChanged has the job settled at the end of this step.
func (j *jobState) markChanged() {
	if !j.unsettled {
		j.unsettled = true
		j.core.unsettled = append(j.core.unsettled, j)
	}
}

// settle brings all that depends on the job up to date with it.
func (j *jobState) settle() {
	c := j.core
	j.unsettled = false
	if c.jobs.byID[j.id] != j {
		return // an alarm has outlived it
	}
	if !j.ended() {
		j.wakeServicesUsed()
		j.checkParents()
		j.kind.settle()
		if len(j.open) == 0 && !j.kind.hasWorkers() && (j.halted != "" || j.kind.isComplete()) {
			j.end()
		}
	}
	if j.readyAt.IsZero() && j.mayLaunch() && j.current.parentsAllow() {
		j.readyAt = c.clock.Now()
	}
	c.placer.Update(&j.placement)
	j.shelveUnusedVersions()
	c.jobs.totals.Replace(&j.partOfTotals, tally.Part{State: j.state(), Tasks: j.kind.counts()})
}

func (j *jobState) end() {
	j.endedAt = j.core.clock.Now()
	j.endPause()
	j.save()
	j.markChildrenChanged()
	j.core.addEvent(j.endEvent())
	j.core.onceStored().JobsChanged = true
	j.core.schedules.JobEnded(j.scheduleFullName(), j.ownedName().full(), record.EndedJob{ID: j.id, Name: j.name, State: j.state()})
}

// halt stops the job from launching, and cancels the tasks that wait.
func (j *jobState) halt(why record.Halt, message string) {
	if j.ended() || j.killsItsTasks() || j.halted == why {
		return
	}
	j.halted, j.haltMessage, j.haltedByFailure = why, message, why == record.HaltParent && j.anyParentFailed()
	j.save()
	j.clearReadyTasks()
	for _, t := range j.openTasks() {
		switch a := t.current; {
		case a == nil:
			t.end(status.Cancelled)
		case a.State().OnCluster() && j.killsItsTasks():
			a.kill(attempt.Cancelled)
		case !a.State().OnCluster() && a.State() != attempt.Saving && why == record.HaltCancelled:
			a.cancelSaving("")
		}
	}
	if j.killsItsTasks() {
		j.kind.stopWorkers(attempt.Cancelled)
	}
}

// killsItsTasks is false for a job that was halted only because it cannot launch: what already runs may finish.
func (j *jobState) killsItsTasks() bool { return j.halted != "" && j.halted != record.HaltHopeless }

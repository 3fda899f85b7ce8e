package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

// jobState is a job in memory: its record, and what follows from its open tasks.
type jobState struct {
	jobProgress
	queues  []*queue // one per version that is in use, oldest first
	current *queue
	open    map[int]*task

	live       int // attempts on the cluster
	inUse      offers.Resources
	share      float64
	uniqueKeys map[string]int

	// readyAt is when its tasks could first be launched, and waitingSince when it last got anywhere.
	readyAt, waitingSince time.Time
	// lastStart and lastStarter are when and where an attempt last started.
	lastStart   time.Time
	lastStarter *agent
	// trouble is the latest cause of a retry, and savingError that of a failed download.
	trouble, savingError string

	// healthy is how many instances took requests when it was last settled.
	healthy int
	// serving is whether that was as its children need it: all instances healthy.
	serving bool
	claims  []*claim
	alarm   alarm

	// counted and countedAs are its part in the core's totals.
	counted   status.Counts
	countedAs status.State

	touched, unsaved bool
}

func (j *jobState) spec() *job.Spec { return &j.current.Spec }
func (j *jobState) isService() bool { return j.spec().Service != nil }
func (j *jobState) ended() bool     { return !j.Ended.IsZero() }
func (j *jobState) wake(c *Core)    { c.touch(j) }

// openTasks returns the open tasks by index, so that effects come in a repeatable order.
func (j *jobState) openTasks() []*task {
	return slices.SortedFunc(maps.Values(j.open), byJobAndIndex)
}

func (j *jobState) state() status.State {
	switch {
	case !j.ended() && j.Started.IsZero():
		return status.Pending
	case !j.ended():
		return status.Running
	case !j.isService() && j.Tally.Succeeded == j.Total && (j.Total > 0 || j.Halt == ""):
		return status.Succeeded
	case j.Halt == haltCancelled || j.Halt == haltParent || (j.Halt == "" && j.Tally.Failed == 0):
		return status.Cancelled
	}
	return status.Failed
}

func (c *Core) addJob(record jobProgress) *jobState {
	j := &jobState{jobProgress: record, open: map[int]*task{}, waitingSince: c.now}
	j.alarm.owner = j
	c.jobs[j.ID] = j
	c.jobsByAge = append(c.jobsByAge, j)
	c.jobsByName[j.Name] = append(c.jobsByName[j.Name], j)
	c.touch(j)
	return j
}

// jobsBefore counts the jobs that are older than the one with the id.
func (c *Core) jobsBefore(id JobID) int {
	count, _ := slices.BinarySearchFunc(c.jobsByAge, id, func(j *jobState, id JobID) int { return cmp.Compare(j.ID, id) })
	return count
}

// latest returns the job that a name means.
func (c *Core) latest(name string) *jobState {
	if named := c.jobsByName[name]; len(named) > 0 {
		return named[len(named)-1]
	}
	return nil
}

// settleJob brings all that depends on a job up to date with it.
func (c *Core) settleJob(j *jobState) {
	if !j.ended() {
		c.checkParents(j)
		if j.isService() {
			c.settleService(j)
		}
		if len(j.open) == 0 && (j.Halt != "" || (!j.isService() && j.Next == j.Total && len(j.WaitsFor) == 0)) {
			c.endJob(j)
		}
	}
	c.requeueJob(j)
	c.dropUnusedVersions(j)
	c.recount(j, j.counts(), j.state())
}

func (c *Core) endJob(j *jobState) {
	j.Ended = c.now
	c.saveJob(j)
	c.setAlarm(&j.alarm, time.Time{})
	if j.isService() {
		c.services = without(c.services, j)
	}
	c.touchDependents(j)
	c.onceStored().JobsChanged = true
}

// halt stops a job from launching, and cancels the tasks that wait.
func (c *Core) halt(j *jobState, why Halt, message string) {
	if j.ended() || (j.Halt != "" && j.Halt != haltHopeless) || j.Halt == why {
		return
	}
	j.Halt, j.Message = why, message
	c.saveJob(j)
	for _, q := range j.queues {
		q.ready = nil
	}
	for _, t := range j.openTasks() {
		switch {
		case t.phase == waiting:
			c.endTask(t, status.Cancelled)
		case t.live() && why != haltHopeless:
			c.kill(t, killCancelled)
		case t.phase == saving && why == haltCancelled && !t.savingInFlight:
			c.endAttempt(t, verdict{outcome: status.OutcomeKilled, cause: "cancelled before its outputs were saved"})
		}
	}
}

func without[T comparable](list []T, element T) []T {
	if i := slices.Index(list, element); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}

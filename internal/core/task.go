package core

import (
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// maxRetryDoublings caps the back-off at 64 times the first delay.
const maxRetryDoublings = 6

// task is an open task: one that has a record but no result yet. It has a
// current attempt, is ready for one, waits at a gate, or backs off until its alarm.
type task struct {
	job     *jobState
	version *version
	index   int
	// result and message are set when it ends, for the last record of it.
	result  status.State
	message string
	// memMiB is set once it has outgrown the spec's memory.
	memMiB float64
	// ranBecause is set once the cache has been asked in vain.
	ranBecause string

	current *liveAttempt
	past    []record.Attempt
	// failures are its own fault, and losses the cluster's.
	launches, failures, losses int
	// instance is set for a task of a service.
	instance *instance
	// worker is set if this is no task of the job, but one of its workers.
	worker *worker

	// alarm ends a back-off, or wakes the current attempt. A task that simply runs has none set.
	alarm      clock.Alarm
	readySince clock.Moment
	gate       gate
	// ready is set while it is in a waitList.
	ready, cached, unsaved bool
}

func (v *version) addTask(index int) *task {
	t := &task{job: v.job, version: v, index: index}
	t.alarm.Owner = t
	v.job.open[index] = t
	v.openTasks++
	v.job.kind.taskOpened(t)
	return t
}

// openNextTask opens the first task that has no record yet.
func (v *version) openNextTask() *task {
	t := v.addTask(v.job.nextIndex)
	v.job.nextIndex++
	t.save()
	return t
}

func (t *task) state() status.State {
	if t.current == nil || !t.current.countsAsRunning() {
		return status.Pending
	}
	return status.Running
}

// onCluster reports whether it has an attempt that may be taking room on an agent.
func (t *task) onCluster() bool { return t.current != nil && t.current.State().OnCluster() }

// lastAttempt returns the latest attempt that has ended. There must be one.
func (t *task) lastAttempt() *record.Attempt { return &t.past[len(t.past)-1] }

// forgetOldDrops bounds the history of a task, whose excused attempts have no cap.
func (t *task) forgetOldDrops() {
	dropped := func(a record.Attempt) bool { return a.Outcome == status.OutcomeDropped || a.DisplacedBy != "" }
	if i := slices.IndexFunc(t.past, dropped); i >= 0 && len(t.past) > 2*MaxLosses+t.failures && i < len(t.past)-1 {
		t.past = slices.Delete(t.past, i, i+1)
	}
}

// Wake is called when the task's alarm rings.
func (t *task) Wake() {
	switch {
	case t.current == nil:
		t.makeReady()
	case t.onCluster():
		t.current.sendDueCalls()
	default:
		t.current.resumeSaving()
	}
}

// makeReady has the task wait for an offer.
func (t *task) makeReady() {
	j, c := t.job, t.job.core
	t.stopWaiting()
	t.switchVersion(j.kind.versionToRun(t))
	j.markChanged()
	if len(t.past) > 0 && t.lastAttempt().GraceEnds.After(c.clock.Now()) { // that attempt may still be running
		j.lastRetryCause = t.lastAttempt().Cause
		c.clock.Set(&t.alarm, t.lastAttempt().GraceEnds)
		return
	}
	t.readySince, t.ready = clock.MomentOf(c.clock.Now()), true
	t.list().ready = append(t.list().ready, t)
}

// switchVersion has a task that is in no list run by another spec, about which nothing has been learnt yet.
func (t *task) switchVersion(next *version) {
	if next != t.version {
		t.version.openTasks--
		t.version, t.memMiB, t.ranBecause = next, 0, ""
		t.version.openTasks++
		t.save()
	}
}

// stopWaiting takes the task out of its back-off, or off the list of ready tasks.
func (t *task) stopWaiting() {
	t.job.core.clock.Clear(&t.alarm)
	if t.ready {
		t.list().ready, t.ready = without(t.list().ready, t), false
	}
}

// runAgain makes the task ready after a delay, unless its job has been halted.
func (t *task) runAgain(delay time.Duration, cause string) {
	c := t.job.core
	t.job.lastRetryCause = cause
	switch {
	case t.job.halted != "":
		t.end(status.Cancelled)
	case delay == 0:
		t.makeReady()
	default:
		c.clock.Set(&t.alarm, c.clock.In(delay))
	}
}

// delayAfterFailure is the back-off after the task's latest failure of its own.
func (t *task) delayAfterFailure() time.Duration { return t.job.core.retryDelay(t.failures) }

// delayAfterLoss replaces a first loss by chance at once, and slows down if they go on.
func (t *task) delayAfterLoss(ending attempt.Ending) time.Duration {
	if t.losses == 1 && !ending.Way.IsLaunchFault() {
		return 0
	}
	return t.job.core.retryDelay(t.losses) / 2
}

func (c *Core) retryDelay(count int) time.Duration {
	return clock.BackOff(c.config.RetryDelay, count-1, c.config.RetryDelay<<maxRetryDoublings)
}

// end records the task's one result. It leaves memory with the next commit.
func (t *task) end(result status.State) {
	t.stopWaiting()
	t.result = result
	t.job.tally.Add(t.index, result, +1)
	t.version.openTasks--
	delete(t.job.open, t.index)
	t.save()
	t.job.kind.taskEnded(t)
}

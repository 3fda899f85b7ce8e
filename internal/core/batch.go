package core

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/core/tally"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// batch is the kind of job that runs each of its tasks until it has a result.
type batch struct {
	*jobState
	runTimes tally.RunTimes
	workers  workerPool
	// unsuccessful has the tasks that have failed or were cancelled.
	unsuccessful indexSet
	// onlyOpenTasks is set when single tasks were retried, and those without a record stay cancelled.
	onlyOpenTasks bool
	// outdated says which results it keeps from before a retry, although their inputs have changed.
	outdated string

	// totalUnknown is set until the job that its tasks follow from says how many there are.
	totalUnknown bool
	// listing is set while the event loop lists that job's outputs. It tells this request from an earlier one.
	listing *record.Inputs
	// patternsMatch is set once the driver has found outputs for each pattern among its files.
	patternsMatch bool

	// atCacheGate counts the tasks that wait for the cache. Those in toLookUp have not been asked about yet.
	atCacheGate int
	toLookUp    []int
	misses      tally.Misses
	alarm       clock.Alarm
}

func newBatch(j *jobState, spec *job.Spec) *batch {
	j.tally.Total = spec.Tasks()
	b := &batch{jobState: j, totalUnknown: spec.EachTask != "" || spec.EachOutput != nil}
	b.alarm.Owner, b.workers.jobState = b, j
	return b
}

// attemptEnded gives the task its result with t.end, which the next commit stores, or
// has it wait for another offer with t.runAgain. It goes by whose fault the end was:
// only the task's own failures use up its retries.
func (b *batch) attemptEnded(t *task, _ *placement.Seat, ending attempt.Ending) {
	spec, outcome := b.spec(), ending.Way.Outcome()
	mendedSince := t.version != b.current // the user has changed the spec since this launch
	if last := t.lastAttempt(); !last.Started.IsZero() && !ending.SecondHand && (outcome == status.OutcomeSucceeded || outcome == status.OutcomeFailed) {
		b.workers.noteRun(last.Ended.Sub(last.Started))
	}
	// When a lost attempt really ended is not known.
	if last := t.lastAttempt(); !last.Started.IsZero() && (outcome == status.OutcomeFailed || outcome == status.OutcomeKilled) {
		b.runTimes.AddOther(last.Ended.Sub(last.Started))
	}
	switch {
	case outcome == status.OutcomeSucceeded:
		b.runTimes.Add(t.lastAttempt().Ended.Sub(t.lastAttempt().Started))
		t.end(status.Succeeded)
	case outcome == status.OutcomeFailed:
		b.attemptFailed(t, ending)
	case b.halted != "" && outcome != status.OutcomeInvalid: // the job launches no more
		t.end(status.Cancelled)
	case outcome == status.OutcomeInvalid && mendedSince:
		t.runAgain(0, ending.Cause)
	case outcome == status.OutcomeInvalid || (!mendedSince && t.isHopeless(ending)):
		b.failTask(t, ending.Cause)
		b.halt(record.HaltHopeless, "its tasks"+cannotBeLaunched+ending.Cause)
	case outcome != status.OutcomeDropped && spec.OnLost == job.OnLostFail:
		b.failTask(t, "lost, and on_lost is fail: "+ending.Cause)
	case outcome == status.OutcomeKilled || ending.Excused || t.waitOutFault(ending):
		t.forgetOldDrops()
		t.runAgain(0, ending.Cause)
	default:
		b.attemptLost(t, ending)
	}
}

func (b *batch) attemptFailed(t *task, ending attempt.Ending) {
	switch {
	case b.growsMemory(t, ending):
		t.memMiB = min(2*cmp.Or(t.memMiB, b.spec().Resources.MemMiB), b.spec().Resources.MaxMemMiB)
		t.runAgain(0, ending.Cause)
	case b.retries(t, ending):
		t.failures++
		t.runAgain(t.delayAfterFailure(), ending.Cause)
	default:
		if t.failures++; ending.Way == attempt.OutputsUnsaveable {
			t.failures = b.spec().Retries + 1
		}
		b.failTask(t, ending.Cause)
	}
}

// growsMemory reports whether a failed task runs again with more memory, which uses no retry.
func (b *batch) growsMemory(t *task, ending attempt.Ending) bool {
	resources := b.spec().Resources
	return ending.Code == attempt.CodeMemory && cmp.Or(t.memMiB, resources.MemMiB) < resources.MaxMemMiB
}

// retries reports whether a failed task uses a retry. A failure whose code is not known gets the benefit of the doubt.
func (b *batch) retries(t *task, ending attempt.Ending) bool {
	spec := b.spec()
	listed := len(spec.RetryOn) == 0 || ending.Code == "" || slices.Contains(spec.RetryOn, ending.Code)
	return listed && t.failures < spec.Retries && ending.Way != attempt.OutputsUnsaveable
}

// savesFiles is true of a success that has outputs or goes into the cache, and of a task's last failure if it has keep_failed.
func (b *batch) savesFiles(t *task, ending attempt.Ending) bool {
	spec := &t.version.Spec
	if ending.Way == attempt.Succeeded {
		return len(spec.Outputs) > 0 || spec.Cache
	}
	return ending.Way == attempt.Failed && len(spec.KeepFailed) > 0 && !b.growsMemory(t, ending) && !b.retries(t, ending)
}

// attemptLost follows an end that was the cluster's fault, which has a limit of its own.
func (b *batch) attemptLost(t *task, ending attempt.Ending) {
	if t.losses++; t.losses >= MaxLosses {
		b.failTask(t, fmt.Sprintf("lost or dropped %d times: %s", t.losses, ending.Cause))
	} else {
		t.runAgain(t.delayAfterLoss(ending), ending.Cause)
	}
}

func (b *batch) failTask(t *task, cause string) {
	b.failures.Add(t.index, cause)
	t.message = cause
	t.end(status.Failed)
	if limit := b.spec().MaxFailures; limit > 0 && b.tally.In(status.Failed) >= limit {
		b.halt(record.HaltFailures, fmt.Sprintf("it reached max_failures (%d)", limit))
	}
}

// settle runs in each step in which the job has changed.
func (b *batch) settle() {
	if b.mayLaunch() {
		b.prepareTasks()
	}
	b.workers.settle()
}

// prepareTasks is for jobs whose tasks follow from another job, or may be in the cache.
func (b *batch) prepareTasks() {
	if b.totalUnknown {
		b.findTotal()
	}
	switch {
	case len(b.waitsFor) > 0 || b.totalUnknown:
	case b.mustCheckPatterns():
		b.listOutputs()
	case b.opensAhead():
		b.openAhead()
		b.askCache()
	}
	b.haltBehindTaskParent()
}

func (b *batch) hasUnopenedTasks(v *version) bool {
	return v == b.current && b.nextIndex < b.tally.Total && !b.opensAhead() && !b.onlyOpenTasks && !b.mustCheckPatterns()
}

func (b *batch) isComplete() bool {
	if parent := b.taskParent(); parent != nil && !parent.letsChildrenRun() {
		return false // it goes on with the parent, or is halted behind it
	}
	return (b.nextIndex == b.tally.Total || b.onlyOpenTasks) && len(b.waitsFor) == 0 && !b.totalUnknown
}

func (b *batch) succeeded() bool {
	return b.tally.In(status.Succeeded) == b.tally.Total && (b.tally.Total > 0 || b.halted == "")
}

func (b *batch) letsChildrenRun() bool                    { return b.ended() && b.succeeded() }
func (b *batch) parentFailed(how record.Halt, why string) { b.halt(how, why) }

// versionToRun is the latest, so that a retry runs by a spec that has been mended.
func (b *batch) versionToRun(*task) *version { return b.current }

// checkResubmission allows only the very same job, which then changes nothing.
func (b *batch) checkResubmission(submitted NewJob, _ map[string]*NewJob) error {
	if submitted.Digest != b.current.Digest {
		return errNameTaken(b.jobState)
	}
	return nil
}

func (b *batch) resubmit(NewJob) bool                        { return false }
func (b *batch) fallback() *version                          { return nil }
func (b *batch) shelve(v *record.Version)                    { b.dropVersion(v) }
func (b *batch) allowsPlainTasks() bool                      { return b.workers.allowsPlainTasks() }
func (b *batch) hasWorkers() bool                            { return len(b.workers.byAge) > 0 }
func (b *batch) stopWorkers(why attempt.StopReason)          { b.workers.stop(why) }
func (b *batch) taskOpened(*task)                            {}
func (b *batch) aversion(*task, *placement.Agent) int        { return 0 }
func (b *batch) attemptChanged(*liveAttempt, *attempt.Event) {}

func (b *batch) unopened() tally.Unopened {
	unopened := tally.Unopened{From: b.nextIndex, State: status.Pending}
	if b.halted == record.HaltSkipped {
		unopened.State = status.Skipped
	} else if b.halted != "" || b.onlyOpenTasks {
		unopened.State = status.Cancelled
	}
	return unopened
}

func (b *batch) counts() status.Counts { return b.tally.Counts(b.unopened()) }

func (b *batch) describe(described *status.Job) {
	described.RunTime, described.RanBecause = b.runTimes.Describe(), b.misses.Describe()
	described.Outdated, described.BehindParent, described.TotalUnknown = b.outdated, b.behindTaskParent(), b.totalUnknown
	b.workers.describe(described)
	if described.Tasks.Failed+described.Tasks.Cancelled == 0 {
		return
	}
	if err := b.checkRetry(b.successorsOfFailedParents(), b.spec()); err != nil {
		described.NoRetry = err.Error()
	}
}

func (b *batch) storeJob(stored *record.Job) {
	stored.TotalUnknown, stored.OnlyOpenTasks, stored.Outdated = b.totalUnknown, b.onlyOpenTasks, b.outdated
	b.runTimes.Store(stored)
	b.misses.Store(stored)
	b.workers.store(stored)
}

func (b *batch) restoreJob(stored *record.Job) {
	b.totalUnknown, b.onlyOpenTasks, b.outdated = stored.TotalUnknown, stored.OnlyOpenTasks, stored.Outdated
	b.runTimes, b.misses = tally.RestoreRunTimes(stored), tally.RestoreMisses(stored)
	b.workers.restore(stored)
}

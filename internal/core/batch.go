package core

import (
	"fmt"
	"math"

	"example.com/mesos-scheduler/internal/core/attempt"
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
}

func newBatch(j *jobState, spec *job.Spec) *batch {
	j.tally.Total = spec.Tasks()
	return &batch{jobState: j}
}

// attemptEnded goes by whose fault the end was. Only the task's own failures use up its retries.
func (b *batch) attemptEnded(t *task, _ *placement.Seat, ending attempt.Ending) {
	spec, outcome := b.spec(), ending.Way.Outcome()
	mendedSince := t.version != b.current
	switch {
	case outcome == status.OutcomeSucceeded:
		b.runTimes.Add(t.lastAttempt().Ended.Sub(t.lastAttempt().Started))
		t.end(status.Succeeded)
	case outcome == status.OutcomeFailed:
		b.attemptFailed(t, ending)
	case b.halted != "" && outcome != status.OutcomeInvalid:
		t.end(status.Cancelled)
	case outcome == status.OutcomeInvalid && mendedSince:
		t.runAgain(0, ending.Cause)
	case outcome == status.OutcomeInvalid || (!mendedSince && t.isHopeless(ending)):
		b.failTask(t, ending.Cause)
		b.halt(record.HaltHopeless, "its tasks cannot be launched: "+ending.Cause)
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
	retries := b.spec().Retries
	if t.failures++; ending.Way == attempt.OutputsUnsaveable {
		t.failures = retries + 1 // running it again would not help
	}
	if t.failures > retries {
		b.failTask(t, ending.Cause)
	} else {
		t.runAgain(t.delayAfterFailure(), ending.Cause)
	}
}

func (b *batch) attemptLost(t *task, ending attempt.Ending) {
	if t.losses++; t.losses >= MaxLosses {
		b.failTask(t, fmt.Sprintf("lost or dropped %d times: %s", t.losses, ending.Cause))
	} else {
		t.runAgain(t.delayAfterLoss(ending), ending.Cause)
	}
}

func (b *batch) failTask(t *task, cause string) {
	b.failures.Add(t.index, cause)
	t.end(status.Failed)
	if limit := b.spec().MaxFailures; limit > 0 && b.tally.In(status.Failed) >= limit {
		b.halt(record.HaltFailures, fmt.Sprintf("it reached max_failures (%d)", limit))
	}
}

func (b *batch) hasUnopenedTasks(v *version) bool {
	return v == b.current && b.nextIndex < b.tally.Total
}

func (b *batch) isComplete() bool { return b.nextIndex == b.tally.Total && len(b.waitsFor) == 0 }

func (b *batch) succeeded() bool {
	return b.tally.In(status.Succeeded) == b.tally.Total && (b.tally.Total > 0 || b.halted == "")
}

func (b *batch) letsChildrenRun() bool   { return b.ended() && b.succeeded() }
func (b *batch) parentFailed(why string) { b.halt(record.HaltParent, why) }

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
func (b *batch) settle()                                     {}
func (b *batch) fallback() *version                          { return nil }
func (b *batch) taskOpened(*task)                            {}
func (b *batch) aversion(*task, *placement.Agent) int        { return 0 }
func (b *batch) attemptChanged(*liveAttempt, *attempt.Event) {}

func (b *batch) counts() status.Counts { return b.tally.Counts(b.firstCancelledUnopened()) }
func (b *batch) describe(described *status.Job) {
	described.RunTime = b.runTimes.Describe()
	if described.Tasks.Failed+described.Tasks.Cancelled > 0 {
		described.NoRetry = b.whyNoRetry()
	}
}

func (b *batch) storeJob(stored *record.Job)   { b.runTimes.Store(stored) }
func (b *batch) restoreJob(stored *record.Job) { b.runTimes = tally.RestoreRunTimes(stored) }

// firstCancelledUnopened is the index from which a halt has cancelled tasks that never had a record.
func (j *jobState) firstCancelledUnopened() int {
	if j.halted != "" {
		return j.nextIndex
	}
	return math.MaxInt
}

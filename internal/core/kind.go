package core

import (
	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/core/tally"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// kind is all in which a batch job (batch.go) and a service (service.go) differ.
type kind interface {
	// resubmit takes a spec under the name of the unfinished job, which
	// checkResubmission has allowed. It reports whether the job's spec changed.
	checkResubmission(NewJob, map[string]*NewJob) error
	resubmit(NewJob) bool

	// settle is the kind's turn whenever the job has changed.
	settle()
	// hasUnopenedTasks reports whether tasks that have no record yet wait to run by a version.
	hasUnopenedTasks(*version) bool
	// isComplete reports whether the job is over once its open tasks are.
	isComplete() bool
	// allowsPlainTasks is false if its tasks run only in workers.
	allowsPlainTasks() bool
	// hasWorkers keeps the job from ending, and stopWorkers kills the tasks in them.
	hasWorkers() bool
	stopWorkers(attempt.StopReason)
	// succeeded reports whether a job that has ended did all its work.
	succeeded() bool

	// letsChildrenRun reports whether the jobs that run after this one may start.
	letsChildrenRun() bool
	// parentFailed is told why a job that this one waits for will never let it run.
	parentFailed(how record.Halt, why string)
	// fallback is the version that keeps running whatever becomes of the latest, or nil.
	fallback() *version
	// shelve keeps or drops a version that has gone out of use.
	shelve(*record.Version)

	// taskOpened completes a task that has just come into memory.
	taskOpened(*task)
	// admit has an open task that has no attempt wait for one, and taskEnded follows its result.
	admit(*task)
	taskEnded(*task)
	// versionToRun chooses the spec for a task's next attempt.
	versionToRun(*task) *version
	// aversion says how much a task would rather not run on an agent, apart from its own past there.
	aversion(*task, *placement.Agent) int
	attemptOwner

	// sourceReason explains a wait that only this kind has, or returns "".
	sourceReason() string
	unopened() tally.Unopened
	counts() status.Counts
	describe(*status.Job)
	storeJob(*record.Job)
	restoreJob(*record.Job)
}

// attemptOwner decides what follows from an attempt's changes. It is the job's kind, or for a worker's own attempt the worker.
type attemptOwner interface {
	// attemptChanged follows each report that leaves an attempt on the cluster.
	attemptChanged(*liveAttempt, *attempt.Event)
	// savesFiles reports whether files must be brought home before an attempt that has exited ends.
	savesFiles(*task, attempt.Ending) bool
	// attemptEnded decides what becomes of the task, whose last attempt is now in its past.
	attemptEnded(*task, *placement.Seat, attempt.Ending)
}

func (t *task) owner() attemptOwner {
	if t.worker != nil {
		return t.worker
	}
	return t.job.kind
}

package core

import (
	"time"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/record"
)

// A worker is a Mesos task that runs tasks of one job, one after another. It has
// an id like an attempt's. This file is what the core and a worker say to each
// other, through the driver.

// WorkerOverhead is the memory, in MiB, that a worker takes beyond its tasks' own.
const WorkerOverhead = 32

// WorkerConnected says that a worker has dialled in. The step fails for a worker
// that the core does not know, which must then exit.
type WorkerConnected struct {
	Worker record.AttemptID
	// Connection is above zero, and higher than that of any earlier connection.
	Connection int
	// Holds is all that it has queued, running, or ended and not yet forgotten.
	// What is missing counts as returned, so its older connections must be closed.
	Holds []record.AttemptID
}

// WorkerDisconnected says that a connection has ended. It comes after that connection's reports.
type WorkerDisconnected struct {
	Worker     record.AttemptID
	Connection int
}

// WorkerReported is news from a worker. Starts and results may be repeated.
type WorkerReported struct {
	Worker     record.AttemptID
	Connection int
	Started    []WorkerStart
	Ended      []WorkerResult
	// Returned have not started, and never will in this worker.
	Returned []record.AttemptID
	// Leaving is set if it starts no more tasks. Mesos must then end it, with what its last task has left running.
	Leaving bool
	// SavingError, if set, says why a result is held back. The driver keeps trying.
	SavingError string
}

// WorkerStart says when an attempt started, by the agent's clock.
type WorkerStart struct {
	Attempt record.AttemptID
	At      time.Time
}

// WorkerResult is the end of an attempt whose files are on disk here.
type WorkerResult struct {
	Attempt        record.AttemptID
	Started, Ended time.Time
	// Ending has the way Succeeded, Failed, Killed or FailedToLaunch.
	Ending                 attempt.Ending
	CPUSeconds, PeakMemMiB float64
	// Manifest has the outputs of a success, or the keep_failed files of a failure, and the logs. It may be nil.
	Manifest  *record.Manifest
	Unmatched []string
}

// Order is for a worker to carry out, field by field. Orders must be sent in
// their order, and be dropped if their connection has ended.
type Order struct {
	Worker     record.AttemptID
	Connection int
	// Forget are results that are stored.
	Forget []record.AttemptID
	Assign []Launch
	// Return asks for attempts back, unless they have started. Kill does the same, and ends those that have.
	Return, Kill []record.AttemptID
	Exit         bool
}

package attempt

import "example.com/mesos-scheduler/status"

// Ending is how an attempt ended. Whose fault it was decides what becomes of its task.
type Ending struct {
	Way Way
	// Cause reads the same for attempts that ended alike. Message is the cluster's own words.
	Cause, Message string
	// Code names a failure as retry_on does: an exit status, or one of the words below. It is empty if that is not known.
	Code string
	// SecondHand is set if the master repeated the end, which leaves out the exit status.
	SecondHand bool
	// Excused marks a loss that does not count towards the task's cap.
	Excused bool
}

// The codes of failures that have no exit status.
const (
	CodeTimeout = "timeout"
	CodeMemory  = "memory"
	CodeDisk    = "disk"
	CodeSignal  = "signal"
)

// Way is one of the ways in which an attempt can end.
type Way uint8

// The ways to end.
const (
	Succeeded Way = iota + 1
	// Failed is the task's own fault.
	Failed
	// OutputsUnsaveable ran well, but running it again would not bring its outputs home either.
	OutputsUnsaveable
	// Invalid is a launch that would be refused again.
	Invalid
	// Stopped was killed because we asked.
	Stopped

	// Dropped never started, by chance. FailedToLaunch never started, by a fault of the job or the agent.
	Dropped
	FailedToLaunch

	// Gone may have started, and runs no more. LostAtLaunch is the same, by a fault of the job or the agent.
	Gone
	LostAtLaunch
	// WrittenOff may still be running somewhere, and may yet report in.
	WrittenOff

	// What a source reports in the remaining ways depends on the attempt's past,
	// so a Machine turns each into one of those above.

	ExecutorDied
	Killed
	KilledUnhealthy
	KilledUnstarted
)

// Outcome returns the way as users see it.
func (w Way) Outcome() status.Outcome {
	switch w {
	case Succeeded:
		return status.OutcomeSucceeded
	case Failed, OutputsUnsaveable:
		return status.OutcomeFailed
	case Invalid:
		return status.OutcomeInvalid
	case Stopped:
		return status.OutcomeKilled
	case Dropped, FailedToLaunch:
		return status.OutcomeDropped
	}
	return status.OutcomeLost
}

// IsLaunchFault reports whether the attempt failed to start, and not by chance.
func (w Way) IsLaunchFault() bool { return w == FailedToLaunch || w == LostAtLaunch }

// StopReason is why we kill an attempt. A later reason in this list overrides an earlier one.
type StopReason uint8

// The reasons to kill.
const (
	NotStopping StopReason = iota
	StuckInStaging
	// Silent is a worker that we have not been able to talk to for the grace period.
	Silent
	// Displaced makes room for other work.
	Displaced
	Retired
	Interrupted
	Cancelled
)

func (r StopReason) String() string {
	return [...]string{"", "stuck in staging", "out of touch with the scheduler", "displaced", "no longer needed", "interrupted", "cancelled"}[r]
}

// IsFinal reports whether the task will not run again, so that there is no replacement to hold back.
func (r StopReason) IsFinal() bool { return r == Cancelled || r == Retired }

package attempt

import "time"

// Event is news of an attempt.
type Event struct {
	Kind Kind
	// FirstHand is set if the news comes from where the attempt runs. Then At
	// may give its time by the clock there.
	FirstHand bool
	At        time.Time
	Health    Health
	// Outage tells one absence of an unreachable agent from the next.
	Outage int64
	// Ending is how the attempt ended, for the kinds that say so. Of the others only its Message may be set.
	Ending Ending
	// IfUnstarted is how it ended instead if it never ran, where the report reads the same for both.
	IfUnstarted *Ending
}

// Kind is what an event says.
type Kind uint8

// What the cluster reports.
const (
	IsStaging Kind = iota + 1
	IsStarting
	IsRunning
	IsKilling
	// BecameUnreachable is the master's own announcement, and FoundUnreachable its answer to our question.
	BecameUnreachable
	FoundUnreachable
	// LaunchRefused says that the launch's offers were no longer valid.
	LaunchRefused
	// LaunchInvalid says that the launch itself was wrong.
	LaunchInvalid
	// NotFound is the master's answer about an attempt that it does not have.
	NotFound
	// FailedSecondHand is a failure that the master repeats without its cause.
	FailedSecondHand
	// Exited is any other end. ExitedWithFiles is one after which there are files to bring home.
	Exited
	ExitedWithFiles

	// What the scheduler learns or decides by itself.

	LaunchTaken
	LaunchNotSent
	LaunchUnanswered
	OffersDeclined
	Resubscribed
	FilesSaved
	// OutputMissing turns a success into a failure, whose files are saved next.
	OutputMissing
	DownloadFailed
	DownloadDue
	DownloadOverdue
	// GivenUp ends an attempt that we will wait for no longer.
	GivenUp
)

// IsReport reports whether the cluster said it.
func (k Kind) IsReport() bool { return k <= ExitedWithFiles }

// SaysAlive reports whether it shows the attempt to be on a reachable agent.
func (k Kind) SaysAlive() bool { return k <= IsKilling }

// SaysOver reports whether the cluster says that the attempt has ended.
func (k Kind) SaysOver() bool { return k >= LaunchRefused && k.IsReport() }

// Health is the result of an attempt's latest health check.
type Health uint8

// The results. Most events carry none.
const (
	Unchecked Health = iota
	Healthy
	Unhealthy
)

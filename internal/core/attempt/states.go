// Package attempt is the life of one attempt: its states, the events that move
// it, and the table of transitions. It knows nothing of Mesos's types, so any
// source of news about an attempt can drive it.
package attempt

// State is where an attempt stands.
type State uint8

// The states. From Staging to Killing they are in the order in which an attempt passes them.
const (
	// Launching waits for the master to answer the launch.
	Launching State = iota + 1
	// Recalling follows a launch without an answer. Its offers are being
	// declined, so that the launch fails if it arrives late.
	Recalling
	// Recalled can no longer be launched. The master is asked whether it was.
	Recalled
	// Refused was launched on offers that the master did not take. A second copy
	// of a good launch is refused too, so the master is asked whether it runs.
	Refused
	// Assigned waits in the queue of a worker, which reports on it instead of Mesos.
	Assigned

	Staging
	Starting
	Running
	Killing

	// Unreachable is on an agent that the master has lost touch with.
	Unreachable
	// AwaitingCause has failed, says the master. Only the agent's own report,
	// which should follow, tells whose fault it was.
	AwaitingCause

	// Saving has left the cluster, and its outputs are being downloaded.
	Saving
	// SavingPaused waits to repeat a download that failed.
	SavingPaused
	// SavingOverdue has failed to download for the whole grace period. The master
	// is asked whether the agent is still there, which decides how it ends.
	SavingOverdue

	Ended
)

var stateNames = [...]string{"", "Launching", "Recalling", "Recalled", "Refused", "Assigned", "Staging", "Starting", "Running", "Killing",
	"Unreachable", "AwaitingCause", "Saving", "SavingPaused", "SavingOverdue", "Ended"}

func (s State) String() string { return stateNames[s] }

// OnCluster reports whether the attempt may be taking room on an agent.
func (s State) OnCluster() bool { return s < Saving }

// LaunchInFlight reports whether the launch may still be on its way. A question
// or a kill that overtook it would be answered with "gone", and the task would
// start all the same.
func (s State) LaunchInFlight() bool { return s == Launching || s == Recalling }

var (
	// unstarted are the states in which nothing shows that the launch has reached an agent.
	unstarted = []State{Launching, Recalling, Recalled, Refused, Staging}
	onCluster = append([]State{Assigned, Starting, Running, Killing, Unreachable, AwaitingCause}, unstarted...)
	anyState  = append([]State{Saving, SavingPaused, SavingOverdue}, onCluster...)
)

// transitions is all that can happen to an attempt. An event that has no row
// for the state is late or repeated, and is ignored. Of two rows, the later counts.
var transitions = []struct {
	from []State
	on   Kind
	to   State
}{
	{[]State{Launching}, LaunchTaken, Staging},
	{[]State{Launching}, LaunchNotSent, Ended},
	{[]State{Launching}, LaunchUnanswered, Recalling},
	{[]State{Recalling}, OffersDeclined, Recalled},
	// A new subscription voids all offers, but we may have missed news of the attempt.
	{[]State{Recalling, Recalled, Refused}, Resubscribed, Staging},

	{unstarted, LaunchRefused, Refused},
	{unstarted, LaunchInvalid, Ended},

	// These never move an attempt back: see Machine.Apply.
	{onCluster, IsStaging, Staging},
	{onCluster, IsStarting, Starting},
	{onCluster, IsRunning, Running},
	{onCluster, IsKilling, Killing},

	{onCluster, BecameUnreachable, Unreachable},
	{onCluster, FoundUnreachable, Unreachable},
	// The launch was refused because its agent had just gone.
	{[]State{Refused}, FoundUnreachable, Ended},

	{onCluster, FailedSecondHand, AwaitingCause},
	{onCluster, NotFound, Ended},
	{onCluster, Exited, Ended},
	{onCluster, ExitedWithFiles, Saving},

	{[]State{Saving}, FilesSaved, Ended},
	{[]State{Saving}, OutputMissing, Saving},
	{[]State{Saving}, DownloadFailed, SavingPaused},
	{[]State{SavingPaused, SavingOverdue}, DownloadDue, Saving},
	{[]State{SavingPaused, SavingOverdue}, DownloadOverdue, SavingOverdue},
	{[]State{SavingOverdue}, FoundUnreachable, Ended},
	{[]State{SavingOverdue}, NotFound, Ended},

	{anyState, GivenUp, Ended},
}

// nextState is the table of transitions by state and event. Zero means no transition.
var nextState = func() (table [Ended + 1][GivenUp + 1]State) {
	for _, row := range transitions {
		for _, from := range row.from {
			table[from][row.on] = row.to
		}
	}
	return table
}()

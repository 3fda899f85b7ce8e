package attempt

import (
	"time"

	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/status"
)

// Machine holds an attempt's state, and what it must remember between events.
type Machine struct {
	state State
	// progress is the furthest of Staging to Killing that it has reached.
	progress State
	// restored is set if an earlier process launched it, which may have seen it start.
	restored bool

	stopReason StopReason
	killSent   bool

	// since is when it became Unreachable or AwaitingCause, or its downloads began to fail.
	since  clock.Moment
	outage int64
	// ending is the end that it has come to, or the one that we suspect and are making sure of.
	ending *Ending
	// downloadError is that of the latest download.
	downloadError *string
}

// New returns the machine of an attempt that is being launched.
func New() Machine { return Machine{state: Launching, progress: Staging} }

// NewInWorker returns the machine of an attempt that is given to a worker.
func NewInWorker() Machine { return Machine{state: Assigned, progress: Staging} }

// Restore returns the machine of a stored attempt that was on the cluster.
func Restore(wasRunning bool) Machine {
	if wasRunning {
		return Machine{state: Running, progress: Running, restored: true}
	}
	return Machine{state: Staging, progress: Staging, restored: true}
}

// RestoreSaving returns the machine of a stored attempt whose files have yet to be saved.
func RestoreSaving(ending Ending) Machine { return Machine{state: Saving, ending: &ending} }

// TakeBack returns the machine of an attempt that was written off and reports in again.
func TakeBack(now time.Time) Machine {
	return Machine{state: Unreachable, progress: Staging, since: clock.MomentOf(now)}
}

// Apply moves the attempt by an event. It returns false if the event is ignored.
func (m *Machine) Apply(now time.Time, e *Event) bool {
	from, to := m.state, nextState[m.state][e.Kind]
	switch to {
	case 0:
		m.fillInMessage(e)
		return false
	case Staging, Starting, Running, Killing:
		m.progress = max(m.progress, to) // reports can come late
		to, m.since, m.ending = m.progress, 0, nil
	case Recalling:
		m.ending = &Ending{Way: Dropped, Cause: neverArrived}
	case Refused:
		m.ending = new(e.Ending)
	case Unreachable:
		if from != to || e.Outage != m.outage { // a new outage means that the agent was back in between
			m.since, m.outage, m.ending = clock.MomentOf(now), e.Outage, nil
		}
	case AwaitingCause:
		if from != to {
			m.since, m.ending = clock.MomentOf(now), new(e.Ending)
		}
	case Saving:
		if from.OnCluster() || e.Kind == OutputMissing {
			m.since, m.ending = 0, new(m.judge(e.Ending))
		}
	case SavingPaused:
		m.downloadError = new(e.Ending.Message)
		if m.since.IsZero() || e.Ending.Excused { // the grace period starts over
			m.since = clock.MomentOf(now)
		}
	case Ended:
		m.ending = new(m.conclude(e))
	}
	m.state = to
	return true
}

const neverArrived = "the launch did not reach the master"

// fillInMessage takes the exit status from the agent's own report of an end that we had second-hand.
func (m *Machine) fillInMessage(e *Event) {
	if !m.state.OnCluster() && m.ending.SecondHand && e.FirstHand && e.Ending.Way == m.ending.Way {
		m.ending.Message, m.ending.SecondHand = e.Ending.Message, false
	}
}

// conclude decides how the attempt ends on an event that ends it.
func (m *Machine) conclude(e *Event) Ending {
	isAnswer := e.Kind == NotFound || e.Kind == FoundUnreachable
	switch {
	case e.Kind == LaunchNotSent:
		return Ending{Way: Dropped, Cause: neverArrived}
	case e.Kind == FilesSaved, !m.state.OnCluster() && m.ending.Way == Failed:
		return *m.ending // a failure stays what it is, whatever becomes of its files
	case isAnswer && m.state == SavingOverdue && (e.Kind == FoundUnreachable || e.Ending.Way == WrittenOff):
		return Ending{Way: Gone, Cause: "its agent was lost before its outputs were saved", Message: *m.downloadError}
	case isAnswer && m.state == SavingOverdue:
		return Unsaveable(*m.downloadError)
	case isAnswer && m.ending != nil:
		return *m.ending // the answer bears out what we suspected
	}
	ending := m.judge(e.Ending)
	if (m.stopReason == Interrupted || m.stopReason == Displaced) && m.state.OnCluster() && ending.Way.Outcome() == status.OutcomeLost {
		ending.Excused = true
	}
	return ending
}

// Unsaveable is the end of an attempt whose sandbox is there, but whose outputs cannot be brought home.
func Unsaveable(why string) Ending {
	return Ending{Way: OutputsUnsaveable, Cause: "its outputs could not be saved", Message: why}
}

// judge reads a reported end in the light of the attempt's past.
func (m *Machine) judge(e Ending) Ending {
	switch e.Way {
	case ExecutorDied:
		if e.Way = Gone; m.NeverRan() {
			e.Way = LostAtLaunch
		}
	case Killed, KilledUnhealthy, KilledUnstarted:
		e.Way, e.Cause = m.judgeKill(e.Way, e.Cause)
	}
	return e
}

func (m *Machine) judgeKill(reported Way, cause string) (Way, string) {
	reason := m.stopReason
	if reason == Retired && !m.killSent {
		reason = NotStopping // it was still draining, so this kill is not ours
	}
	switch {
	case reason > StuckInStaging:
		return Stopped, reason.String()
	case reported == KilledUnhealthy:
		return Failed, cause
	case reason == StuckInStaging && reported == KilledUnstarted:
		return FailedToLaunch, reason.String()
	case reason == StuckInStaging:
		return LostAtLaunch, reason.String()
	}
	return Gone, "killed by someone else"
}

// Stop notes why the attempt is to be killed. It returns false if that changes nothing.
func (m *Machine) Stop(reason StopReason) bool {
	if reason <= m.stopReason {
		return false
	}
	m.stopReason = reason
	return true
}

// KillSent notes that the kill has gone out.
func (m *Machine) KillSent() { m.killSent = true }

// State returns where the attempt stands.
func (m *Machine) State() State { return m.state }

// Progress returns the furthest of Staging, Starting, Running and Killing that it has reached.
func (m *Machine) Progress() State { return m.progress }

// NeverRan reports whether we would have heard of its start, and have not.
func (m *Machine) NeverRan() bool { return m.progress == Staging && !m.restored }

// Restored reports whether an earlier process launched it.
func (m *Machine) Restored() bool { return m.restored }

// StopReason returns why it is to be killed, if it is.
func (m *Machine) StopReason() StopReason { return m.stopReason }

// Since returns when it became Unreachable or AwaitingCause, or when its downloads began to fail.
func (m *Machine) Since() time.Time { return m.since.Time() }

// Ending returns how it ended. It may be called once the attempt has left the cluster.
func (m *Machine) Ending() Ending { return *m.ending }

// Phase words the state for users, who need not know of our doubts.
func (m *Machine) Phase() string {
	switch {
	case !m.state.OnCluster():
		return "saving"
	case m.state == Assigned:
		return "queued"
	case m.state == Unreachable:
		return "unreachable"
	}
	return [...]string{"staging", "starting", "running", "killing"}[m.progress-Staging]
}

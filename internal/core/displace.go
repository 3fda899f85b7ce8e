package core

import (
	"slices"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/placement"
)

// This file is the part of the [placement.Listener] that preemption needs.

func (d *offerDesk) InStep() bool { return d.core.connection.connected && d.core.reconciler.inStep }

func (d *offerDesk) Occupants(agent *placement.Agent) (occupants []placement.Occupant) {
	for _, a := range d.core.attempts.onAgent[agent] {
		// Of an attempt in another state, it is not known whether it has room to give.
		if state := a.State(); state >= attempt.Staging && state <= attempt.Killing {
			occupants = append(occupants, placement.Occupant{Seat: &a.seat, Launched: a.launched.Time(), Ending: a.isBeingKilled()})
		}
	}
	return occupants
}

func (a *liveAttempt) isBeingKilled() bool {
	return a.StopReason() != attempt.NotStopping || a.State() == attempt.Killing
}

func (d *offerDesk) Displace(seat *placement.Seat, by *placement.Job) bool {
	neighbours := d.core.attempts.onAgent[seat.Agent]
	a := neighbours[slices.IndexFunc(neighbours, func(a *liveAttempt) bool { return &a.seat == seat })]
	if a.isBeingKilled() {
		return false
	}
	name := d.core.jobs.byID[by.ID].nameFor(a.task.job.owner.Name)
	w := a.task.worker
	if w == nil {
		a.displace(name)
		return true
	}
	for _, held := range w.held {
		held.displace(name)
	}
	if w.leave(); w.connection == 0 {
		a.kill(attempt.Displaced)
	}
	return true
}

// displace is stored before the kill goes out, so that a restart does not take that kill for a loss.
func (a *liveAttempt) displace(by string) {
	a.displacedBy = &by
	a.task.save()
	a.kill(attempt.Displaced)
}

// wasDisplaced reports whether an attempt that has left the cluster did so because it was displaced. It may have ended by itself first.
func (a *liveAttempt) wasDisplaced() bool {
	return a.StopReason() == attempt.Displaced && a.Ending().Way == attempt.Stopped
}

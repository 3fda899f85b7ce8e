package placement

import (
	"slices"

	"example.com/mesos-scheduler/offers"
)

// reservation is room on an agent that is set aside for work that waits. It is
// ours alone: Mesos knows nothing of it, and it is not stored.
//
// It keeps out all work of the same or a lower priority, except the kind of work that it is for.
type reservation struct {
	agent    *Agent
	room     room
	purpose  purpose
	demand   *Demand
	obstacle string
}

// purpose is why room is set aside.
type purpose uint8

const (
	// forRestart is the room that a long-lived task has left. Short-lived ones
	// would take it during the back-off, and might not give it up for hours.
	forRestart purpose = iota
	// forGPUs is the CPUs and memory that waiting tasks need in order to use the
	// agent's free GPUs. Other tasks can run elsewhere, but an idle GPU's time is lost.
	forGPUs
	// forLargeTask is a whole agent, until its offers add up to one task. See hold.
	forLargeTask
	// forPreemption is the room that other tasks are being killed for. It keeps out all work but that task.
	forPreemption
)

// keepsOut reports whether a demand may not use the room. returning is set if
// the demand's job has room of its own on this agent to come back to.
func (r *reservation) keepsOut(d *Demand, returning bool) bool {
	switch {
	case r.purpose == forPreemption:
		return true
	case d.standing() > r.demand.standing():
		return false
	case r.purpose == forRestart:
		return !d.job.LongLived
	case r.purpose == forGPUs:
		return d.need.Resources.GPUs == 0
	}
	return d.shapeKey != r.demand.shapeKey && (!returning || d.standing() < r.demand.standing())
}

// reservationInTheWay takes all that is set aside out of the free room. If a
// task of the demand then no longer fits, it returns the reservation to blame.
func (p *Placer) reservationInTheWay(d *Demand, a *Agent, free room, returning bool) *reservation {
	reservations := a.reservations
	if r := p.reserveForGPUs(d, a, free); r != nil {
		reservations = append(slices.Clip(reservations), r)
	}
	returning = returning || slices.ContainsFunc(a.reservations, func(r *reservation) bool { return r.purpose == forRestart && r.demand.job == d.job })
	for _, r := range reservations {
		if r.keepsOut(d, returning) {
			if free = free.minus(r.room); !d.fitsIn(free) {
				return r
			}
		}
	}
	return nil
}

// reserveForGPUs returns what the agent's free GPUs need, as far as that concerns
// a demand. It changes with every launch, so it is worked out when needed.
func (p *Placer) reserveForGPUs(d *Demand, a *Agent, free room) (r *reservation) {
	if free.GPUs == 0 || d.need.Resources.GPUs > 0 {
		return nil
	}
	for _, s := range p.gpuShapes {
		waiting := s.first()
		// No room is kept for a task that long-lived ones would keep out for ever.
		if !s.wantsOffers || waiting.standing() < d.standing() || !p.fit(waiting, a, outlook{free: free.plus(a.roomComingFree(nil))}).ok {
			continue
		}
		if r == nil {
			r = &reservation{agent: a, purpose: forGPUs, demand: waiting, obstacle: "keeping room for tasks that need GPUs"}
		}
		need := waiting.need.Resources
		r.room.Resources = r.room.Max(offers.Resources{CPUs: need.CPUs * free.GPUs / need.GPUs, Mem: need.Mem * free.GPUs / need.GPUs})
	}
	return r
}

// ReserveForRestart sets aside the room of a seat that a long-lived task has just left.
func (p *Placer) ReserveForRestart(s *Seat) {
	j := s.Demand.job
	r := &reservation{agent: s.Agent, room: s.Demand.room(), purpose: forRestart, demand: s.Demand, obstacle: "room kept for service " + j.Name}
	j.reservations, s.Agent.reservations = append(j.reservations, r), append(s.Agent.reservations, r)
	j.Owner.claims.addRestarting(r.demand, +1)
}

// KeepReservations lets go of all but the oldest count of a job's reservations for restarts.
func (p *Placer) KeepReservations(j *Job, count int) {
	for len(j.reservations) > count {
		last := j.reservations[len(j.reservations)-1]
		j.reservations, last.agent.reservations = without(j.reservations, last), without(last.agent.reservations, last)
		j.Owner.claims.addRestarting(last.demand, -1)
		p.listener.WantDeclinedOffers()
	}
}

package placement

import "time"

// This file estimates how much an agent has, which no offer says outright.

// reportLag is how long the report of a task's end may trail the offer of its room.
const reportLag = 2 * time.Second

// capacity is the agent's last offer with what our tasks held beside it, or more if it has been seen to have more.
func (a *Agent) capacity() room { return a.mostSeen.max(a.last.offered.plus(a.last.heldBeside)) }

// measureOffer notes all that the agent has on offer now.
func (a *Agent) measureOffer(offered room) {
	a.offersMade++
	a.last.leftIsTaken = false
	a.last.at, a.last.offered, a.last.heldBeside = a.placer.clock.Now(), offered, a.inUse
	a.mostSeen = a.mostSeen.max(offered)
	a.recount()
}

func (a *Agent) measureOccupied(s *Seat) {
	s.offersBefore = a.offersMade
	a.mostSeen = a.mostSeen.max(a.inUse)
	a.recount()
}

// measureVacated takes back a seat that the last offer may have had in it
// already, as its room would otherwise count twice.
func (a *Agent) measureVacated(s *Seat, wasRunning bool) {
	if s.offersBefore != a.offersMade && (!wasRunning || a.placer.clock.Since(a.last.at) < reportLag) {
		a.last.heldBeside = a.last.heldBeside.minus(s.Demand.room())
	}
	a.recount()
}

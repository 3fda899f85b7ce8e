package placement

import (
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/ranking"
	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

// These bound the work of one look, which the event loop waits for. The next look goes on.
const (
	maxPreemptorsPerLook  = 256
	maxPreemptionsPerLook = 1024
	// maxVictimSets is how many combinations of tasks are tried on an agent.
	maxVictimSets = 10_000
)

// Occupant is a task on an agent.
type Occupant struct {
	Seat     *Seat
	Launched time.Time
	// Ending is set if it is being killed already.
	Ending bool
}

// mayDisplace reports whether a task of d may take the room of a task of
// victim, if so much of what the victim's owner has is to go anyway.
func (d *Demand) mayDisplace(victim *Demand, going offers.Resources) bool {
	owner := victim.job.Owner
	switch {
	case !victim.preemptible || victim.job == d.job || d.job.restraint.displacedBy[victim.job.ID]:
		return false
	case owner == d.job.Owner && d.priority > victim.priority:
		return true
	case d.beyondQuota():
		return false
	}
	return d.grantedPriority() > victim.grantedPriority() || victim.overQuota(owner.claims.all.Minus(owner.claims.displaced).Minus(going))
}

// wantsToDisplace reports whether the demand has a waiting task for which no room is being made yet.
func (p *Placer) wantsToDisplace(d *Demand) bool {
	j := d.job
	// Where one task keeps the next from an agent, each has to be placed before the next is planned for.
	oneAtATime := d.unique || slices.ContainsFunc(d.need.HostPorts(), func(port int) bool { return port != 0 })
	return d.Waits() && d.shape.wantsOffers && !j.restraint.until.After(p.clock.Now()) &&
		len(j.preemptions) < d.tasks.Waiting() && (!oneAtATime || len(j.preemptions) == 0)
}

// preemptors returns the waiting demands that outrank some running task, in their order.
func (p *Placer) preemptors() (found []*Demand) {
	outranksAny := func(d *Demand) bool {
		for victim := range p.preemptor.preemptible {
			if d.mayDisplace(victim, offers.Resources{}) {
				return true
			}
		}
		return false
	}
	for s := range p.shapes {
		// Those behind the first outrank no more than it does, unless it has been displaced itself.
		if first := s.first(); outranksAny(first) || first.job.restraint.displacedBy != nil || first.preemptible {
			for _, d := range s.demands {
				if p.wantsToDisplace(d) && outranksAny(d) {
					found = append(found, d)
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b *Demand) int {
		if a.Before(b) {
			return -1
		}
		return +1
	})
	return found[:min(len(found), maxPreemptorsPerLook)]
}

func (p *Placer) anyCouldDisplace() bool {
	return slices.ContainsFunc(p.preemptors(), func(d *Demand) bool {
		return slices.ContainsFunc(p.agentsByAge, func(a *Agent) bool { return len(a.preemptions) == 0 && p.planOn(d, a) != nil })
	})
}

// displaceForWaitingWork makes room for the work that has seen all the offers since a time.
func (p *Placer) displaceForWaitingWork(offersSince time.Time) {
	// What an agent has free is not known while room that was made there has yet to be offered.
	agents := slices.DeleteFunc(slices.Clone(p.agentsByAge), func(a *Agent) bool { return len(a.preemptions) > 0 })
	limit := len(p.preemptor.pending) + maxPreemptionsPerLook
	for _, d := range p.preemptors() {
		if !p.wantsToDisplace(d) || d.shape.wantsOffersSince.After(offersSince) {
			continue
		}
		var plans ranking.Heap[*plan]
		consider := func(a *Agent) {
			if found := p.planOn(d, a); found != nil {
				plans.Put(found)
			}
		}
		for _, a := range agents {
			consider(a)
		}
		for len(plans) > 0 && p.wantsToDisplace(d) && len(p.preemptor.pending) < limit {
			best := plans[0]
			plans.Remove(best)
			// Earlier kills may have brought an owner back within their quota.
			if now := p.planOn(d, best.agent); now != nil && slices.Equal(now.victims, best.victims) {
				p.startPreemption(d, best.agent, slices.Concat(best.ending, best.victims))
			}
			consider(best.agent)
		}
	}
}

// plan is the tasks whose end would make room on an agent.
type plan struct {
	agent *Agent
	// victims are to be killed, and have the newest first. ending are being killed already.
	victims, ending []*Seat
	// oldest is when the last of the victims was launched.
	oldest time.Time
	place  int
}

func (a *plan) Place() *int { return &a.place }

// Before prefers the fewest victims, and then the newest.
func (a *plan) Before(b *plan) bool {
	if len(a.victims) != len(b.victims) {
		return len(a.victims) < len(b.victims)
	}
	return a.oldest.After(b.oldest)
}

// planOn returns the fewest tasks whose end would make a task of the demand fit an agent, or nil if there are none.
func (p *Placer) planOn(d *Demand, a *Agent) *plan {
	mayGo := func(r runningTasks) bool { return d.mayDisplace(r.demand, offers.Resources{}) }
	// Until an agent has made an offer, its attributes are not known.
	if a.state != status.AgentActive || (d.constrained && !a.hasOffered()) || !slices.ContainsFunc(a.running, mayGo) {
		return nil
	}
	search := victimSearch{placer: p, demand: d, agent: a, going: map[*Owner]offers.Resources{}}
	found := &plan{agent: a}
	var free, most room
	if !a.last.leftIsTaken {
		free = a.last.left
	}
	for _, o := range p.listener.Occupants(a) {
		if o.Ending || o.Seat.displaced {
			found.ending, free = append(found.ending, o.Seat), free.plus(o.Seat.Demand.room())
		} else if d.mayDisplace(o.Seat.Demand, offers.Resources{}) {
			search.candidates, most = append(search.candidates, o), most.plus(o.Seat.Demand.room())
		}
	}
	if !search.fits(free.plus(most)) {
		return nil
	}
	slices.Reverse(search.candidates) // of tasks that were launched together, the last
	slices.SortStableFunc(search.candidates, func(a, b Occupant) int { return b.Launched.Compare(a.Launched) })
	if search.extend(0, free); !search.solved || len(search.best)+len(found.ending) == 0 {
		return nil
	}
	found.oldest = p.clock.Now()
	for _, o := range search.best {
		found.victims, found.oldest = append(found.victims, o.Seat), o.Launched
	}
	return found
}

// victimSearch tries sets of candidates, those with the newest first, and keeps the smallest that makes room.
type victimSearch struct {
	placer     *Placer
	demand     *Demand
	agent      *Agent
	candidates []Occupant

	chosen, best []Occupant
	// going is what each owner has among the chosen.
	going  map[*Owner]offers.Resources
	solved bool
	tried  int
}

func (s *victimSearch) fits(free room) bool {
	return s.placer.fit(s.demand, s.agent, outlook{free: free}).ok
}

func (s *victimSearch) extend(from int, free room) {
	if s.tried++; s.fits(free) {
		s.best, s.solved = slices.Clone(s.chosen), true
		return
	}
	var alike []*Demand // an older task of the same demand would do no better
	for i := from; i < len(s.candidates) && s.tried < maxVictimSets && (!s.solved || len(s.chosen)+1 < len(s.best)); i++ {
		victim := s.candidates[i].Seat.Demand
		owner, before := victim.job.Owner, s.going[victim.job.Owner]
		if slices.Contains(alike, victim) || !s.demand.mayDisplace(victim, before) {
			continue
		}
		alike, s.chosen, s.going[owner] = append(alike, victim), append(s.chosen, s.candidates[i]), before.Plus(victim.need.Resources)
		s.extend(i+1, free.plus(victim.room()))
		s.chosen, s.going[owner] = s.chosen[:len(s.chosen)-1], before
	}
}

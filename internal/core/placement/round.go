package placement

import (
	"cmp"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
)

// Grant is what one task is given of an offer.
type Grant struct {
	// Seat says whose task it is and on which agent, for as long as the attempt takes room.
	Seat
	Resources []mesos.Resource
	// ExecutorResources are set for a custom executor.
	ExecutorResources []mesos.Resource
}

// UsedOffers are the offers of an agent on which tasks were launched.
type UsedOffers struct {
	Agent *Agent
	IDs   []string
}

// Round launches what it can on the oldest waiting offers, of at most so many
// agents. It returns the offers to accept, and the ids of those to decline.
// The core calls it at the end of a step in which offers wait.
func (p *Placer) Round(maxAgents int) (used []UsedOffers, declined []string) {
	round := p.unanswered[:min(len(p.unanswered), maxAgents)]
	p.unanswered = p.unanswered[len(round):]
	p.rebaseShares()
	unplaced := p.placeTasks(round)
	for _, o := range round {
		a := o.agent
		a.offer = nil
		// The reason why a task waits is worked out from these.
		a.last.left, a.last.declined, a.last.unplaced = o.free(), o.launched == 0, unplaced
		a.last.portsLeft = o.pool.Ports()
		a.keepOffer(o.launched)
		switch {
		case o.launched > 0:
			used = append(used, UsedOffers{a, offerIDs(o.offers)})
		case p.isHeld(a): // its offers are kept until they add up to a large task
			p.hold.offers = o.offers
		default:
			declined = append(declined, offerIDs(o.offers)...)
		}
	}
	clear(round)
	return used, declined
}

// placeTasks gives one task at a time to the demand that ranks first, until
// nothing more fits. It returns the first demand that found no room.
// Demands of one owner that the same offers fit have one shape, and find room or not together.
func (p *Placer) placeTasks(round []*agentOffer) (unplaced *Demand) {
	for _, o := range round {
		p.keepPromises(o)
	}
	p.startContest()
	defer p.endContest()
	var starving []*Demand
	for d := p.contest.first(); d != nil && p.contest.exhausted < len(p.searches); d = p.contest.first() {
		switch o := p.chooseOffer(d, round); {
		case o == nil:
			p.contest.leaveOut(d)
			unplaced = cmp.Or(unplaced, d)
			if p.isStarving(d) {
				starving = append(starving, d)
			}
		case p.startHold(o, starving):
			// The agent is now held for a demand of higher rank that has long found no room, so d looks again.
		default:
			p.launch(d, o)
		}
	}
	return unplaced
}

func (p *Placer) launch(d *Demand, o *agentOffer) {
	d.tasks.Launch(p.grant(d, o)) // the core's waitList.Launch, which starts an attempt
	p.launches++
	d.job.WaitingSince, d.expiredHolds, d.job.Owner.lastServed = p.clock.Now(), 0, p.launches
	p.Update(d.job) // ranks it again
}

// chooseOffer returns the first of the offers that fit and have the lowest aversion, or nil
// if none fits. A task has an aversion to an agent that it has been on before, for example.
func (p *Placer) chooseOffer(d *Demand, round []*agentOffer) *agentOffer {
	fits := func(o *agentOffer) bool { return p.fit(d, o.agent, outlook{free: o.free()}).ok }
	// Room only shrinks in a round, so an offer that did not fit need not be tried again.
	s := d.shape.search
	for s.firstUntried < len(round) && !fits(round[s.firstUntried]) {
		s.firstUntried++
	}
	if s.firstUntried == len(round) {
		return nil
	}
	best := round[s.firstUntried]
	lowest := d.tasks.Aversion(best.agent)
	for _, o := range round[s.firstUntried+1:] {
		if lowest == 0 {
			break
		}
		if fits(o) {
			if aversion := d.tasks.Aversion(o.agent); aversion < lowest {
				best, lowest = o, aversion
			}
		}
	}
	return best
}

// grant takes one task's room out of an offer that it fits.
func (p *Placer) grant(d *Demand, o *agentOffer) Grant {
	o.launched++
	g := Grant{Seat: Seat{Demand: d, Agent: o.agent, UniqueKeys: d.need.UniqueKeys(&o.agent.host)}}
	if d.customExecutor {
		e := o.provideExecutor(d)
		g.ExecutorID, g.ExecutorResources = e.id, e.resources
	}
	g.Resources, _ = o.pool.Take(d.need.Resources)
	p.grantPorts(&g, o)
	return g
}

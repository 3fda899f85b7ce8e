package placement

import (
	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

// This file decides which agents are still there, and keeps their totals.

// totals sum up agents.
type totals struct {
	active, away int
	// unmeasured are the active ones that have made no offer.
	unmeasured int
	// capacity is that of the active ones, and inUseAway what our tasks hold on the others.
	capacity, inUseAway offers.Resources
}

// recount replaces the agent's part in the totals, so that they need no scan.
func (a *Agent) recount() {
	part := totals{away: 1, inUseAway: a.inUse.Resources}
	if a.state == status.AgentActive {
		part = totals{active: 1, capacity: a.capacity().Resources}
		if !a.hasOffered() {
			part.unmeasured = 1
		}
	}
	a.countAs(part)
}

func (a *Agent) countAs(part totals) {
	sum, old := &a.placer.totals, a.partOfTotals
	sum.active += part.active - old.active
	sum.away += part.away - old.away
	sum.unmeasured += part.unmeasured - old.unmeasured
	sum.capacity = sum.capacity.Minus(old.capacity).Plus(part.capacity)
	sum.inUseAway = sum.inUseAway.Minus(old.inUseAway).Plus(part.inUseAway)
	a.partOfTotals = part
}

func (a *Agent) setState(state status.AgentState) {
	a.state = state
	a.recount()
}

// Lost reports whether the agent is known to be gone or unreachable.
func (a *Agent) Lost() bool { return a.state == status.AgentLost }

// MarkLost notes that Mesos has removed the agent, or cannot reach it.
func (a *Agent) MarkLost() { a.setState(status.AgentLost) }

// MarkDrained notes that an operator is emptying the agent.
func (a *Agent) MarkDrained() { a.setState(status.AgentDrained) }

// MarkReachable notes that a task on the agent is alive. That says nothing of a drain.
func (a *Agent) MarkReachable() {
	if a.state == status.AgentLost || a.state == status.AgentSilent {
		a.setState(status.AgentActive)
	}
}

// callTheRoll makes the idle agents silent until they offer. Mesos says nothing
// of an agent that went while we were not subscribed, or that a new master never
// knew. It is called at a subscription's first offer, since only then does
// silence mean anything. Reconciliation tells of the agents that run our tasks.
func (p *Placer) callTheRoll() {
	p.absentByHost = map[string][]*Agent{}
	for _, a := range p.agentsByAge {
		if len(a.running) > 0 {
			continue
		}
		if a.state == status.AgentActive {
			a.setState(status.AgentSilent)
		}
		p.absentByHost[a.address.Hostname] = append(p.absentByHost[a.address.Hostname], a)
	}
}

// replaceAbsent takes a new agent for the successor of those with its hostname that have not answered the roll.
func (p *Placer) replaceAbsent(hostname string) {
	for _, old := range p.absentByHost[hostname] {
		if old.state != status.AgentActive {
			old.MarkLost()
		}
	}
	delete(p.absentByHost, hostname)
}

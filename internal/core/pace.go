package core

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// One event may offer room for hundreds of thousands of tasks. Launched at once,
// they would fill memory, and their updates would wait so long for their
// acknowledgements that Mesos would send them again. So a round takes a limited
// number of agents, and the next waits while many launches are unanswered. An
// ACCEPT queues behind the acknowledgements before it, which makes that the
// pace at which the master takes calls.
const (
	agentsPerRound = 128
	maxLaunching   = 4096
)

func (c *Core) offered(list []mesos.Offer) {
	c.bids = append(c.bids, c.gatherBids(list)...)
}

func (c *Core) runRounds() {
	var declined []string
	for len(c.bids) > 0 && (c.flow.launching < c.config.MaxLaunching || len(c.classes) == 0) {
		round := c.bids[:min(len(c.bids), c.config.AgentsPerRound)]
		c.bids = c.bids[len(round):]
		declined = append(declined, c.runRound(round)...)
		clear(round)
	}
	if len(declined) > 0 {
		c.send(c.withFilter(&Call{Type: sched.Call_DECLINE, OfferIDs: declined}))
	}
	if len(c.gpuClasses) < c.flow.gpuClasses {
		c.wantOffersNow() // what was kept for them is behind a filter
	}
	c.flow.gpuClasses = len(c.gpuClasses)
}

// rescinded matters to offers that are held or wait for a round. Any other has
// been answered, and if that was with a launch, Mesos reports the task as dropped.
func (c *Core) rescinded(offerID string) {
	gone := func(o *mesos.Offer) bool { return o.ID.Value == offerID }
	if c.hold != nil {
		c.hold.offers = slices.DeleteFunc(c.hold.offers, gone)
	}
	i := slices.IndexFunc(c.bids, func(b *bid) bool { return slices.ContainsFunc(b.offers, gone) })
	if i < 0 {
		return
	}
	b := c.bids[i]
	before := *b
	*b = bid{agent: b.agent}
	for _, offer := range slices.DeleteFunc(before.offers, gone) {
		b.add(offer)
	}
	b.executors = before.executors
	if len(b.offers) == 0 {
		b.agent.bid, c.bids = nil, slices.Delete(c.bids, i, i+1)
	}
}

func (c *Core) dropBids() {
	for _, b := range c.bids {
		b.agent.bid = nil
	}
	c.bids = nil
}

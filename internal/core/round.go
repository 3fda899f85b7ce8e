package core

import (
	"cmp"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/offers"
)

// refuseFor is how long Mesos keeps what we give back from us. It can be long,
// because more room on the agent passes the filter and new work clears it.
const refuseFor = time.Minute

// bid is all that one agent offers in a round, and what we launch on it.
type bid struct {
	agent    *agent
	offers   []*mesos.Offer
	pool     offers.Pool
	launches []Launch
	// executors are the custom executors that already have their resources.
	executors []string
}

func (b *bid) add(offer *mesos.Offer) {
	b.offers = append(b.offers, offer)
	b.pool.Add(offer)
	b.executors = b.executors[:0] // the newest offer knows best
	for _, id := range offer.ExecutorIDs {
		b.executors = append(b.executors, id.Value)
	}
}

func offerIDs(list []*mesos.Offer) []string {
	ids := make([]string, len(list))
	for i, offer := range list {
		ids[i] = offer.ID.Value
	}
	return ids
}

// runRound uses or holds what it can of the bids, and returns the offers to give back.
func (c *Core) runRound(bids []*bid) (declined []string) {
	c.rebaseShares()
	unplaced, launched := c.placeTasks(bids), 0
	for _, b := range bids {
		a := b.agent
		a.bid, a.left, a.leftPorts = nil, b.pool.Free(), b.pool.FreePorts()
		a.declined, a.declinedFor = len(b.launches) == 0, unplaced
		switch {
		case len(b.launches) > 0:
			launched += len(b.launches)
			c.sendOnceStored(c.withFilter(&Call{Type: sched.Call_ACCEPT, AgentID: a.record.ID, OfferIDs: offerIDs(b.offers), Launches: b.launches}))
		case c.hold != nil && c.hold.agent == a:
			c.hold.offers = b.offers
		default:
			declined = append(declined, offerIDs(b.offers)...)
		}
	}
	c.effects.Launched += launched
	c.roundEnded(launched > 0)
	return declined
}

// gatherBids merges offers by agent. The new bids come back with the least room
// first, so that taking the first that fits packs tightly and leaves large
// agents, and those with GPUs, whole for the tasks that need them.
func (c *Core) gatherBids(list []mesos.Offer) []*bid {
	var bids []*bid
	for i := range list {
		a := c.agentOffering(&list[i])
		if a.bid == nil {
			a.bid = &bid{agent: a}
			bids = append(bids, a.bid)
			for _, held := range c.takeHeldOffers(a) {
				a.bid.add(held)
			}
		}
		a.bid.add(&list[i])
	}
	for _, b := range bids {
		c.noteBid(b)
	}
	slices.SortStableFunc(bids, func(a, b *bid) int {
		x, y := a.pool.Free(), b.pool.Free()
		return cmp.Or(cmp.Compare(x.GPUs, y.GPUs), cmp.Compare(x.CPUs, y.CPUs), cmp.Compare(x.Mem, y.Mem))
	})
	return bids
}

// placeTasks serves the first queue in rank, one task at a time, until nothing
// more fits. It returns the first queue that found no room.
func (c *Core) placeTasks(bids []*bid) (unplaced *queue) {
	contenders := make(ranking[*class], 0, len(c.classes))
	for _, k := range c.classes {
		k.cursor = 0
		contenders.put(k)
	}
	var starving []*queue
	for len(contenders) > 0 {
		k := contenders[0]
		q := k.queues[0]
		b := c.chooseBid(q, bids)
		if b == nil {
			contenders.remove(k)
			unplaced = cmp.Or(unplaced, q)
			if c.isStarving(q) {
				starving = append(starving, q)
			}
			continue
		}
		if c.holdInstead(b, starving) {
			continue
		}
		contenders.remove(k)
		c.launch(q, b)
		c.requeueContenders(q.job, &contenders)
		if len(k.queues) > 0 {
			contenders.put(k)
		}
	}
	return unplaced
}

// requeueContenders re-ranks a job after a launch. A service in a rollout has
// queues in other classes too, which move with it.
func (c *Core) requeueContenders(j *jobState, contenders *ranking[*class]) {
	var moved []*class
	for _, q := range j.queues {
		if q.class != nil && q.class.slot > 0 {
			contenders.remove(q.class)
			moved = append(moved, q.class)
		}
	}
	c.requeueJob(j)
	for _, k := range moved {
		if len(k.queues) > 0 {
			contenders.put(k)
		}
	}
}

// chooseBid finds room for the next task of a queue, or returns nil.
func (c *Core) chooseBid(q *queue, bids []*bid) *bid {
	// Room only shrinks in a round, so a bid that did not fit need not be tried again.
	k := q.class
	for k.cursor < len(bids) && !c.fits(q, bids[k.cursor]) {
		k.cursor++
	}
	if k.cursor == len(bids) {
		return nil
	}
	best := bids[k.cursor]
	if len(q.ready) == 0 {
		return best
	}
	t := q.ready[0]
	lowest := t.aversion(best.agent)
	for _, b := range bids[k.cursor+1:] {
		if lowest == 0 {
			break
		}
		if c.fits(q, b) {
			if aversion := t.aversion(b.agent); aversion < lowest {
				best, lowest = b, aversion
			}
		}
	}
	return best
}

// aversion steers a retry away from where it has failed, and spreads a service.
func (t *task) aversion(a *agent) int {
	aversion := 0
	for i := range t.Attempts {
		if t.Attempts[i].Agent.ID == a.record.ID {
			aversion++
		}
	}
	if t.job.isService() {
		for _, neighbour := range a.tasks {
			if neighbour.queue == t.queue && neighbour.RetireAt.IsZero() {
				aversion += keptServiceAttempts + 1
			}
		}
	}
	return aversion
}

func (c *Core) fits(q *queue, b *bid) bool {
	free := b.pool.Free()
	if len(b.agent.claims) > 0 {
		free = free.Minus(b.agent.claimedFrom(q)).Max(offers.Resources{})
	}
	if q.Spec.Executor != nil && !b.hasExecutorFor(q) {
		free = free.Minus(ExecutorResources())
	}
	return q.need.Fits(free, b.pool.FreePorts()) && c.barrier(q, b.agent) == "" && q.need.Allows(&b.agent.host, c.now)
}

// barrier names what keeps a queue off an agent, of the things that only the core knows.
func (c *Core) barrier(q *queue, a *agent) string {
	switch {
	case a.avoided():
		return "a run of failed launches"
	case c.hold != nil && c.hold.agent == a && c.hold.excludes(q):
		return "making room for job " + c.hold.queue.job.Name
	case q.Spec.Executor != nil && a.closingExecutorFor(q):
		return "an executor that is shutting down"
	case len(q.job.uniqueKeys) > 0 && q.job.takes(q.need.UniqueKeys(&a.host)):
		return "the unique constraint"
	case c.strandsGPUs(q, a):
		return "keeping room for tasks that need GPUs"
	}
	return ""
}

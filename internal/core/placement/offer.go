package placement

import (
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/offers"
)

// agentOffer is all that one agent has on offer, merged.
type agentOffer struct {
	agent  *Agent
	offers []*mesos.Offer
	pool   offers.Pool
	// executors are the custom executors that already have their resources.
	executors []string
	// launched counts the tasks that have been launched on it.
	launched int
}

func (o *agentOffer) add(offer *mesos.Offer) {
	o.offers = append(o.offers, offer)
	o.pool.Add(offer)
	o.executors = o.executors[:0] // the newest offer has the current list
	for _, id := range offer.ExecutorIDs {
		o.executors = append(o.executors, id.Value)
	}
}

func (o *agentOffer) free() room { return room{o.pool.Free(), o.pool.FreePorts()} }

func offerIDs(list []*mesos.Offer) []string {
	ids := make([]string, len(list))
	for i, offer := range list {
		ids[i] = offer.ID.Value
	}
	return ids
}

// AddOffers merges new offers by agent, and queues them for a round with the
// least room first. Taking the first that fits then packs tightly, and leaves
// large agents, and those with GPUs, whole for the tasks that need them.
func (p *Placer) AddOffers(list []mesos.Offer) {
	if p.absentByHost == nil {
		p.callTheRoll()
	}
	var added []*agentOffer
	for i := range list {
		a := p.agentOffering(&list[i])
		if a.offer == nil {
			added = append(added, p.openOffer(a))
		}
		a.offer.add(&list[i])
	}
	for _, o := range added {
		o.agent.measureOffer(o.free())
		o.compareExecutors()
	}
	slices.SortStableFunc(added, func(a, b *agentOffer) int {
		x, y := a.pool.Free(), b.pool.Free()
		return cmp.Or(cmp.Compare(x.GPUs, y.GPUs), cmp.Compare(x.CPUs, y.CPUs), cmp.Compare(x.Mem, y.Mem))
	})
	p.unanswered = append(p.unanswered, added...)
}

// openOffer starts an agent's merged offer, with what is held of it.
func (p *Placer) openOffer(a *Agent) *agentOffer {
	a.offer = &agentOffer{agent: a}
	if p.isHeld(a) {
		for _, held := range p.hold.offers {
			a.offer.add(held)
		}
		p.hold.offers = nil
	}
	return a.offer
}

// OffersWait reports whether there are offers for a round.
func (p *Placer) OffersWait() bool { return len(p.unanswered) > 0 }

// Rescind drops an offer that is held or waits for a round. Any other has been
// answered, and if that was with a launch, Mesos reports the task as dropped.
func (p *Placer) Rescind(offerID string) {
	gone := func(offer *mesos.Offer) bool { return offer.ID.Value == offerID }
	if p.hold != nil {
		p.hold.offers = slices.DeleteFunc(p.hold.offers, gone)
	}
	i := slices.IndexFunc(p.unanswered, func(o *agentOffer) bool { return slices.ContainsFunc(o.offers, gone) })
	if i < 0 {
		return
	}
	o := p.unanswered[i]
	before := *o
	*o = agentOffer{agent: o.agent}
	for _, offer := range slices.DeleteFunc(before.offers, gone) {
		o.add(offer)
	}
	o.executors = before.executors
	if len(o.offers) == 0 {
		o.agent.offer, p.unanswered = nil, slices.Delete(p.unanswered, i, i+1)
	}
}

// DropOffers forgets all offers, as they end with the subscription.
func (p *Placer) DropOffers() {
	p.dropHold()
	for _, o := range p.unanswered {
		o.agent.offer = nil
	}
	p.unanswered, p.absentByHost = nil, nil
}

package localcluster

import (
	"cmp"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster/resource"
)

// allocator decides who is offered what. A round visits only the agents on
// which something has changed, so its cost follows the offers that it makes.
type allocator struct {
	clients   []*client // of connected frameworks
	changed   []*agent  // to visit in the next round
	idle      []*agent  // had something free that no client would take
	round     *timer
	cpus, mem int64 // of the whole cluster, in thousandths
}

// client is a framework in one of its roles.
type client struct {
	framework  *framework
	role       string
	suppressed bool
	epoch      int   // filters of an earlier one are void
	cpus, mem  int64 // offered and in use, in thousandths
	lastOffer  int
}

// filter keeps what a client has refused, or any part of it, from being offered to it.
type filter struct {
	client  *client
	epoch   int
	refused resource.Bag
	until   time.Duration
}

func (al *allocator) dropClients(f *framework) {
	al.clients = slices.DeleteFunc(al.clients, func(cl *client) bool { return cl.framework == f })
}

// byShare orders clients by dominant share, and then by who has waited longest.
func (al *allocator) byShare(a, b *client) int {
	share := func(cl *client) float64 {
		return max(float64(cl.cpus)/float64(al.cpus+1), float64(cl.mem)/float64(al.mem+1))
	}
	return cmp.Or(cmp.Compare(share(a), share(b)), cmp.Compare(a.lastOffer, b.lastOffer))
}

// giveBack returns resources that a client held to their agent.
func (c *Cluster) giveBack(cl *client, a *agent, resources resource.Bag, atOnce bool) {
	if len(resources) == 0 {
		return
	}
	cl.cpus -= resources.Milli("cpus")
	cl.mem -= resources.Milli("mem")
	a.free = a.free.Plus(resources...)
	c.reconsider(a, atOnce)
}

// refuse gives resources back, with the filter that a call asks for.
func (c *Cluster) refuse(cl *client, a *agent, resources resource.Bag, filters *mesos.Filters) {
	duration := c.refusalTime(filters)
	if duration > 0 && len(resources) > 0 {
		now := c.timers.now()
		added := filter{cl, cl.epoch, resources, now + duration}
		a.filters = append(slices.DeleteFunc(a.filters, func(old filter) bool {
			return !old.active(now) || old.client == cl && old.until <= added.until && resources.Contains(old.refused)
		}), added)
	}
	// Without a filter, allocating at once would offer the same again without end.
	c.giveBack(cl, a, resources, c.cfg.AllocateAtOnce && duration > 0 && len(c.allocator.clients) > 1)
}

func (c *Cluster) refusalTime(filters *mesos.Filters) time.Duration {
	const year = 365 * 24 * 60 * 60
	switch refuse := filters.GetRefuseSeconds(); {
	case refuse == 0:
		return 0
	case refuse > 0:
		return max(seconds(min(refuse, year)), c.cfg.AllocationInterval)
	default:
		return max(seconds(mesos.Default_Filters_RefuseSeconds), c.cfg.AllocationInterval)
	}
}

func (f *filter) active(now time.Duration) bool { return f.epoch == f.client.epoch && f.until > now }

func (c *Cluster) revive(clients []*client) {
	for _, cl := range clients {
		cl.suppressed = false
		cl.epoch++
	}
	if len(clients) > 0 {
		c.reconsiderIdle()
	}
}

// reconsiderIdle allocates at once, for a client that may take what none would before.
func (c *Cluster) reconsiderIdle() {
	for _, a := range c.allocator.idle {
		a.idle = false
		c.reconsider(a, true)
	}
	c.allocator.idle = c.allocator.idle[:0]
	c.planRound(true)
}

// reconsider has the next round visit an agent.
func (c *Cluster) reconsider(a *agent, atOnce bool) {
	if !a.changed {
		a.changed = true
		c.allocator.changed = append(c.allocator.changed, a)
	}
	c.planRound(atOnce)
}

func (c *Cluster) planRound(atOnce bool) {
	al := &c.allocator
	if al.round.pending() && !atOnce {
		return
	}
	now, delay := c.timers.now(), time.Duration(0)
	if !atOnce {
		delay = c.cfg.AllocationInterval - now%c.cfg.AllocationInterval
	}
	if !al.round.pending() || al.round.at > now {
		c.timers.cancel(al.round)
		al.round = c.timers.after(delay, c.allocate)
	}
}

func (c *Cluster) allocate() {
	al, now := &c.allocator, c.timers.now()
	made := map[*framework][]mesos.Offer{}
	for _, a := range al.changed {
		a.changed = false
		if a.link != registered || a.draining {
			continue
		}
		slices.SortFunc(al.clients, al.byShare)
		for _, cl := range al.clients {
			if resources := c.offerable(cl, a, now); resources != nil {
				made[cl.framework] = append(made[cl.framework], c.makeOffer(cl, a, resources))
			}
		}
		if worthOffering(a.free) && !a.idle {
			a.idle = true
			al.idle = append(al.idle, a)
		}
	}
	al.changed = al.changed[:0]
	for f, offers := range made {
		f.send(&scheduler.Event{Type: scheduler.Event_OFFERS, Offers: &scheduler.Event_Offers{Offers: offers}})
	}
}

func worthOffering(resources resource.Bag) bool {
	return resources.Milli("cpus") >= 10 || resources.Milli("mem") >= 32_000
}

// offerable returns what the client may be offered of an agent now, if anything.
func (c *Cluster) offerable(cl *client, a *agent, now time.Duration) resource.Bag {
	if cl.suppressed || a.total.Has("gpus") && !cl.framework.can(mesos.FrameworkInfo_Capability_GPU_RESOURCES) {
		return nil
	}
	resources := a.free.UsableBy(cl.role)
	if !worthOffering(resources) || !cl.largeEnough(resources) {
		return nil
	}
	for _, f := range a.filters {
		if f.client != cl || !f.active(now) || !f.refused.Contains(resources) {
			continue
		}
		if !a.filterEnd.pending() || a.filterEnd.at > f.until {
			c.timers.cancel(a.filterEnd)
			a.filterEnd = c.timers.after(f.until-now, func() { c.reconsider(a, c.cfg.AllocateAtOnce) })
		}
		return nil
	}
	return resources
}

// largeEnough applies the framework's offer_filters.
func (cl *client) largeEnough(resources resource.Bag) bool {
	minimums := cl.framework.info.OfferFilters[cl.role].MinAllocatableResources.GetQuantities()
	return len(minimums) == 0 || slices.ContainsFunc(minimums, func(minimum mesos.OfferFilters_ResourceQuantities) bool {
		for name, amount := range minimum.Quantities {
			if resources.Milli(name) < resource.Scalar(name, amount.Value).Milli {
				return false
			}
		}
		return true
	})
}

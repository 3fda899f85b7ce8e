package localcluster

import (
	"slices"
	"strconv"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster/resource"
	"example.com/mesos-scheduler/internal/localcluster/wire"
)

type offer struct {
	id        string
	client    *client
	agent     *agent
	resources resource.Bag
	timeout   *timer
}

func (c *Cluster) nextOfferID() string {
	c.counts.offers++
	return c.masterID + "-O" + strconv.Itoa(c.counts.offers-1)
}

func (c *Cluster) makeOffer(cl *client, a *agent, resources resource.Bag) mesos.Offer {
	f := cl.framework
	o := &offer{id: c.nextOfferID(), client: cl, agent: a, resources: resources}
	c.offers[o.id], f.offers[o], a.offers = o, struct{}{}, append(a.offers, o)
	a.free = a.free.Minus(resources)
	cl.cpus += resources.Milli("cpus")
	cl.mem += resources.Milli("mem")
	cl.lastOffer = c.counts.offers
	if c.cfg.OfferTimeout > 0 {
		o.timeout = c.timers.after(c.cfg.OfferTimeout, func() { c.rescind(o) })
	}

	message := mesos.Offer{
		ID: mesos.OfferID{Value: o.id}, FrameworkID: *f.info.ID, AgentID: a.id,
		Hostname: a.hostname, URL: a.url(f.sub.ip), Attributes: a.attributes, Unavailability: a.unavailability,
	}
	if f.can(mesos.FrameworkInfo_Capability_MULTI_ROLE) {
		message.AllocationInfo = &mesos.Resource_AllocationInfo{Role: &cl.role}
	}
	message.Resources = resources.Proto(message.AllocationInfo, f.can(mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT))
	for _, e := range a.executors {
		if e.client.framework == f {
			message.ExecutorIDs = append(message.ExecutorIDs, e.info.ExecutorID)
		}
	}
	return message
}

// useUp makes an offer invalid. Its resources are the caller's to give back.
func (c *Cluster) useUp(o *offer) {
	delete(c.offers, o.id)
	delete(o.client.framework.offers, o)
	o.agent.offers = slices.DeleteFunc(o.agent.offers, func(other *offer) bool { return other == o })
	c.timers.cancel(o.timeout)
}

// withdraw takes an offer back without a word.
func (c *Cluster) withdraw(o *offer) {
	c.useUp(o)
	c.giveBack(o.client, o.agent, o.resources, c.cfg.AllocateAtOnce && o.client.framework.sub == nil)
}

func (c *Cluster) rescind(o *offer) {
	c.withdraw(o)
	o.client.framework.send(&scheduler.Event{Type: scheduler.Event_RESCIND, Rescind: &scheduler.Event_Rescind{OfferID: mesos.OfferID{Value: o.id}}})
}

func (c *Cluster) rescindAll(a *agent) {
	for len(a.offers) > 0 {
		c.rescind(a.offers[0])
	}
}

func (c *Cluster) decline(f *framework, call *scheduler.Call_Decline) {
	for _, id := range call.OfferIDs {
		if o := c.offers[id.Value]; o != nil && o.client.framework == f {
			c.useUp(o)
			c.refuse(o.client, o.agent, o.resources, call.Filters)
		}
	}
}

// pool uses up the offers of an ACCEPT and returns them as one. If they cannot
// be used together, those that were valid go back unfiltered.
func (c *Cluster) pool(f *framework, ids []mesos.OfferID) (*offer, error) {
	if err := c.validateOffers(f, ids); err != nil {
		for _, id := range ids {
			if o := c.offers[id.Value]; o != nil && o.client.framework == f {
				c.withdraw(o)
			}
		}
		return nil, err
	}
	pooled := c.offers[ids[0].Value]
	for _, id := range ids {
		o := c.offers[id.Value]
		if c.useUp(o); o != pooled {
			pooled.resources = pooled.resources.Plus(o.resources...)
		}
	}
	return pooled, nil
}

func (c *Cluster) validateOffers(f *framework, ids []mesos.OfferID) error {
	if len(ids) == 0 {
		return wire.Refusef("No offers specified")
	}
	first, seen := c.offers[ids[0].Value], map[*offer]bool{}
	for _, id := range ids {
		switch o := c.offers[id.Value]; {
		case o == nil:
			return wire.Refusef("Offer %s is no longer valid", id.Value)
		case seen[o]:
			return wire.Refusef("Duplicate offer %s in offer list", o.id)
		case o.client.framework != f:
			return wire.Refusef("Offer %s has invalid framework %s while framework %s is expected", o.id, o.client.framework.id, f.id)
		case o.client != first.client:
			return wire.Refusef("Aggregated offers must be allocated to the same role. Offer %s uses role '%s' but another is using role '%s'", o.id, o.client.role, first.client.role)
		case o.agent != first.agent:
			return wire.Refusef("Aggregated offers must belong to one single agent. Offer %s uses agent %s and agent %s", o.id, o.agent.id.Value, first.agent.id.Value)
		default:
			seen[o] = true
		}
	}
	return nil
}

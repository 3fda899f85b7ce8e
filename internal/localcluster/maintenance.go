package localcluster

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// inverseOffer asks a framework to leave an agent that will go down.
type inverseOffer struct {
	id        mesos.OfferID
	framework *framework
	agent     *agent
	again     *timer // set once it has been answered
}

// setUnavailability announces maintenance, or with nil calls it off. Offers
// that are out say the wrong thing now, so they are made anew.
func (c *Cluster) setUnavailability(a *agent, window *mesos.Unavailability) {
	a.unavailability, a.filters = window, nil
	c.rescindAll(a)
	c.rescindInverseOffers(a)
	c.reconsider(a, true)
	for t := range a.tasks {
		c.askToVacate(t.client.framework, a)
	}
}

// askToVacate sends an inverse offer, if one is called for and none is out.
func (c *Cluster) askToVacate(f *framework, a *agent) {
	if a.unavailability == nil || a.link != registered || f.sub == nil || a.inverse[f] != nil {
		return
	}
	if a.inverse == nil {
		a.inverse = map[*framework]*inverseOffer{}
	}
	inverse := &inverseOffer{id: mesos.OfferID{Value: c.nextOfferID()}, framework: f, agent: a}
	a.inverse[f], f.inverse[inverse.id.Value] = inverse, inverse
	f.send(&scheduler.Event{Type: scheduler.Event_INVERSE_OFFERS, InverseOffers: &scheduler.Event_InverseOffers{
		InverseOffers: []mesos.InverseOffer{{OfferID: inverse.id, URL: a.url(f.sub.ip), FrameworkID: *f.info.ID, AgentID: &a.id, Unavailability: *a.unavailability}},
	}})
}

// answerInverseOffers treats yes and no alike, since both are only advice. When
// the filter ends, a framework that still has tasks there is asked again.
func (c *Cluster) answerInverseOffers(f *framework, ids []mesos.OfferID, filters *mesos.Filters) {
	for _, id := range ids {
		inverse := f.inverse[id.Value]
		if inverse == nil {
			continue
		}
		delete(f.inverse, id.Value)
		inverse.again = c.timers.after(max(c.refusalTime(filters), c.cfg.AllocationInterval), func() {
			c.dropInverseOffer(inverse)
			for t := range inverse.agent.tasks {
				c.askToVacate(t.client.framework, t.agent)
			}
		})
	}
}

func (c *Cluster) dropInverseOffer(inverse *inverseOffer) {
	c.timers.cancel(inverse.again)
	delete(inverse.framework.inverse, inverse.id.Value)
	delete(inverse.agent.inverse, inverse.framework)
}

func (c *Cluster) rescindInverseOffers(a *agent) {
	for f, inverse := range a.inverse {
		if c.dropInverseOffer(inverse); inverse.again == nil {
			f.send(&scheduler.Event{Type: scheduler.Event_RESCIND_INVERSE_OFFER, RescindInverseOffer: &scheduler.Event_RescindInverseOffer{InverseOfferID: inverse.id}})
		}
	}
}

package core

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/status"
)

// repeatDelay is the pause before a failed call is made again.
const repeatDelay = 250 * time.Millisecond

// link is the state of our registration with Mesos.
type link struct {
	frameworkID  string
	subscription int
	connected    bool
	connectedAt  time.Time
	tearingDown  bool

	// repeats are failed calls that wait for the alarm.
	repeats []*Call
	alarm   alarm
}

// FrameworkID returns the id to subscribe with, which is empty the first time.
func (c *Core) FrameworkID() string { return c.link.frameworkID }

func (e Event) apply(c *Core) error {
	switch {
	case e.Type == sched.Event_SUBSCRIBED && e.Subscribed.GetFrameworkID() != nil:
		c.subscribed(e.Subscribed.FrameworkID.Value)
	case e.Type == sched.Event_OFFERS && e.Offers != nil:
		c.offered(e.Offers.Offers)
	case e.Type == sched.Event_RESCIND && e.Rescind != nil:
		c.rescinded(e.Rescind.OfferID.Value)
	case e.Type == sched.Event_UPDATE && e.Update != nil && e.Update.Status.State != nil:
		return c.updated(&e.Update.Status)
	case e.Type == sched.Event_FAILURE && e.Failure.GetAgentID() != nil:
		c.failed(e.Failure)
	case e.Type == sched.Event_INVERSE_OFFERS && e.InverseOffers != nil:
		c.maintenanceAnnounced(e.InverseOffers.InverseOffers)
	case e.Type == sched.Event_MESSAGE && e.Message != nil:
		c.notef(slog.LevelDebug, "ignoring %d bytes from executor %q", len(e.Message.Data), e.Message.ExecutorID.Value)
	case e.Type == sched.Event_HEARTBEAT, e.Type == sched.Event_RESCIND_INVERSE_OFFER, e.Type == sched.Event_UPDATE_OPERATION_STATUS:
		// The connection watches heartbeats. We answer no inverse offer, and ask for no operation's status.
	case e.Type == sched.Event_ERROR:
		// The stream ends next, and the connection decides whether to go on.
		return errors.New(e.Error.GetMessage())
	default:
		return fmt.Errorf("unknown or incomplete event of type %v", e.Type)
	}
	return nil
}

func (c *Core) subscribed(frameworkID string) {
	c.disconnect()
	if c.link.frameworkID != frameworkID {
		c.link.frameworkID = frameworkID
		c.saveMeta()
	}
	c.link.subscription++
	c.link.connected, c.link.connectedAt = true, c.now
	c.startRecovery()
	if c.link.tearingDown {
		c.sendOnceStored(&Call{Type: sched.Call_TEARDOWN})
	}
}

func (Disconnected) apply(c *Core) error {
	c.disconnect()
	return nil
}

// disconnect forgets all that ends with a subscription: offers, filters,
// suppression, and calls on their way.
func (c *Core) disconnect() {
	c.link.connected, c.link.repeats = false, nil
	c.dropHold()
	c.dropBids()
	c.resetFlow()
	c.stopRecovery()
}

func (r FrameworkRemoved) apply(c *Core) error {
	c.disconnect()
	c.link.frameworkID = ""
	c.saveMeta()
	c.onceStored().TornDown = c.link.tearingDown
	lost := c.liveTasks()
	if r.SandboxesGone {
		lost = slices.AppendSeq(lost, maps.Keys(c.saving))
	}
	slices.SortFunc(lost, byJobAndIndex)
	for _, t := range lost {
		c.endAttempt(t, verdict{outcome: status.OutcomeLost, cause: r.Why, uncounted: true})
	}
	for _, a := range c.agentsByAge {
		c.forgetExecutors(a)
	}
	return nil
}

func (Teardown) apply(c *Core) error {
	if c.link.tearingDown {
		return nil
	}
	c.link.tearingDown = true
	c.stopLaunching()
	if c.link.connected {
		c.sendOnceStored(&Call{Type: sched.Call_TEARDOWN})
	}
	return nil
}

func (Interrupt) apply(c *Core) error {
	c.stopLaunching()
	for _, t := range c.liveTasks() {
		c.kill(t, killInterrupted)
	}
	return nil
}

func (c *Core) stopLaunching() {
	c.interrupted = true
	for _, k := range c.classes {
		for len(k.queues) > 0 {
			c.leave(k.queues[0])
		}
	}
}

func (a Answered) apply(c *Core) error {
	call := a.Call
	if call.Type == sched.Call_TEARDOWN && a.Fate == Applied {
		return FrameworkRemoved{Why: "the framework was torn down"}.apply(c)
	}
	if call.Type == sched.Call_ACCEPT && a.Fate == NotApplied {
		c.neverSent(call.Launches)
	}
	if call.Subscription != c.link.subscription || !c.link.connected {
		c.accepted(call.Launches, 0) // the next subscription voids its offers
		return nil
	}
	c.filterAnswered(call)
	switch {
	case call.Type == sched.Call_REVIVE || call.Type == sched.Call_SUPPRESS:
		c.steeringAnswered(a.Fate)
	case call.Type == sched.Call_ACCEPT && a.Fate == Applied:
		c.accepted(call.Launches, launchSilence)
	case call.Type == sched.Call_ACCEPT:
		c.void(call)
	case a.Fate != Applied:
		c.repeatLater(call)
	case call.voids != nil:
		c.accepted(call.voids, 0)
		c.wantOffersNow()
	}
	return nil
}

// repeatLater leaves out the filter, which could now outlive a later REVIVE.
func (c *Core) repeatLater(failed *Call) {
	c.link.repeats = append(c.link.repeats, &Call{Type: failed.Type, OfferIDs: failed.OfferIDs, voids: failed.voids})
	if !c.link.alarm.isSet() {
		c.setAlarm(&c.link.alarm, c.now.Add(repeatDelay))
	}
}

func (l *link) wake(c *Core) {
	for _, call := range l.repeats {
		c.send(call)
	}
	l.repeats = nil
}

// maintenanceAnnounced only takes note. Answering is advisory, and we can
// promise neither to leave in time nor to stay.
func (c *Core) maintenanceAnnounced(inverse []mesos.InverseOffer) {
	for _, offer := range inverse {
		if a := c.agents[offer.AgentID.GetValue()]; a != nil {
			a.host.Maintenance = &offer.Unavailability
			c.notef(slog.LevelInfo, "agent %s goes into maintenance at %s", a.record.Hostname, a.maintenance().Format(time.RFC3339))
		}
	}
}

package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/status"
)

// failedCallPause is the pause before a failed call is made again.
const failedCallPause = 250 * time.Millisecond

// connection is the state of our registration with Mesos.
type connection struct {
	core        *Core
	frameworkID string
	// subscription counts SUBSCRIBED events.
	subscription int
	connected    bool
	connectedAt  time.Time
	tearingDown  bool

	// failedCalls are made again when the alarm rings.
	failedCalls []*Call
	alarm       clock.Alarm
}

func (n *connection) start(c *Core) { n.core, n.alarm.Owner = c, n }

// FrameworkID returns the id to subscribe with, which is empty the first time.
func (c *Core) FrameworkID() string { return c.connection.frameworkID }

func (n *connection) subscribed(frameworkID string) {
	c := n.core
	n.disconnect()
	if n.frameworkID != frameworkID {
		n.frameworkID = frameworkID
		c.saveMeta()
	}
	n.subscription++
	n.connected, n.connectedAt = true, c.clock.Now()
	c.reconciler.subscribed()
	if n.tearingDown {
		c.sendOnceStored(&Call{Type: sched.Call_TEARDOWN})
	}
}

func (Disconnected) apply(c *Core) error {
	c.connection.disconnect()
	return nil
}

// disconnect forgets all that ends with a subscription: offers, filters,
// suppression, and calls on their way.
func (n *connection) disconnect() {
	n.connected, n.failedCalls = false, nil
	n.core.offers.disconnected()
	n.core.reconciler.disconnected()
}

func (r FrameworkRemoved) apply(c *Core) error {
	c.connection.disconnect()
	c.connection.frameworkID = ""
	c.saveMeta()
	c.onceStored().TornDown = c.connection.tearingDown
	lost := c.attemptsOnCluster()
	if r.SandboxesGone {
		lost = slices.AppendSeq(lost, maps.Keys(c.attempts.saving))
	}
	slices.SortFunc(lost, func(a, b *liveAttempt) int {
		return cmp.Or(cmp.Compare(a.task.job.id, b.task.job.id), a.task.index-b.task.index)
	})
	for _, a := range lost {
		if a.State() != attempt.Ended { // the end of one can halt its job, and so end others
			a.giveUp(attempt.Ending{Way: attempt.Gone, Cause: r.Why, Excused: true})
		}
	}
	c.placer.ForgetExecutors()
	return nil
}

func (Teardown) apply(c *Core) error {
	if c.connection.tearingDown {
		return nil
	}
	c.connection.tearingDown = true
	c.stopLaunching()
	if c.connection.connected {
		c.sendOnceStored(&Call{Type: sched.Call_TEARDOWN})
	}
	return nil
}

func (Interrupt) apply(c *Core) error {
	c.stopLaunching()
	for _, a := range c.attemptsOnCluster() {
		if a.task.worker == nil {
			a.kill(attempt.Interrupted)
		}
	}
	for _, j := range c.jobs.byAge {
		j.kind.stopWorkers(attempt.Interrupted)
	}
	return nil
}

func (c *Core) stopLaunching() {
	c.stopping = true
	c.schedules.Stop()
	for _, j := range c.jobs.byAge {
		c.placer.Update(&j.placement)
		if j.state() == status.Running {
			j.save() // its record notes when it was interrupted
		}
	}
}

func (a Answered) apply(c *Core) error {
	call, n := a.Call, &c.connection
	if call.Type == sched.Call_TEARDOWN && a.Fate == Applied {
		return FrameworkRemoved{Why: "the framework was torn down"}.apply(c)
	}
	if a.Fate == NotApplied {
		c.tellAttempts(call.Launches, attempt.LaunchNotSent)
	}
	if call.Subscription != n.subscription || !n.connected {
		// The next subscription voids the call's offers, and asks about its launches.
		c.tellAttempts(call.Launches, attempt.LaunchTaken)
		return nil
	}
	c.offers.answered(call, a.Fate)
	switch {
	case call.Type == sched.Call_REVIVE || call.Type == sched.Call_SUPPRESS:
	case call.Type == sched.Call_ACCEPT && a.Fate == Applied:
		c.tellAttempts(call.Launches, attempt.LaunchTaken)
	case call.Type == sched.Call_ACCEPT:
		// It may still arrive. Once its offers are declined it can launch nothing.
		c.tellAttempts(call.Launches, attempt.LaunchUnanswered)
		c.send(&Call{Type: sched.Call_DECLINE, OfferIDs: call.OfferIDs, recalls: call.Launches})
	case a.Fate != Applied:
		n.repeatLater(call)
	case call.recalls != nil:
		c.tellAttempts(call.recalls, attempt.OffersDeclined)
		c.offers.WantDeclinedOffers()
	}
	return nil
}

func (c *Core) tellAttempts(launches []Launch, news attempt.Kind) {
	for i := range launches {
		if a := c.jobs.liveAttempt(launches[i].Attempt); a != nil {
			a.handle(attempt.Event{Kind: news})
		}
	}
}

// repeatLater leaves out the call's filter, which could now outlive a later REVIVE.
func (n *connection) repeatLater(failed *Call) {
	n.failedCalls = append(n.failedCalls, &Call{Type: failed.Type, OfferIDs: failed.OfferIDs, recalls: failed.recalls})
	if !n.alarm.IsSet() {
		n.core.clock.Set(&n.alarm, n.core.clock.In(failedCallPause))
	}
}

// Wake makes the failed calls again.
func (n *connection) Wake() {
	for _, call := range n.failedCalls {
		n.core.send(call)
	}
	n.failedCalls = nil
}

package core

import (
	"log/slog"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/core/offerflow"
	"example.com/mesos-scheduler/internal/core/placement"
)

// One event may offer room for hundreds of thousands of tasks. Launched at once,
// they would fill memory, and their updates would wait so long for their
// acknowledgements that Mesos would send them again. So a round takes a limited
// number of agents, and the next waits while many launches are unanswered. An
// ACCEPT queues behind the acknowledgements before it, so we launch as fast as
// the master takes calls, and no faster.
const (
	agentsPerRound = 128
	maxLaunching   = 4096
)

// offerDesk turns the decisions of placement and of the offer flow into calls.
// It is the [placement.Listener].
type offerDesk struct {
	core  *Core
	flow  offerflow.Flow
	alarm clock.Alarm
	// launches are those of the current round.
	launches map[*placement.Agent][]Launch
	// launching counts the launches in ACCEPTs that have no answer yet.
	launching int
}

func (d *offerDesk) start(c *Core) {
	d.core, d.launches, d.alarm.Owner = c, map[*placement.Agent][]Launch{}, d
}

// runRounds answers the offers that wait. An ACCEPT leaves once its attempts are stored.
func (d *offerDesk) runRounds() {
	c := d.core
	var toDecline []string
	for c.placer.OffersWait() && (d.launching < c.config.MaxLaunching || !c.placer.TasksWait()) {
		used, declined := c.placer.Round(c.config.AgentsPerRound)
		for _, offers := range used {
			launches := d.launches[offers.Agent]
			c.effects.Launched += len(launches)
			c.sendOnceStored(d.withFilter(&Call{Type: sched.Call_ACCEPT, AgentID: offers.Agent.Address().ID, OfferIDs: offers.IDs, Launches: launches}))
		}
		clear(d.launches)
		c.settle() // which may make more tasks ready
		toDecline = append(toDecline, declined...)
		d.flow.RoundEnded(c.clock.Now(), len(used) > 0)
	}
	if len(toDecline) > 0 {
		c.send(d.withFilter(&Call{Type: sched.Call_DECLINE, OfferIDs: toDecline}))
	}
}

func (d *offerDesk) addLaunch(agent *placement.Agent, launch Launch) {
	d.launches[agent] = append(d.launches[agent], launch)
}

func (d *offerDesk) withFilter(call *Call) *Call {
	d.launching += len(call.Launches)
	call.filter, call.RefuseFor = d.flow.SendingFilter(), offerflow.RefuseFor
	return call
}

// answered takes the answer to any call of the current subscription.
func (d *offerDesk) answered(call *Call, fate Fate) {
	switch {
	case call.filter != 0:
		d.launching -= len(call.Launches)
		d.flow.FilterAnswered(call.filter)
	case call.Type == sched.Call_REVIVE || call.Type == sched.Call_SUPPRESS:
		d.flow.Answered(d.core.clock.Now(), fate == Applied)
	}
}

// reviveOrSuppress ends every step.
func (d *offerDesk) reviveOrSuppress() {
	c := d.core
	c.placer.Review()
	if !c.connection.connected || c.connection.tearingDown {
		c.clock.Clear(&d.alarm)
		return
	}
	call, askAgainAt := d.flow.Decide(c.clock.Now(), offerflow.Situation{TasksWait: c.placer.TasksWait(), OffersWait: c.placer.OffersWait()})
	c.clock.Set(&d.alarm, askAgainAt)
	switch call {
	case offerflow.Revive:
		c.send(&Call{Type: sched.Call_REVIVE})
	case offerflow.Suppress:
		c.send(&Call{Type: sched.Call_SUPPRESS})
	}
}

// Wake has nothing to do: the step that it causes ends in reviveOrSuppress.
func (d *offerDesk) Wake() {}

func (d *offerDesk) disconnected() {
	d.core.placer.DropOffers()
	d.flow, d.launching = offerflow.New(d.core.clock.Now()), 0
}

func (d *offerDesk) WantDeclinedOffers()                { d.flow.WantDeclinedOffers() }
func (d *offerDesk) ExecutorsChanged()                  { d.core.saveMeta() }
func (d *offerDesk) Note(level slog.Level, text string) { d.core.notef(level, "%s", text) }

func (d *offerDesk) GiveBack(offerIDs []string) {
	d.core.send(&Call{Type: sched.Call_DECLINE, OfferIDs: offerIDs})
}

func (d *offerDesk) ShutDown(agentID, executorID string) bool {
	if d.core.connection.connected {
		d.core.sendOnceStored(&Call{Type: sched.Call_SHUTDOWN, AgentID: agentID, ExecutorID: executorID})
	}
	return d.core.connection.connected
}

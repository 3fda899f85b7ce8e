package core

import (
	"log/slog"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/offers"
)

const (
	// maxStrikes is how many launches in a row may fail on an agent before it
	// is avoided, for a time that doubles until a launch there succeeds.
	maxStrikes     = 3
	firstAvoidance = time.Minute
	maxAvoidance   = 30 * time.Minute
	// forgetAgentAfter bounds the list of agents on a cluster whose machines come and go.
	forgetAgentAfter = 24 * time.Hour
)

// agent is what offers and our own tasks tell of an agent.
type agent struct {
	record *AgentRecord
	host   offers.Host
	lost   bool

	tasks      []*task // live ones
	executors  []*executor
	claims     []*claim
	inUse      offers.Resources
	portsInUse int
	capacity   offers.Resources

	// bid is set until its round has ended. The rest tells of the last round that it was in.
	bid                     *bid
	offeredAt               time.Time
	offered, left           offers.Resources
	offeredPorts, leftPorts int
	declined                bool
	declinedFor             *queue

	strikes, avoidances int
	alarm               alarm // set while it is avoided
}

func (a *agent) avoided() bool { return a.alarm.isSet() }

func (a *agent) maintenance() time.Time {
	if a.host.Maintenance == nil {
		return time.Time{}
	}
	return time.Unix(0, a.host.Maintenance.Start.Nanoseconds).UTC()
}

func (c *Core) agentFor(record *AgentRecord) *agent {
	a := c.agents[record.ID]
	if a == nil {
		a = &agent{record: record, host: offers.Host{Hostname: record.Hostname}}
		a.alarm.owner = a
		c.agents[record.ID] = a
		c.agentsByAge = append(c.agentsByAge, a)
	}
	return a
}

func (c *Core) agentOffering(offer *mesos.Offer) *agent {
	address := offer.GetURL().GetAddress()
	record := AgentRecord{ID: offer.AgentID.Value, Hostname: offer.Hostname, IP: address.GetIP(), Port: int(address.Port)}
	a := c.agents[record.ID]
	if a == nil || *a.record != record {
		stored := record
		a = c.agentFor(&stored)
		a.record = &stored
	}
	a.host, a.lost = offers.HostOf(offer), false
	return a
}

func (c *Core) noteBid(b *bid) {
	a := b.agent
	a.offeredAt, a.offered, a.offeredPorts = c.now, b.pool.Free(), b.pool.FreePorts()
	// An offer can come before the update that explains it, and would then
	// count a task's room twice. So the larger of the two is all that is sure.
	c.setCapacity(a, a.capacity.Max(a.offered))
	c.noteExecutors(b)
}

func (c *Core) setCapacity(a *agent, capacity offers.Resources) {
	c.capacity = c.capacity.Minus(a.capacity).Plus(capacity)
	a.capacity = capacity
}

// failed handles the end of an executor or of a whole agent. Updates for their
// tasks normally come too, but not for an agent that missed a master failover.
func (c *Core) failed(failure *sched.Event_Failure) {
	a := c.agents[failure.AgentID.Value]
	if a == nil {
		return
	}
	if failure.ExecutorID != nil {
		c.executorExited(a, failure.ExecutorID.Value)
		return
	}
	c.notef(slog.LevelWarn, "agent %s is lost or unreachable", a.record.Hostname)
	a.lost = true
	c.setCapacity(a, offers.Resources{})
	for _, t := range a.tasks {
		if t.unreachableSince.IsZero() {
			c.askAt(t, c.now)
		}
	}
}

// launchFailed counts against an agent if the same job starts elsewhere. At
// most half of the agents are avoided: beyond that the fault is not theirs.
func (c *Core) launchFailed(a *agent, j *jobState) {
	a.strikes++
	if a.strikes < maxStrikes || a.avoided() || j.lastStarter == nil || j.lastStarter == a || 2*(c.avoided+1) > len(c.agents) {
		return
	}
	span := backOff(firstAvoidance, a.avoidances, maxAvoidance)
	c.notef(slog.LevelWarn, "avoiding agent %s for %v: %d launches failed there that succeed elsewhere", a.record.Hostname, span, a.strikes)
	a.avoidances++
	c.avoided++
	c.setAlarm(&a.alarm, c.now.Add(span))
}

func (a *agent) wake(c *Core) {
	c.avoided--
	c.wantOffersNow()
}

func (c *Core) forgetIdleAgents() {
	c.agentsByAge = slices.DeleteFunc(c.agentsByAge, func(a *agent) bool {
		idle := len(a.tasks)+len(a.executors) == 0 && a.bid == nil && !a.avoided() && (a.lost || c.now.Sub(a.offeredAt) > forgetAgentAfter)
		if idle {
			c.setCapacity(a, offers.Resources{})
			delete(c.agents, a.record.ID)
		}
		return idle
	})
}

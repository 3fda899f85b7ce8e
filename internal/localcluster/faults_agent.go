package localcluster

import (
	"fmt"
	"maps"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

func (c *Cluster) injectIntoAgent(fault Fault) error {
	a, err := c.findAgent(fault.Agent)
	if err != nil {
		return err
	}
	if a.link == removed || a.link == gone {
		return fmt.Errorf("agent %s is %s, for good", a.id.Value, a.link)
	}
	switch fault.Type {
	case AgentDisconnected:
		c.disconnectAgent(a)
	case AgentUnreachable:
		c.markUnreachable(a)
	case DrainAgent:
		c.drain(a)
	case FailLaunches:
		a.failsLaunches = true
	case Maintenance:
		window := &mesos.Unavailability{Start: mesos.TimeInfo{Nanoseconds: time.Now().Add(fault.After).UnixNano()}}
		if fault.Duration > 0 {
			window.Duration = &mesos.DurationInfo{Nanoseconds: fault.Duration.Nanoseconds()}
		}
		c.setUnavailability(a, window)
	case RemoveAgent:
		c.removeAgent(a, removed, mesos.TASK_LOST, mesos.REASON_AGENT_REMOVED, "Agent "+a.hostname+" removed: the agent unregistered")
	case AgentGone:
		c.removeAgent(a, gone, mesos.TASK_GONE_BY_OPERATOR, mesos.REASON_AGENT_REMOVED_BY_OPERATOR, "Agent has been marked gone")
	default:
		a.draining, a.failsLaunches = false, false
		if a.unavailability != nil {
			c.setUnavailability(a, nil)
		}
		c.reconnect(a)
	}
	return nil
}

func (c *Cluster) setLink(a *agent, to link) {
	c.timers.cancel(a.comeback)
	if a.link == returning {
		c.returning--
	}
	if a.link = to; to == returning {
		c.returning++
	}
}

func (c *Cluster) disconnectAgent(a *agent) {
	if a.link != registered {
		return
	}
	c.setLink(a, disconnected)
	c.rescindAll(a)
	for _, t := range inLaunchOrder(maps.Keys(a.tasks)) {
		if f := t.client.framework; !f.info.GetCheckpoint() {
			f.sendStatus(masterStatus(t.id, &a.id, mesos.TASK_LOST, mesos.REASON_AGENT_DISCONNECTED, "Agent "+a.hostname+" disconnected"))
			c.terminate(t, 0)
			c.forget(t)
		}
	}
	for _, e := range slices.Clone(a.executors) {
		if !e.client.framework.info.GetCheckpoint() {
			c.shutDownExecutor(e)
		}
	}
}

func (c *Cluster) markUnreachable(a *agent) {
	if a.link == unreachable {
		return
	}
	a.unreachableSince, a.deferred = &mesos.TimeInfo{Nanoseconds: time.Now().UnixNano()}, nil
	c.loseAgent(a, unreachable, mesos.TASK_UNREACHABLE, mesos.REASON_AGENT_REMOVED, "health check timed out")
}

func (c *Cluster) removeAgent(a *agent, to link, state mesos.TaskState, reason mesos.TaskStatus_Reason, message string) {
	a.unreachableSince = nil
	c.loseAgent(a, to, state, reason, message)
	for t := range a.tasks {
		c.terminate(t, 0)
		c.forget(t)
	}
	for _, e := range slices.Clone(a.executors) {
		c.shutDownExecutor(e)
	}
}

// loseAgent tells frameworks of an agent's tasks, its offers and itself, in that order.
func (c *Cluster) loseAgent(a *agent, to link, state mesos.TaskState, reason mesos.TaskStatus_Reason, message string) {
	if a.link != returning { // A new leader has not heard of the tasks.
		for _, t := range inLaunchOrder(maps.Keys(a.tasks)) {
			status := masterStatus(t.id, &a.id, state, reason, message)
			status.UnreachableTime = a.unreachableSince
			t.client.framework.sendStatus(status)
		}
	}
	c.setLink(a, to)
	c.rescindAll(a)
	c.rescindInverseOffers(a)
	for _, f := range c.frameworks {
		f.send(&scheduler.Event{Type: scheduler.Event_FAILURE, Failure: &scheduler.Event_Failure{AgentID: &a.id}})
	}
}

// reconnect registers an agent again, which then sends the updates that it has kept.
func (c *Cluster) reconnect(a *agent) {
	was := a.link
	c.setLink(a, registered)
	c.reconsider(a, true)
	if was == registered {
		return
	}
	for _, t := range inLaunchOrder(maps.Keys(a.tasks)) {
		t.client.framework.forgotten = false
		if was == unreachable {
			if len(t.updates) > 0 {
				t.reported, t.healthy = t.updates[0].state, t.updates[0].healthy
			}
			t.sendKnownState(mesos.REASON_AGENT_REREGISTERED, "Unreachable agent re-reregistered")
		}
		c.forward(t, c.cfg.UpdateRetryInterval)
	}
	for _, kill := range a.deferred {
		kill()
	}
	a.deferred = nil
}

func (c *Cluster) drain(a *agent) {
	a.draining = true
	c.rescindAll(a)
	for _, t := range inLaunchOrder(maps.Keys(a.tasks)) {
		t.drained = true
		c.killTask(t, nil)
	}
}

package core

import (
	"fmt"
	"strings"
	"time"

	"example.com/mesos-scheduler/offers"
)

// reasonLife bounds how often a shape is compared with every agent.
const reasonLife = time.Second

// offerDue is how long an offer may take before its absence needs explaining.
const offerDue = 3 * time.Second

// waitingReason says why a job's tasks wait. It is worked out when someone
// asks, from what each agent last offered, so offer rounds pay nothing for it.
func (c *Core) waitingReason(j *jobState) string {
	switch {
	case j.ended():
		return ""
	case j.savingError != "" && j.Tally.Running > j.live:
		return "outputs cannot be saved yet: " + j.savingError
	case j.Halt != "" || c.interrupted:
		return ""
	case len(j.WaitsFor) > 0:
		var names []string
		for _, parent := range j.WaitsFor {
			names = append(names, parent.Name)
		}
		return "runs after " + strings.Join(names, ", ")
	case j.counts().Pending == 0:
		return c.unreachableReason(j)
	case c.missingService(j.current) != "":
		return fmt.Sprintf("service %s has no healthy instance", c.missingService(j.current))
	case !c.link.connected:
		return "not connected to the master"
	case j.atMaxRunning():
		return fmt.Sprintf("at max_running (%d)", j.spec().MaxRunning)
	}
	for _, q := range j.queues {
		if q.class != nil {
			return c.offerReason(q)
		}
	}
	return "backing off before a retry, after " + j.trouble
}

// unreachableReason explains the tail of a job that hangs on an unreachable agent.
func (c *Core) unreachableReason(j *jobState) string {
	const worthAScan = 1000
	if len(j.open) > worthAScan {
		return ""
	}
	for _, t := range j.openTasks() {
		if t.live() && !t.unreachableSince.IsZero() {
			left := t.unreachableSince.time().Add(c.config.UnreachableGrace).Sub(c.now).Round(time.Second)
			return fmt.Sprintf("agent %s is unreachable; its tasks count as lost in %v", t.agent.record.Hostname, max(left, 0))
		}
	}
	return ""
}

func (c *Core) offerReason(q *queue) string {
	k := q.class
	if k.reason == "" || c.now.Sub(k.reasonAt) >= reasonLife {
		k.reason, k.reasonAt = c.explain(q), c.now
	}
	if first := k.queues[0]; first.Spec.Priority > q.Spec.Priority {
		return fmt.Sprintf("job %s has higher priority; %s", first.job.Name, k.reason)
	}
	return k.reason
}

func (c *Core) explain(q *queue) string {
	if c.hold != nil && c.hold.queue.class == q.class {
		return fmt.Sprintf("agent %s is being kept for it until enough tasks there have ended", c.hold.agent.record.Hostname)
	}
	shortfall := q.need.Shortfall(c.now)
	seen, busy := false, false
	for _, a := range c.agentsByAge {
		if a.offeredAt.IsZero() || a.lost {
			continue
		}
		seen = true
		c.weigh(shortfall, q, a)
		busy = busy || c.fitsOnceIdle(q, a)
	}
	switch text := shortfall.String(); {
	case text == "" && c.now.Sub(q.job.waitingSince) < offerDue:
		return "waiting for an offer"
	case !seen:
		return "no offer has come: the agents may be full, or their resources reserved for another role"
	case text == "":
		return "waiting for an offer: other frameworks may be using the agents that fit"
	case busy:
		return "waiting for running tasks to end: " + text
	default:
		return text
	}
}

// fitsOnceIdle reports whether it is our own tasks that keep a queue off an agent.
func (c *Core) fitsOnceIdle(q *queue, a *agent) bool {
	return len(a.tasks) > 0 && q.need.Fits(a.left.Plus(a.inUse), a.leftPorts+a.portsInUse) && q.need.Allows(&a.host, c.now) && c.barrier(q, a) == ""
}

// weigh adds what an agent had left after its last offer to an explanation.
func (c *Core) weigh(shortfall *offers.Shortfall, q *queue, a *agent) {
	if barrier := c.barrier(q, a); barrier != "" {
		shortfall.RuleOut(barrier)
		return
	}
	free := a.left
	if q.Spec.Executor != nil && a.executorOf(q) == nil {
		free = free.Minus(ExecutorResources()).Max(offers.Resources{})
	}
	if q.need.Fits(free, a.leftPorts) && !q.need.Fits(free.Minus(a.claimedFrom(q)).Max(offers.Resources{}), a.leftPorts) {
		shortfall.RuleOut("room kept for service " + a.claims[0].job.Name)
		return
	}
	shortfall.Add(&a.host, free, a.leftPorts)
}

func (c *Core) declineReason(a *agent) string {
	q := a.declinedFor
	switch {
	case !a.declined:
		return ""
	case c.hold != nil && c.hold.agent == a:
		return "held to make room for job " + c.hold.queue.job.Name
	case q == nil:
		return "no task was waiting"
	}
	shortfall := q.need.Shortfall(a.offeredAt)
	c.weigh(shortfall, q, a)
	if text := shortfall.String(); text != "" {
		return fmt.Sprintf("job %s: %s", q.job.Name, text)
	}
	return fmt.Sprintf("job %s could not use it at the time", q.job.Name)
}

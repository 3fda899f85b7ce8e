package core

import (
	"log/slog"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

const (
	// starveAfter is how long a queue is passed over before room is made for it.
	starveAfter = 10 * time.Second
	// firstHold doubles, up to MaxHold, each time that it was too short.
	firstHold = time.Minute
)

// hold keeps one agent's offers until they add up to a large task. Without it,
// smaller tasks of lower rank would take each crumb as it comes free.
type hold struct {
	queue  *queue
	agent  *agent
	offers []*mesos.Offer
	alarm  alarm
}

// excludes lets through the queue's own shape, and whatever has higher priority.
func (h *hold) excludes(q *queue) bool {
	return q.shape != h.queue.shape && q.Spec.Priority <= h.queue.Spec.Priority
}

func (c *Core) isStarving(q *queue) bool {
	return c.now.Sub(q.job.waitingSince) >= starveAfter && c.now.Sub(q.heldLast) >= starveAfter
}

// holdInstead starts a hold, if a launch on b would take room that a starving
// queue could have once our batch tasks there have ended.
func (c *Core) holdInstead(b *bid, starving []*queue) bool {
	if c.hold != nil || len(b.launches) > 0 {
		return false
	}
	a := b.agent
	for _, q := range starving {
		room, ports := b.pool.Free(), b.pool.FreePorts()
		for _, t := range a.tasks {
			if !t.job.isService() && t.job != q.job {
				room, ports = room.Plus(t.queue.need.Resources), ports+t.queue.need.Ports
			}
		}
		if q.Spec.Executor != nil {
			room = room.Minus(ExecutorResources())
		}
		if q.need.Fits(room, ports) && q.need.Allows(&a.host, c.now) && c.barrier(q, a) == "" {
			c.hold = &hold{queue: q, agent: a}
			c.hold.alarm.owner = c.hold
			c.setAlarm(&c.hold.alarm, c.now.Add(backOff(firstHold, q.holds, MaxHold)))
			c.notef(slog.LevelDebug, "holding the offers of agent %s for job %s", a.record.Hostname, q.job.Name)
			return true
		}
	}
	return false
}

func (c *Core) takeHeldOffers(a *agent) []*mesos.Offer {
	if c.hold == nil || c.hold.agent != a {
		return nil
	}
	held := c.hold.offers
	c.hold.offers = nil
	return held
}

func (h *hold) wake(c *Core) {
	h.queue.holds++
	h.queue.heldLast = c.now
	c.releaseHold()
}

// releaseHold gives the offers back, with no filter, since others may fit them.
func (c *Core) releaseHold() {
	if len(c.hold.offers) > 0 {
		c.send(&Call{Type: sched.Call_DECLINE, OfferIDs: offerIDs(c.hold.offers)})
	}
	c.dropHold()
	c.wantOffersNow()
}

func (c *Core) dropHold() {
	if c.hold != nil {
		c.setAlarm(&c.hold.alarm, time.Time{})
		c.hold = nil
	}
}

package core

import (
	"slices"
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/status"
)

// keptServiceAttempts bounds the history of an instance, which may restart for ever.
const keptServiceAttempts = 10

// launch starts the next task of a queue on a bid that fits it.
func (c *Core) launch(q *queue, b *bid) {
	j := q.job
	var t *task
	if len(q.ready) > 0 {
		t, q.ready[0], q.ready = q.ready[0], nil, q.ready[1:]
		t.ready = false
	} else {
		t = c.addNextTask(q)
		t.since = momentOf(j.readyAt)
	}
	t.Launches++
	attempt := AttemptRecord{Number: t.Launches, Agent: b.agent.record, FrameworkID: c.link.frameworkID,
		UniqueKeys: q.need.UniqueKeys(&b.agent.host), Launched: c.now}
	launch := Launch{Version: q.VersionRecord, ServiceEnv: c.serviceEnv(q), Waited: c.now.Sub(t.since.time())}

	if q.Spec.Executor != nil {
		e := c.provideExecutor(q, b)
		attempt.ExecutorID, launch.ExecutorID, launch.ExecutorResources = e.id, e.id, e.resources
	}
	launch.Resources, _ = b.pool.Take(q.need.Resources)
	for _, name := range q.Spec.Ports {
		port, resource, _ := b.pool.TakePort(c.portPick)
		c.portPick++
		if attempt.Ports == nil {
			attempt.Ports = map[string]int{}
		}
		attempt.Ports[name] = port
		launch.Ports, launch.Resources = append(launch.Ports, port), append(launch.Resources, resource)
	}

	if j.isService() && len(t.Attempts) >= keptServiceAttempts {
		t.Attempts = slices.Delete(t.Attempts, 0, 1)
	}
	t.Attempts = append(t.Attempts, attempt)
	launch.Attempt = t.attemptID()
	b.launches = append(b.launches, launch)

	c.occupy(t, b.agent)
	t.accepting = true
	if j.Started.IsZero() {
		j.Started = c.now
	}
	j.waitingSince, q.holds = c.now, 0
	c.saveTask(t)
}

// accepted says that the master has had the launches, or never will. If it
// stays silent about one for the given time, we ask.
func (c *Core) accepted(launches []Launch, silence time.Duration) {
	for i := range launches {
		if t := c.currentTask(launches[i].Attempt); t != nil && t.live() {
			t.accepting = false
			if t.phase == staging && t.nextAsk.IsZero() {
				t.nextAsk = momentOf(c.now.Add(silence))
			}
			c.rearm(t)
		}
	}
}

// void follows an ACCEPT that failed, and may still arrive. Once its offers are
// declined it can launch nothing, and only then is an answer about its tasks final.
func (c *Core) void(accept *Call) {
	for i := range accept.Launches {
		if t := c.currentTask(accept.Launches[i].Attempt); t != nil {
			t.voiding = true
			if t.unheardOf() && t.doubt == nil {
				t.doubt = &doubt{verdict: neverArrived()}
			}
		}
	}
	c.send(&Call{Type: sched.Call_DECLINE, OfferIDs: accept.OfferIDs, voids: accept.Launches})
}

func (c *Core) neverSent(launches []Launch) {
	for i := range launches {
		if t := c.currentTask(launches[i].Attempt); t != nil && t.phase == staging {
			c.endAttempt(t, neverArrived())
		}
	}
}

func neverArrived() verdict {
	return verdict{outcome: status.OutcomeDropped, cause: "the launch did not reach the master"}
}

// unheardOf reports whether nothing shows yet that the attempt has reached its agent.
func (t *task) unheardOf() bool { return t.phase == staging && t.unreachableSince.IsZero() }

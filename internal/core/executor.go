package core

import (
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

const (
	// executorIdle outlasts an allocation round, so that the next task finds the executor still there.
	executorIdle = 3 * time.Second
	// SHUTDOWN has no answer but a FAILURE event, and either may be lost. So it is
	// repeated, with a back-off and for about a day, until the executor is seen to be gone.
	shutdownTries = 100
	shutdownPause = 5 * time.Second
)

// executor is a custom executor on an agent. One that we only know from an
// offer or from the store has no queue: it gets no new task until a launch
// arrives at the same id.
type executor struct {
	id    string
	agent *agent
	queue *queue
	// resources must be the same in every launch under this id.
	resources []mesos.Resource
	tasks     int
	shutdowns int
	alarm     alarm // set while it is idle
}

func (c *Core) executorOn(a *agent, id string) *executor {
	if e := a.executor(id); e != nil {
		return e
	}
	e := &executor{id: id, agent: a}
	e.alarm.owner = e
	a.executors = append(a.executors, e)
	c.countExecutorTask(e, 0)
	c.saveMeta()
	return e
}

func (a *agent) executor(id string) *executor {
	if i := slices.IndexFunc(a.executors, func(e *executor) bool { return e.id == id }); i >= 0 {
		return a.executors[i]
	}
	return nil
}

func (a *agent) executorOf(q *queue) *executor {
	if i := slices.IndexFunc(a.executors, func(e *executor) bool { return e.queue == q }); i >= 0 {
		return a.executors[i]
	}
	return nil
}

func (b *bid) hasExecutorFor(q *queue) bool {
	e := b.agent.executorOf(q)
	return e != nil && slices.Contains(b.executors, e.id)
}

func (a *agent) closingExecutorFor(q *queue) bool {
	return slices.ContainsFunc(a.executors, func(e *executor) bool {
		return e.shutdowns > 0 && (e.queue == q || e.queue == nil)
	})
}

// provideExecutor returns the executor for a launch. Unless the offer lists it,
// room is left for it: it may still be on its way, or it may have exited.
func (c *Core) provideExecutor(q *queue, b *bid) *executor {
	e := b.agent.executorOf(q)
	if b.hasExecutorFor(q) {
		return e
	}
	resources, _ := b.pool.Take(ExecutorResources())
	if e == nil || e.tasks == 0 {
		if e != nil {
			e.queue = nil
		}
		e = c.executorOn(b.agent, c.config.ExecutorID(q.VersionRecord, resources))
		e.queue, e.resources = q, resources
	}
	b.executors = append(b.executors, e.id)
	return e
}

func (c *Core) countExecutorTask(e *executor, delta int) {
	if e.tasks += delta; e.tasks == 0 {
		c.setAlarm(&e.alarm, c.now.Add(executorIdle))
	} else {
		c.setAlarm(&e.alarm, time.Time{})
	}
}

func (e *executor) wake(c *Core) {
	if e.shutdowns == shutdownTries {
		c.executorExited(e.agent, e.id)
		return
	}
	c.setAlarm(&e.alarm, c.now.Add(backOff(shutdownPause, e.shutdowns, reconcileEvery)))
	if c.link.connected {
		e.shutdowns++
		c.sendOnceStored(&Call{Type: sched.Call_SHUTDOWN, AgentID: e.agent.record.ID, ExecutorID: e.id})
	}
}

func (c *Core) executorExited(a *agent, id string) {
	if a.bid != nil {
		a.bid.executors = without(a.bid.executors, id)
	}
	if e := a.executor(id); e != nil && e.tasks == 0 {
		c.setAlarm(&e.alarm, time.Time{})
		a.executors = without(a.executors, e)
		c.saveMeta()
		c.wantOffersNow()
	}
}

// noteExecutors learns from an offer of executors that we did not know, and of the end of those that we shut down.
func (c *Core) noteExecutors(b *bid) {
	for _, e := range slices.Clone(b.agent.executors) {
		if e.shutdowns > 0 && !slices.Contains(b.executors, e.id) {
			c.executorExited(b.agent, e.id)
		}
	}
	for _, id := range b.executors {
		c.executorOn(b.agent, id)
	}
}

func (c *Core) executorRecords() []ExecutorRecord {
	var records []ExecutorRecord
	for _, a := range c.agentsByAge {
		for _, e := range a.executors {
			records = append(records, ExecutorRecord{ID: e.id, Agent: a.record})
		}
	}
	return records
}

func (c *Core) forgetExecutors(a *agent) {
	for _, e := range slices.Clone(a.executors) {
		c.executorExited(a, e.id)
	}
}

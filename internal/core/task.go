package core

import (
	"cmp"
	"slices"
	"time"

	"example.com/mesos-scheduler/status"
)

// phase is how far a task's current attempt has come. Updates only move it forward.
type phase uint8

const (
	waiting phase = iota // it has no current attempt
	staging
	starting
	running
	killing
	saving // it has finished, and its outputs are being saved
)

func (p phase) String() string {
	return [...]string{"waiting", "staging", "starting", "running", "killing", "saving"}[p]
}

// task is an open task: one that has a record but no result yet.
type task struct {
	TaskRecord
	job   *jobState
	queue *queue
	alarm alarm
	// since is when it last became ready. For an instance in a rollout, created is when its time began.
	since, created moment
	// ready is set while it is in its queue.
	ready, unsaved bool
	watch
}

// watch is what is known of the current attempt beyond its record. None of it
// is stored: reconciliation restores it. The small fields are side by side, as
// hundreds of thousands of tasks may run.
type watch struct {
	agent     *agent
	agentSlot int32
	phase     phase
	// accepting is set until the ACCEPT can no longer be overtaken by a KILL or RECONCILE.
	// voiding is set too once that waits only for its offers to be void.
	accepting, voiding bool
	// unanswered is set from a subscription until Mesos has spoken of the attempt.
	unanswered     bool
	savingInFlight bool
	restored       bool
	failedCheck    bool
	killedFor      killReason

	// nextAsk and nextKill are when to send those calls; asks and kills count
	// them, for the back-off. While saving, asks counts failed downloads.
	asks, kills       uint8
	nextAsk, nextKill moment

	runningSince moment // of an instance, by our clock
	// unreachableSince is also when saving began to fail.
	unreachableSince moment
	// outage is the master's stamp on the agent's absence. A new one means that it was back in between.
	outage int64
	doubt  *doubt
}

func (t *task) live() bool              { return t.phase != waiting && t.phase != saving }
func (t *task) attempt() *AttemptRecord { return &t.Attempts[len(t.Attempts)-1] }

func byJobAndIndex(a, b *task) int { return cmp.Or(cmp.Compare(a.Job, b.Job), a.Index-b.Index) }

func (t *task) attemptID() AttemptID {
	return AttemptID{Name: t.job.Name, Job: t.Job, Index: t.Index, Number: t.attempt().Number}
}

func (t *task) state() status.State {
	switch {
	case t.Result != "":
		return t.Result
	case t.phase == waiting:
		return status.Pending
	}
	return status.Running
}

// SandboxOf returns where the files of an attempt are. A command task's executor has the task's id.
func SandboxOf(id AttemptID, a *AttemptRecord) Sandbox {
	sandbox := Sandbox{Agent: *a.Agent, FrameworkID: a.FrameworkID, ExecutorID: a.ExecutorID}
	if a.ExecutorID == "" {
		sandbox.ExecutorID = id.String()
	}
	return sandbox
}

// openTask returns the open task that an id belongs to, whichever of its attempts it names.
func (c *Core) openTask(id AttemptID) *task {
	if j := c.jobs[id.Job]; j != nil && j.Name == id.Name {
		return j.open[id.Index]
	}
	return nil
}

// currentTask returns the task whose current attempt has the id.
func (c *Core) currentTask(id AttemptID) *task {
	if t := c.openTask(id); t != nil && t.phase != waiting && t.attempt().Number == id.Number {
		return t
	}
	return nil
}

func (c *Core) liveTasks() []*task {
	tasks := make([]*task, 0, c.liveAttempts)
	for _, a := range c.agentsByAge {
		tasks = append(tasks, a.tasks...)
	}
	return tasks
}

func (c *Core) addTask(q *queue, record TaskRecord) *task {
	t := &task{TaskRecord: record, job: q.job, queue: q, since: momentOf(c.now), created: momentOf(c.now)}
	t.Job, t.Version, t.alarm.owner = q.Job, q.Number, t
	q.job.open[t.Index] = t
	q.tasks++
	return t
}

// addNextTask opens the first task that has no record yet.
func (c *Core) addNextTask(q *queue) *task {
	t := c.addTask(q, TaskRecord{Index: q.job.Next})
	q.job.Next++
	c.saveTask(t)
	return t
}

// enqueue makes a task ready. A batch task runs again by its job's latest spec.
func (c *Core) enqueue(t *task) {
	c.dequeue(t)
	if j := t.job; !j.isService() && t.queue != j.current {
		t.queue.tasks--
		t.queue, t.Version = j.current, j.Version
		t.queue.tasks++
		c.saveTask(t)
	}
	c.touch(t.job)
	if len(t.Attempts) > 0 && t.attempt().GraceEnds.After(c.now) {
		t.job.trouble = t.attempt().Cause
		c.setAlarm(&t.alarm, t.attempt().GraceEnds)
		return
	}
	t.since, t.ready = momentOf(c.now), true
	t.queue.ready = append(t.queue.ready, t)
}

// dequeue stops a waiting task from becoming or being ready.
func (c *Core) dequeue(t *task) {
	c.setAlarm(&t.alarm, time.Time{})
	if t.ready {
		t.queue.ready, t.ready = without(t.queue.ready, t), false
	}
}

func (t *task) wake(c *Core) {
	switch t.phase {
	case waiting:
		c.enqueue(t)
	case saving:
		c.saveOutputsAgain(t)
	default:
		c.chase(t)
	}
}

// endTask records a task's one result, and lets go of it.
func (c *Core) endTask(t *task, result status.State) {
	c.dequeue(t)
	t.Result = result
	t.job.tally(t.Index, result, +1)
	t.queue.tasks--
	delete(t.job.open, t.Index)
	c.saveTask(t)
}

// occupy counts the current attempt as running on an agent.
func (c *Core) occupy(t *task, a *agent) {
	t.watch = watch{agent: a, agentSlot: int32(len(a.tasks)), phase: staging}
	a.tasks = append(a.tasks, t)
	t.job.tally(t.Index, status.Running, +1)
	c.account(t, +1)
	c.setCapacity(a, a.capacity.Max(a.inUse))
}

// vacate takes the current attempt off its agent.
func (c *Core) vacate(t *task) {
	tasks := t.agent.tasks
	last := len(tasks) - 1
	tasks[t.agentSlot], tasks[last].agentSlot = tasks[last], t.agentSlot
	t.agent.tasks = slices.Delete(tasks, last, last+1)
	c.account(t, -1)
	c.heardOf(t)
	c.setAlarm(&t.alarm, time.Time{})

	if t.job.isService() {
		c.claimRoom(t)
	}
	c.flow.useful = true
	if len(t.attempt().UniqueKeys) > 0 {
		c.wantOffersNow()
	}
}

func (c *Core) account(t *task, sign int) {
	j, a, need := t.job, t.agent, t.queue.need.Resources
	if sign > 0 {
		c.inUse, j.inUse, a.inUse = c.inUse.Plus(need), j.inUse.Plus(need), a.inUse.Plus(need)
	} else {
		c.inUse, j.inUse, a.inUse = c.inUse.Minus(need), j.inUse.Minus(need), a.inUse.Minus(need)
	}
	c.liveAttempts += sign
	j.live += sign
	a.portsInUse += sign * t.queue.need.Ports
	for _, key := range t.attempt().UniqueKeys {
		if j.uniqueKeys == nil {
			j.uniqueKeys = map[string]int{}
		}
		j.uniqueKeys[key] += sign
	}
	if id := t.attempt().ExecutorID; id != "" {
		c.countExecutorTask(c.executorOn(a, id), sign)
	}
}

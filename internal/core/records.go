package core

import (
	"fmt"
	"maps"
	"slices"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/core/tally"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// This file copies jobs, tasks and attempts into their records, and back.

// restore rebuilds memory from the store. Its cost follows the jobs and their
// open tasks, however many tasks have ended.
func (c *Core) restore(stored record.Snapshot) error {
	c.connection.frameworkID, c.jobs.lastID = stored.Meta.FrameworkID, stored.Meta.LastJobID
	for _, route := range stored.Meta.Routes {
		c.putRoute(route, stored.Meta.RouteOwners[route.Model])
	}
	for _, u := range stored.Users {
		c.loadUser(u)
	}
	c.placer.RestoreExecutors(stored.Meta.Executors)
	if err := c.schedules.Restore(stored.Plans, stored.Schedules); err != nil {
		return err
	}
	versions := map[record.JobID][]*record.Version{}
	for _, v := range stored.Versions {
		versions[v.Job] = append(versions[v.Job], v)
	}
	for i := range stored.Jobs {
		if err := c.restoreJob(&stored.Jobs[i], versions[stored.Jobs[i].ID]); err != nil {
			return err
		}
	}
	for id, indexes := range stored.Unsuccessful {
		for i, b := 0, c.jobs.batch(id); b != nil && i < len(indexes); i++ {
			b.unsuccessful.set(indexes[i], true)
		}
	}
	if err := c.restoreTasks(stored.OpenTasks); err != nil {
		return err
	}
	c.settle()
	return nil
}

// restoreTasks goes on with no task before all are there, since one may wait for another, or be in a worker.
func (c *Core) restoreTasks(records []record.Task) error {
	var tasks []*task
	for i := range records {
		stored := &records[i]
		j := c.jobs.byID[stored.Job]
		switch {
		case j == nil || j.version(stored.Version) == nil:
			return fmt.Errorf("task %d belongs to job %d, which is missing", stored.Index, stored.Job)
		case stored.Index >= record.FirstWorkerIndex:
			c.jobs.batch(j.id).workers.restoreWorker(j.version(stored.Version), stored)
		}
	}
	for i := range records {
		if stored := &records[i]; stored.Index < record.FirstWorkerIndex {
			tasks = append(tasks, c.jobs.byID[stored.Job].version(stored.Version).restoreTask(stored))
		}
	}
	var orphans []*liveAttempt
	for _, t := range tasks {
		if t.current == nil && t.result == "" {
			t.job.kind.admit(t) // what was left of a back-off is skipped
		} else if a := t.current; a != nil && a.worker != nil && a.worker.own == nil {
			orphans = append(orphans, a)
		}
	}
	for _, a := range orphans {
		a.giveUp(attempt.Ending{Way: attempt.Gone, Cause: "its worker ended while the scheduler was away", Excused: true})
	}
	return nil
}

func (j *jobState) record() record.Job {
	stored := record.Job{
		ID: j.id, Name: j.name, Version: j.current.Number, LastVersion: j.lastVersion, Next: j.nextIndex,
		WaitsFor: slices.Clone(j.waitsFor), Uses: slices.Clone(j.servicesUsed), Inputs: j.inputs,
		Halt: j.halted, ParentFailed: j.haltedByFailure, Message: j.haltMessage,
		StartedVersion: j.startedVersion, Submitted: j.submitted, Started: j.started, Ended: j.endedAt, Idle: j.idle.total(),
		Owner: j.owner.Name, Spent: j.spent, Displaced: j.displaced,
	}
	if j.core.stopping && j.state() == status.Running {
		stored.Interrupted = j.core.clock.Now()
	}
	j.tally.Store(&stored)
	j.failures.Store(&stored)
	j.kind.storeJob(&stored)
	return stored
}

func (c *Core) restoreJob(stored *record.Job, versions []*record.Version) error {
	if len(versions) == 0 {
		return fmt.Errorf("the spec of job %s is missing", stored.Name)
	}
	j := c.addJob(stored.ID, stored.Owner, &versions[0].Spec)
	j.lastVersion, j.nextIndex = stored.LastVersion, stored.Next
	j.waitsFor, j.servicesUsed, j.halted, j.haltMessage = stored.WaitsFor, stored.Uses, stored.Halt, stored.Message
	j.spent, j.displaced = stored.Spent, stored.Displaced
	j.inputs, j.haltedByFailure = stored.Inputs, stored.ParentFailed
	j.submitted, j.started, j.endedAt = stored.Submitted, stored.Started, stored.Ended
	j.idle = c.restoreIdleTime(stored)
	j.tally, j.failures = tally.RestoreTasks(stored), tally.RestoreFailures(stored)
	if j.startedVersion = stored.StartedVersion; j.startedVersion == 0 && stored.Tally.Succeeded > 0 {
		j.startedVersion = stored.Version // format 1 did not say
	}
	j.kind.restoreJob(stored)
	for _, v := range versions {
		if _, err := j.loadVersion(v); err != nil {
			return fmt.Errorf("stored spec: %w", err)
		}
	}
	if j.current = j.version(stored.Version); j.current == nil {
		return fmt.Errorf("the spec of job %s is missing", j.name)
	}
	c.jobs.follow(j)
	return nil
}

func (t *task) record() record.Task {
	stored := record.Task{Job: t.job.id, Index: t.index, Version: t.version.Number, Result: t.result,
		Launches: t.launches, Failures: t.failures, Losses: t.losses,
		Message: t.message, MemMiB: t.memMiB, Cached: t.cached, RanBecause: t.ranBecause}
	if t.current == nil {
		stored.Attempts = slices.Clone(t.past)
	} else {
		stored.Attempts = append(slices.Clip(t.past), t.current.record())
	}
	if t.instance != nil {
		stored.Proven, stored.RetireAt, stored.DiscoveryURL = t.instance.proven, t.instance.retireAt, t.instance.discoveryURL
	}
	return stored
}

// restoreTask opens a stored task, and goes on with its attempt if it has one.
func (v *version) restoreTask(stored *record.Task) *task {
	t := v.addTask(stored.Index)
	t.launches, t.failures, t.losses, t.past = stored.Launches, stored.Failures, stored.Losses, stored.Attempts
	t.memMiB, t.ranBecause = stored.MemMiB, stored.RanBecause
	if t.instance != nil {
		t.instance.proven, t.instance.retireAt, t.instance.discoveryURL = stored.Proven, stored.RetireAt, stored.DiscoveryURL
	}
	last := len(t.past) - 1
	if last < 0 || t.past[last].Outcome != "" {
		return t
	}
	current := t.past[last]
	if t.past = t.past[:last]; last == 0 {
		t.past = nil // frees the array
	}
	if !current.Ended.IsZero() {
		ending := attempt.Ending{Way: attempt.Succeeded, Message: current.Message, SecondHand: current.SecondHand}
		if current.Cause != "" {
			ending.Way, ending.Cause, ending.Code = attempt.Failed, current.Cause, current.Code
		}
		a := t.resumeAttempt(&current, attempt.RestoreSaving(ending))
		a.adopt()
		a.startSaving()
		return t
	}
	machine := attempt.Restore(current.Healthy)
	if current.Worker != "" {
		machine = attempt.NewInWorker() // its worker says again whether it has started
	}
	a := t.resumeAttempt(&current, machine)
	a.adopt()
	if t.instance != nil {
		t.adoptDiscoveryURL()
	}
	switch {
	case t.job.killsItsTasks():
		a.kill(attempt.Cancelled)
	case !stored.RetireAt.IsZero():
		a.killAt(attempt.Retired, stored.RetireAt)
	case current.DisplacedBy != "":
		if a.displace(current.DisplacedBy); a.worker == nil {
			a.core().placer.MarkDisplaced(&a.seat)
		}
	}
	return t
}

func (a *liveAttempt) record() record.Attempt {
	stored := record.Attempt{
		Number: a.number, Agent: a.address, FrameworkID: a.frameworkID, ExecutorID: a.seat.ExecutorID, Ports: a.ports, UniqueKeys: a.seat.UniqueKeys,
		Launched: a.launched.Time(), Started: a.started.Time(), Ended: a.ended.Time(), Healthy: a.healthy,
	}
	if a.worker != nil {
		stored.Worker, stored.CPUSeconds, stored.PeakMemMiB = a.worker.name, a.cpuSeconds, a.peakMemMiB
	}
	if a.displacedBy != nil && (a.State().OnCluster() || a.wasDisplaced()) {
		stored.DisplacedBy = *a.displacedBy
	}
	had := a.seat.Demand.Resources()
	stored.Resources = record.Resources{CPUs: int64(had.CPUs), Mem: int64(had.Mem), Disk: int64(had.Disk), GPUs: int64(had.GPUs)}
	if a.State().OnCluster() {
		return stored
	}
	ending := a.Ending()
	stored.Cause, stored.Code, stored.Message, stored.SecondHand = ending.Cause, ending.Code, ending.Message, ending.SecondHand
	if stored.DisplacedBy != "" {
		stored.Cause = "displaced by job " + stored.DisplacedBy
	}
	if a.State() == attempt.Ended {
		stored.Outcome, stored.WrittenOff, stored.Healthy = ending.Way.Outcome(), ending.Way == attempt.WrittenOff, false
		stored.GraceEnds = a.graceEnds.Time()
	}
	return stored
}

// resumeAttempt makes a stored attempt the task's current one.
func (t *task) resumeAttempt(stored *record.Attempt, machine attempt.Machine) *liveAttempt {
	a := &liveAttempt{
		Machine: machine, task: t, number: stored.Number, address: stored.Agent, frameworkID: stored.FrameworkID, ports: stored.Ports,
		seat:     placement.Seat{Demand: t.list().demand, Ports: slices.Collect(maps.Values(stored.Ports)), UniqueKeys: stored.UniqueKeys, ExecutorID: stored.ExecutorID},
		launched: clock.MomentOf(stored.Launched), started: clock.MomentOf(stored.Started), healthy: stored.Healthy,
	}
	t.current = a
	if stored.Worker != "" {
		a.seat.Agent = a.core().placer.AgentAt(stored.Agent)
		a.core().jobs.batch(t.job.id).workers.restoreHeld(a, stored.Worker)
		return a
	}
	if t.worker != nil {
		a.seat.Demand = t.worker.pool.demandFor(t.version)
	}
	a.countRunning(+1)
	if !a.State().OnCluster() {
		a.ended = clock.MomentOf(stored.Ended)
		return a
	}
	a.seat.Agent = a.core().placer.AgentAt(stored.Agent)
	if shared := a.seat.Agent.Address(); *shared == *a.address {
		a.address = shared // one copy for all the agent's tasks
	}
	a.takeSeat()
	return a
}

package core

import (
	"cmp"
	"time"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

const (
	// launchSilence is how long a launch may go without a word before we ask about it.
	launchSilence = 30 * time.Second
	// causeWait is how long a second-hand failure waits for the agent's own report.
	causeWait = 30 * time.Second
)

// liveAttempt is a task's current attempt, from its launch to its end. Its
// Machine has the state, and this file has what is done on entering each one.
//
// Most attempts are a Mesos task of their own. Others run in a worker, a Mesos task
// that runs many short tasks of one job. Then the attempt's worker field is set. If
// task.worker is set instead, this is the attempt of that worker itself.
type liveAttempt struct {
	attempt.Machine
	task   *task
	number int

	// seat is its room. If it runs in a worker, the room is that worker's.
	seat   placement.Seat
	worker *worker
	// address is how to reach the agent, as it was at the launch.
	address     *record.Agent
	frameworkID string
	ports       map[string]int

	launched, started, ended clock.Moment
	// graceEnds is set if we gave it up on an unreachable agent before the wait for that agent was over.
	graceEnds clock.Moment

	// question is the RECONCILE and killCall the KILL that are due for it, each repeated until it has had its effect.
	question, killCall repeatedCall
	downloads          *downloads
	// displacedBy names the job that it is killed for, if any.
	displacedBy *string
	// placeOnAgent is its position in the attemptIndex.
	placeOnAgent           int32
	cpuSeconds, peakMemMiB float32
	// returnAsked is set once its worker has been asked to give it back.
	returnAsked bool
	// unconfirmed is set from the start of a reconciliation until Mesos has spoken of it.
	unconfirmed bool
	// healthy is whether an instance passed its last check.
	healthy bool
	// adopted is set if it was launched before the scheduler's latest start.
	adopted bool
}

func (a *liveAttempt) core() *Core { return a.task.job.core }

// spec returns nil for no attempt.
func (a *liveAttempt) spec() *job.Spec {
	if a == nil {
		return nil
	}
	return &a.task.version.Spec
}

func (a *liveAttempt) id() record.AttemptID {
	j := a.task.job
	return record.AttemptID{Name: j.name, Job: j.id, Index: a.task.index, Number: a.number}
}

// Launch starts an attempt of the next task in the room that placement has found.
// A waitList is the tasks behind one demand.
func (l *waitList) Launch(grant placement.Grant) { l.nextTask().launchOn(grant) }

// nextTask takes the task that has been ready longest, or else opens a new one.
func (l *waitList) nextTask() (t *task) {
	if len(l.ready) == 0 {
		t = l.version.openNextTask()
		t.readySince = clock.MomentOf(t.job.readyAt)
		return t
	}
	t, l.ready[0], l.ready = l.ready[0], nil, l.ready[1:]
	t.ready = false
	return t
}

// launchOn adds a new attempt to the round's ACCEPT for the agent, which is sent once
// the attempt is stored. The master's answer, and each status after it, comes to handle.
func (t *task) launchOn(grant placement.Grant) {
	v, j, c := t.version, t.job, t.job.core
	t.launches++
	a := &liveAttempt{Machine: attempt.New(), task: t, number: t.launches, seat: grant.Seat,
		address: grant.Agent.Address(), frameworkID: c.connection.frameworkID, launched: clock.MomentOf(c.clock.Now())}
	for i, name := range v.Spec.Ports {
		if a.ports == nil {
			a.ports = map[string]int{}
		}
		a.ports[name] = grant.Ports[i]
	}
	if t.current = a; t.instance != nil {
		t.instance.discoveryURL = c.config.DiscoveryURL
	}
	a.takeSeat()
	a.countRunning(+1)
	j.started = cmp.Or(j.started, c.clock.Now())
	t.save()
	launch := a.launch()
	launch.Resources, launch.Ports, launch.ExecutorID, launch.ExecutorResources = grant.Resources, grant.Ports, grant.ExecutorID, grant.ExecutorResources
	c.offers.addLaunch(grant.Agent, launch)
}

// launch returns what the event loop needs to start the attempt, apart from its room.
func (a *liveAttempt) launch() Launch {
	t := a.task
	return Launch{Attempt: a.id(), Version: t.version.toRun(), Inputs: t.job.inputs, ServiceEnv: t.version.serviceAddresses(),
		Hostname: a.address.Hostname, Worker: t.worker != nil, Waited: a.core().clock.Since(t.readySince.Time())}
}

// countsAsRunning is false for a worker, and for an attempt that waits in one's queue.
func (a *liveAttempt) countsAsRunning() bool {
	return a.task.worker == nil && (a.worker == nil || a.Progress() == attempt.Running)
}

func (a *liveAttempt) countRunning(delta int) {
	if a.countsAsRunning() {
		a.task.job.tally.Add(a.task.index, status.Running, delta)
	}
}

// handle is the one way in which an attempt changes its state. A task that succeeds
// goes from Launching to Running, then to Saving if it has outputs, and to Ended.
func (a *liveAttempt) handle(e attempt.Event) {
	c, from := a.core(), a.State()
	if e.Kind.IsReport() {
		c.reconciler.confirm(a)
	}
	if e.IfUnstarted != nil && a.NeverRan() {
		e.Ending = *e.IfUnstarted
	}
	if e.Kind == attempt.Exited && from.OnCluster() && a.task.worker == nil {
		if e.Ending.Way == attempt.Succeeded {
			c.effects.Finished++
		}
		if a.worker == nil && a.task.owner().savesFiles(a.task, e.Ending) {
			e.Kind = attempt.ExitedWithFiles
		}
	}
	if !a.Apply(c.clock.Now(), &e) {
		return // the table of transitions has no row for it
	}
	if from.OnCluster() && !a.State().OnCluster() {
		a.leaveCluster(from, &e)
	}
	switch a.State() {
	case attempt.Recalled, attempt.Refused:
		a.askAt(c.clock.Now())
	case attempt.Staging, attempt.Starting, attempt.Running, attempt.Killing:
		a.noteProgress(from, &e)
	case attempt.Unreachable:
		a.seat.Agent.MarkLost()
		a.waitOutGracePeriod(&e)
	case attempt.AwaitingCause:
		a.waitForCause(&e)
	case attempt.Saving:
		a.startSaving()
	case attempt.SavingPaused:
		a.pauseSaving()
	case attempt.SavingOverdue:
		a.askAboutAgent()
	case attempt.Ended:
		a.end()
	}
	if e.Kind.IsReport() && a.State().OnCluster() {
		a.task.owner().attemptChanged(a, &e)
	}
}

// giveUp ends the attempt on our own decision.
func (a *liveAttempt) giveUp(ending attempt.Ending) {
	a.handle(attempt.Event{Kind: attempt.GivenUp, Ending: ending})
}

// noteProgress records the start, and sets when to ask the master if nothing more is heard.
func (a *liveAttempt) noteProgress(from attempt.State, e *attempt.Event) {
	c := a.core()
	if !e.Kind.IsReport() { // the launch is on its way, and the agent has yet to speak
		a.askAt(cmp.Or(a.question.next.Time(), c.clock.In(launchSilence)))
		return
	}
	if from == attempt.Assigned {
		a.countRunning(+1)
		a.task.job.markChanged()
	}
	a.question = repeatedCall{}
	if a.worker == nil {
		a.seat.Agent.MarkReachable()
	}
	if a.State() > attempt.Staging && a.started.IsZero() {
		a.noteStart(e)
	}
	if a.State() == attempt.Staging {
		a.askAt(c.clock.In(launchSilence))
		if c.clock.Since(a.launched.Time()) >= c.config.StagingTimeout {
			a.kill(attempt.StuckInStaging)
		}
	}
	if from == attempt.Unreachable { // this may be an old report that was held up
		a.askAt(c.clock.In(firstRepeatDelay))
	}
	a.setAlarm()
}

// noteStart prefers the agent's clock, as a report may have waited long for us.
func (a *liveAttempt) noteStart(e *attempt.Event) {
	j, now := a.task.job, a.core().clock.Now()
	a.started = clock.MomentOf(cmp.Or(e.At, now))
	if a.Restored() && (!e.FirstHand || e.Kind != attempt.IsStarting) {
		a.started = a.launched // an earlier process saw the start, and did not store its time
	}
	if a.task.worker == nil { // a worker's own start does not show that its job's tasks can start
		j.noteStart(a.task.version)
		a.seat.Agent.Started(&j.placement, a.task.version.Number)
	}
}

// waitOutGracePeriod gives an unreachable agent time to come back. It gives the attempt up
// on an answer that comes after that time, never by the clock alone: we may have missed
// its return. An attempt that is being stopped for good is given up at once.
func (a *liveAttempt) waitOutGracePeriod(e *attempt.Event) {
	c := a.core()
	if deadline := a.Since().Add(c.config.UnreachableGrace); !c.clock.Due(deadline) {
		if !a.StopReason().IsFinal() {
			a.question = repeatedCall{}
			a.askAt(deadline)
			return
		}
		a.graceEnds = clock.MomentOf(deadline) // should the user want the task again, it waits until then
	}
	a.giveUp(attempt.Ending{Way: attempt.WrittenOff, Cause: "its agent is unreachable", Message: e.Ending.Message})
}

func (a *liveAttempt) waitForCause(e *attempt.Event) {
	deadline := a.Since().Add(causeWait)
	if a.core().clock.Due(deadline) {
		a.giveUp(e.Ending)
		return
	}
	a.question = repeatedCall{}
	a.askAt(deadline)
}

func (a *liveAttempt) takeSeat() {
	c := a.core()
	c.placer.Occupy(&a.seat)
	c.attempts.addToAgent(a)
}

// leaveCluster notes when the attempt ended, and frees its room.
func (a *liveAttempt) leaveCluster(from attempt.State, e *attempt.Event) {
	c, way := a.core(), a.Ending().Way
	exited := e.Kind == attempt.Exited || e.Kind == attempt.ExitedWithFiles
	if exited && a.started.IsZero() && (way == attempt.Succeeded || way.Outcome() == status.OutcomeFailed) {
		a.noteStart(e)
	}
	a.ended = clock.MomentOf(cmp.Or(e.At, c.clock.Now()))
	if a.worker != nil {
		a.worker.held = without(a.worker.held, a)
	} else {
		a.task.job.spent = a.task.job.spent.Plus(a.spent(a.ended.Time()))
		c.attempts.removeFromAgent(a)
		c.placer.Vacate(&a.seat, from == attempt.Running || from == attempt.Killing)
		c.offers.flow.RoomFreed()
	}
	c.reconciler.confirm(a)
	c.clock.Clear(&a.task.alarm)
	if way.IsLaunchFault() {
		a.seat.Agent.LaunchFailed(&a.task.job.placement, a.task.version.Number)
	}
	a.task.save()
}

// end moves the attempt into its task's past, and lets the task's owner decide
// what follows. For a task of a batch job, that is batch.attemptEnded.
func (a *liveAttempt) end() {
	t, c, version := a.task, a.core(), a.task.version
	if c.attempts.saving[a] {
		delete(c.attempts.saving, a)
		t.job.tally.AddSaving(-1)
	}
	if a.adopted {
		a.endAdoption()
	}
	c.clock.Clear(&t.alarm)
	t.past, t.current = append(t.past, a.record()), nil
	if a.countRunning(-1); t.lastAttempt().DisplacedBy != "" {
		t.job.displaced++
	}
	t.save()
	t.owner().attemptEnded(t, &a.seat, a.Ending())
	if t.worker != nil {
		c.onceStored().JobsChanged = c.onceStored().JobsChanged || c.stopping // an interrupt may be waiting for this end
		return
	}

	then := c.onceStored()
	then.Ends = append(then.Ends, AttemptEnd{ID: a.id(), Record: new(*t.lastAttempt()), Version: version.Version, TaskState: cmp.Or(t.result, status.Pending),
		Failure: t.job.failures.TakeLatest()})
}

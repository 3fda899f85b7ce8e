package core

import (
	"log/slog"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/mesosstatus"
	"example.com/mesos-scheduler/internal/record"
)

// statusUpdated passes a status from Mesos to its attempt, and acknowledges it.
func (c *Core) statusUpdated(s *mesos.TaskStatus) error {
	id, ours := record.ParseAttemptID(s.TaskID.Value)
	a := c.jobs.liveAttempt(id)
	event, err := mesosstatus.Read(s, a.spec())
	if agent := c.placer.Agent(s.AgentID.GetValue()); agent != nil && mesosstatus.SaysDraining(s) {
		agent.MarkDrained()
	}
	if a != nil && a.worker != nil {
		a, ours = nil, false // Mesos knows only its worker
	}
	if a == nil && ours {
		a = c.takeBack(id, &event)
	}
	if a != nil {
		a.handle(event)
	} else {
		c.reconciler.strayReported(Question{s.TaskID.Value, s.AgentID.GetValue()}, event.Kind.SaysAlive())
		if ours && !id.IsWorker() && event.Kind.SaysOver() && event.FirstHand {
			c.amend(record.Amendment{Attempt: id, Cause: event.Ending.Cause, Message: event.Ending.Message})
		}
	}

	if len(s.UUID) > 0 && s.AgentID != nil {
		ack := &Call{Type: sched.Call_ACKNOWLEDGE, AgentID: s.AgentID.Value, TaskID: s.TaskID.Value, UUID: s.UUID}
		if event.Kind.SaysAlive() {
			c.send(ack) // reconciliation can tell us this again
		} else {
			c.sendOnceStored(ack) // once acknowledged, Mesos forgets how the task ended
		}
	}
	return err
}

// amend fills in an attempt that has ended, wherever its record is.
func (c *Core) amend(amendment record.Amendment) {
	if t := c.jobs.openTask(amendment.Attempt); t == nil {
		c.writes().Amendments = append(c.writes().Amendments, amendment)
	} else if amendment.Apply(t.past) {
		t.save()
	}
}

// takeBack revives an attempt that was written off and reports in again, if its
// task is still waiting for a replacement. Otherwise it returns nil.
func (c *Core) takeBack(id record.AttemptID, e *attempt.Event) *liveAttempt {
	t := c.jobs.openTask(id)
	if t == nil || t.current != nil {
		return nil
	}
	i := slices.IndexFunc(t.past, func(a record.Attempt) bool { return a.Number == id.Number })
	if i < 0 || !t.past[i].WrittenOff || t.past[i].Worker != "" || t.past[i].FrameworkID != c.connection.frameworkID {
		return nil
	}
	j, stored := t.job, t.past[i]
	mayRun := !j.atMaxRunning() && !j.placement.Takes(stored.UniqueKeys) && t.list().demand.WithinQuota() && !c.stopping && !c.reconciler.isKilling(id.String())
	if finished := e.Ending.Way == attempt.Succeeded; !finished && (!e.Kind.SaysAlive() || !mayRun) {
		return nil
	}
	c.reconciler.forgetStray(id.String())
	c.notef(slog.LevelInfo, "task %s is back, and needs no replacement", id)
	t.past, t.losses = slices.Delete(t.past, i, i+1), max(0, t.losses-1)
	t.stopWaiting()
	t.save()
	a := t.resumeAttempt(&stored, attempt.TakeBack(c.clock.Now()))
	counted := a.spent(stored.Ended) // it is counted again, whole, when it ends
	j.spent = j.spent.Plus(record.Spent{CPUSeconds: -counted.CPUSeconds, GPUSeconds: -counted.GPUSeconds})
	return a
}

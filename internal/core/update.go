package core

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/status"
)

// hearsayWait is how long a failure learnt by reconciliation waits for the
// agent's own update, which says whose fault it was.
const hearsayWait = 30 * time.Second

// doubt is an end that has been reported, but is not acted on yet.
type doubt struct {
	verdict verdict
	since   time.Time
}

// sign is what a task state says of an attempt.
type sign int

const (
	alive sign = iota
	outOfReach
	over
)

func signOf(state mesos.TaskState) (sign, phase, error) {
	switch state {
	case mesos.TASK_STAGING:
		return alive, staging, nil
	case mesos.TASK_STARTING:
		return alive, starting, nil
	case mesos.TASK_RUNNING:
		return alive, running, nil
	case mesos.TASK_KILLING:
		return alive, killing, nil
	case mesos.TASK_UNREACHABLE, mesos.TASK_UNKNOWN:
		return outOfReach, waiting, nil
	case mesos.TASK_FINISHED, mesos.TASK_FAILED, mesos.TASK_KILLED, mesos.TASK_ERROR,
		mesos.TASK_DROPPED, mesos.TASK_LOST, mesos.TASK_GONE, mesos.TASK_GONE_BY_OPERATOR:
		return over, waiting, nil
	}
	return outOfReach, waiting, fmt.Errorf("unknown task state %d", state)
}

func (c *Core) updated(s *mesos.TaskStatus) error {
	sign, reached, err := signOf(s.GetState())
	id, ours := parseAttemptID(s.TaskID.Value)
	t := c.currentTask(id)
	if t == nil && ours {
		t = c.readopt(id, s, sign)
	}
	switch {
	case t == nil:
		c.strayUpdated(s, sign)
		if ours && sign == over && len(s.UUID) > 0 {
			c.amend(id, s)
		}
	case t.phase == saving:
		c.savingUpdated(t, s, sign)
	case sign == alive:
		c.progressed(t, s, reached)
	case sign == outOfReach:
		c.unreachable(t, s)
	default:
		c.terminated(t, s)
	}

	if len(s.UUID) > 0 && s.AgentID != nil {
		ack := &Call{Type: sched.Call_ACKNOWLEDGE, AgentID: s.AgentID.Value, TaskID: s.TaskID.Value, UUID: s.UUID}
		if sign == alive {
			c.send(ack) // reconciliation can tell us this again
		} else {
			c.sendOnceStored(ack) // once acknowledged, Mesos forgets how the task ended
		}
	}
	return err
}

func (c *Core) progressed(t *task, s *mesos.TaskStatus, reached phase) {
	c.heardOf(t)
	wasUnreachable := !t.unreachableSince.IsZero()
	t.asks, t.nextAsk, t.unreachableSince, t.doubt = 0, 0, 0, nil
	t.phase = max(t.phase, reached)
	if t.phase > staging && t.attempt().Started.IsZero() {
		c.started(t, s)
	}
	if t.phase == staging {
		t.nextAsk = momentOf(c.now.Add(launchSilence))
		if c.now.Sub(t.attempt().Launched) >= c.config.StagingTimeout {
			c.kill(t, killStuck)
		}
	}
	if wasUnreachable {
		// This may be an old update that was held up, so make sure.
		t.nextAsk = momentOf(c.now.Add(firstAskDelay))
	}
	if t.job.isService() {
		c.instanceUpdated(t, s)
	}
	c.rearm(t)
}

func (c *Core) started(t *task, s *mesos.TaskStatus) {
	attempt := t.attempt()
	attempt.Started = c.timeOf(s)
	if t.restored && (len(s.UUID) == 0 || s.GetState() != mesos.TASK_STARTING) {
		attempt.Started = attempt.Launched // the real time was not worth a write
	}
	t.agent.strikes, t.agent.avoidances = 0, 0
	t.job.lastStart, t.job.lastStarter = c.now, t.agent
}

// timeOf prefers the agent's clock, as an update may have waited long for us.
func (c *Core) timeOf(s *mesos.TaskStatus) time.Time {
	if len(s.UUID) == 0 || s.GetTimestamp() <= 0 {
		return c.now
	}
	return time.UnixMicro(int64(s.GetTimestamp() * 1e6)).UTC()
}

// unreachable writes an attempt off only on an answer that comes after the
// grace period, never by the clock alone: we may have missed its return.
func (c *Core) unreachable(t *task, s *mesos.TaskStatus) {
	c.heardOf(t)
	if t.seemsDropped() && !t.voiding && reasonIs(s, mesos.REASON_RECONCILIATION) {
		c.endAttempt(t, t.doubt.verdict) // the master refused it, as its agent had just gone
		return
	}
	if outage := s.UnreachableTime.GetNanoseconds(); t.unreachableSince.IsZero() || outage != t.outage {
		t.unreachableSince, t.outage, t.doubt = momentOf(c.now), outage, nil
		c.touch(t.job)
	}
	deadline := t.unreachableSince.time().Add(c.config.UnreachableGrace)
	if !c.due(deadline) && !t.unwanted() {
		t.asks = 0
		c.askAt(t, deadline)
		return
	}
	if !c.due(deadline) && !t.job.isService() {
		t.attempt().GraceEnds = deadline
	}
	c.endAttempt(t, verdict{outcome: status.OutcomeLost, writtenOff: true, cause: "its agent is unreachable", message: clip(s.GetMessage())})
}

// seemsDropped reports whether the launch was refused or went missing, and we are making sure of it.
func (t *task) seemsDropped() bool { return t.doubt != nil && !t.doubt.verdict.hearsay }

func (c *Core) terminated(t *task, s *mesos.TaskStatus) {
	c.heardOf(t)
	c.touch(t.job) // an instance in doubt takes no requests
	v := judge(t, s)
	refused := reasonIs(s, mesos.REASON_INVALID_OFFERS)
	switch {
	case !t.unheardOf() && len(s.UUID) == 0 && (refused || v.outcome == status.OutcomeInvalid):
		// This is the master's verdict on a second copy of the ACCEPT.
	case refused:
		// A second copy gets this answer too, while the first is still starting.
		v.outcome, v.writtenOff = status.OutcomeDropped, false
		t.doubt = &doubt{v, c.now}
		c.askAt(t, c.now)
	case t.doubt != nil && len(s.UUID) == 0 && !v.hearsay && reasonIs(s, mesos.REASON_RECONCILIATION):
		c.endAttempt(t, t.doubt.verdict)
	case v.hearsay && v.outcome != status.OutcomeSucceeded && v.outcome != status.OutcomeKilled:
		c.awaitRealUpdate(t, v)
	default:
		if t.attempt().Started.IsZero() && (v.outcome == status.OutcomeSucceeded || v.outcome == status.OutcomeFailed) {
			c.started(t, s)
		}
		t.attempt().Ended = c.timeOf(s)
		if v.outcome == status.OutcomeSucceeded {
			c.finished(t, v)
		} else {
			c.endAttempt(t, v)
		}
	}
}

func (c *Core) awaitRealUpdate(t *task, v verdict) {
	if t.doubt == nil || !t.doubt.verdict.hearsay {
		t.doubt = &doubt{v, c.now}
	}
	deadline := t.doubt.since.Add(hearsayWait)
	if c.due(deadline) {
		c.endAttempt(t, v)
		return
	}
	t.asks, t.nextAsk = 0, momentOf(deadline)
	c.rearm(t)
}

// amend gives an attempt whose end was hearsay its exit status.
func (c *Core) amend(id AttemptID, s *mesos.TaskStatus) {
	amendment := Amendment{Attempt: id, Cause: causeOf(s), Message: clip(s.GetMessage())}
	if t := c.openTask(id); t == nil {
		c.writes().Amendments = append(c.writes().Amendments, amendment)
	} else if amendment.Apply(t.Attempts) {
		c.saveTask(t)
	}
}

// readopt takes back an attempt that was written off and reports in again, if
// its task is still waiting for a replacement. Finished work is always welcome.
func (c *Core) readopt(id AttemptID, s *mesos.TaskStatus, sign sign) *task {
	t := c.openTask(id)
	if t == nil || t.phase != waiting {
		return nil
	}
	i := slices.IndexFunc(t.Attempts, func(a AttemptRecord) bool { return a.Number == id.Number })
	if i < 0 || !t.Attempts[i].WrittenOff || t.Attempts[i].FrameworkID != c.link.frameworkID {
		return nil
	}
	attempt := t.Attempts[i]
	mayRun := !t.job.atMaxRunning() && !t.job.takes(attempt.UniqueKeys) && !c.interrupted && c.recovery.strays[s.TaskID.Value] == nil
	if s.GetState() != mesos.TASK_FINISHED && (sign != alive || !mayRun) {
		return nil
	}
	c.forgetStray(s.TaskID.Value)
	attempt.Ended, attempt.GraceEnds = time.Time{}, time.Time{}
	attempt.Outcome, attempt.Cause, attempt.Message, attempt.WrittenOff = "", "", "", false
	t.Attempts = append(slices.Delete(t.Attempts, i, i+1), attempt)
	t.Losses = max(0, t.Losses-1)
	c.dequeue(t)
	c.occupy(t, c.agentFor(attempt.Agent))
	t.unreachableSince = momentOf(c.now)
	c.saveTask(t)
	c.notef(slog.LevelInfo, "task %s is back, and needs no replacement", id)
	return t
}

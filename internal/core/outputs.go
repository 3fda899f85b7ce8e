package core

import (
	"log/slog"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/status"
)

const (
	firstSaveDelay = 500 * time.Millisecond
	maxSaveDelay   = 30 * time.Second
	// goneChecks is how often a missing sandbox is looked for again: an agent that is restarting has none.
	goneChecks = 3
)

// finished handles TASK_FINISHED. A task with outputs has succeeded only once they are saved.
func (c *Core) finished(t *task, v verdict) {
	c.effects.Finished++
	if len(t.queue.Spec.Outputs) == 0 {
		c.endAttempt(t, v)
		return
	}
	c.vacate(t)
	t.attempt().Message, t.attempt().SecondHand = v.message, v.hearsay
	c.startSaving(t)
	c.saveTask(t)
}

func (c *Core) startSaving(t *task) {
	t.watch = watch{phase: saving}
	c.saving[t] = true
	c.collect(t)
}

func (c *Core) collect(t *task) {
	t.savingInFlight = true
	id, then := t.attemptID(), c.onceStored()
	then.Collects = append(then.Collects, Collect{Attempt: id, Sandbox: SandboxOf(id, t.attempt()), Patterns: t.queue.Spec.Outputs})
}

func (r Collected) apply(c *Core) error {
	t := c.currentTask(r.Attempt)
	if t == nil || !t.savingInFlight {
		return nil
	}
	j, attempt := t.job, t.attempt()
	t.savingInFlight, j.savingError = false, r.Error
	switch {
	case r.Error == "":
		if r.Manifest != nil {
			c.writes().Manifests = append(c.writes().Manifests, r.Manifest)
		}
		for _, pattern := range r.Unmatched {
			if j.Unmatched == nil {
				j.Unmatched = map[string]int{}
			}
			j.Unmatched[pattern]++
		}
		c.endAttempt(t, verdict{outcome: status.OutcomeSucceeded, message: attempt.Message, hearsay: attempt.SecondHand})
	case r.SandboxGone && t.asks >= goneChecks:
		c.endAttempt(t, verdict{outcome: status.OutcomeLost, cause: "its sandbox was gone before its outputs were saved", message: clip(r.Error)})
	case r.Incurable:
		c.giveUpSaving(t, clip(r.Error))
	case j.Halt == haltCancelled:
		c.endAttempt(t, verdict{outcome: status.OutcomeKilled, cause: "cancelled before its outputs were saved", message: clip(r.Error)})
	default:
		if t.unreachableSince.IsZero() {
			t.unreachableSince = momentOf(c.now)
			c.notef(slog.LevelDebug, "cannot save the outputs of task %s yet: %s", r.Attempt, r.Error)
		}
		t.doubt = &doubt{verdict: verdict{message: clip(r.Error)}}
		c.setAlarm(&t.alarm, c.now.Add(backOff(firstSaveDelay, int(t.asks), maxSaveDelay)))
		t.asks = min(t.asks+1, maxCountedCalls)
	}
	return nil
}

func (c *Core) savingOverdue(t *task) bool {
	return !t.unreachableSince.IsZero() && c.due(t.unreachableSince.time().Add(c.config.UnreachableGrace))
}

// saveOutputsAgain repeats a failed download. Past the grace period it asks
// the master whether the agent is still there, which decides how the attempt ends.
func (c *Core) saveOutputsAgain(t *task) {
	if !c.savingOverdue(t) || !c.link.connected {
		c.collect(t)
		return
	}
	c.ask(t)
	c.setAlarm(&t.alarm, c.now.Add(maxSaveDelay))
}

func (c *Core) savingUpdated(t *task, s *mesos.TaskStatus, sign sign) {
	if attempt := t.attempt(); len(s.UUID) > 0 && s.GetState() == mesos.TASK_FINISHED && attempt.SecondHand {
		attempt.Message, attempt.SecondHand = clip(s.GetMessage()), false
	}
	if !c.savingOverdue(t) || t.savingInFlight || !reasonIs(s, mesos.REASON_RECONCILIATION) || sign == alive {
		return
	}
	if state := s.GetState(); sign == outOfReach || state == mesos.TASK_GONE_BY_OPERATOR || state == mesos.TASK_LOST {
		c.endAttempt(t, verdict{outcome: status.OutcomeLost, cause: "its agent was lost before its outputs were saved", message: t.doubt.verdict.message})
	} else {
		c.giveUpSaving(t, t.doubt.verdict.message)
	}
}

// giveUpSaving fails the task outright: the sandbox is there, so running it again would not help.
func (c *Core) giveUpSaving(t *task, message string) {
	t.Failures = t.job.spec().Retries
	c.endAttempt(t, verdict{outcome: status.OutcomeFailed, cause: "its outputs could not be saved", message: message})
}

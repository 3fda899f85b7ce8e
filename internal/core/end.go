package core

import (
	"fmt"
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

const (
	// maxRetryDoublings caps the back-off at 64 times the first delay.
	maxRetryDoublings = 6
	// A job is hopeless once a task has failed to launch this often, on this
	// many agents or all that there are, with no other task starting meanwhile.
	hopelessLaunches = 4
	hopelessAgents   = 5
)

// endAttempt closes the current attempt and decides what becomes of its task.
func (c *Core) endAttempt(t *task, v verdict) {
	j, id, attempt := t.job, t.attemptID(), t.attempt()
	if t.phase == saving {
		delete(c.saving, t)
	} else {
		c.vacate(t)
	}
	if v.launchFault {
		c.launchFailed(t.agent, j)
	}
	if t.killedFor == killInterrupted && v.outcome == status.OutcomeLost {
		v.uncounted = true
	}
	if attempt.Ended.IsZero() {
		attempt.Ended = c.now
	}
	attempt.Outcome, attempt.Cause, attempt.Message = v.outcome, v.cause, v.message
	attempt.WrittenOff, attempt.SecondHand, attempt.Healthy = v.writtenOff, v.hearsay, false
	j.tally(t.Index, status.Running, -1)
	c.setAlarm(&t.alarm, time.Time{})
	t.watch = watch{}
	c.saveTask(t)

	version := t.queue.VersionRecord
	if j.isService() {
		c.instanceEnded(t, v)
	} else {
		c.batchAttemptEnded(t, v)
	}
	then := c.onceStored()
	then.Ends = append(then.Ends, AttemptEnd{ID: id, Record: *attempt, Version: version, TaskState: t.state()})
}

func (c *Core) batchAttemptEnded(t *task, v verdict) {
	j, spec := t.job, t.job.spec()
	switch {
	case v.outcome == status.OutcomeSucceeded:
		j.RunTimes.add(t.attempt().Ended.Sub(t.attempt().Started))
		c.endTask(t, status.Succeeded)
	case v.outcome == status.OutcomeFailed:
		if t.Failures++; t.Failures > spec.Retries {
			c.failTask(t, v.cause)
		} else {
			c.runAgain(t, c.retryDelay(t.Failures), v.cause)
		}
	case j.Halt != "" && v.outcome != status.OutcomeInvalid:
		c.endTask(t, status.Cancelled)
	case v.outcome == status.OutcomeInvalid && t.queue != j.current:
		c.runAgain(t, 0, v.cause) // its spec has been mended since
	case v.outcome == status.OutcomeInvalid || (t.queue == j.current && c.hopeless(t, v)):
		c.failTask(t, v.cause)
		c.halt(j, haltHopeless, "its tasks cannot be launched: "+v.cause)
	case v.outcome != status.OutcomeDropped && spec.OnLost == job.OnLostFail:
		c.failTask(t, "lost, and on_lost is fail: "+v.cause)
	case v.outcome == status.OutcomeKilled || v.uncounted:
		c.runAgain(t, 0, v.cause)
	default:
		if t.Losses++; t.Losses >= MaxLosses {
			c.failTask(t, fmt.Sprintf("lost or dropped %d times: %s", t.Losses, v.cause))
		} else {
			c.runAgain(t, c.lossDelay(t, v), v.cause)
		}
	}
}

func (c *Core) retryDelay(failures int) time.Duration {
	return backOff(c.config.RetryDelay, failures-1, c.config.RetryDelay<<maxRetryDoublings)
}

// lossDelay replaces a first chance loss at once, and slows down if they go on.
func (c *Core) lossDelay(t *task, v verdict) time.Duration {
	if t.Losses == 1 && !v.launchFault {
		return 0
	}
	return c.retryDelay(t.Losses) / 2
}

func (c *Core) runAgain(t *task, delay time.Duration, cause string) {
	t.job.trouble = cause
	switch {
	case t.job.Halt != "":
		c.endTask(t, status.Cancelled)
	case delay == 0:
		c.enqueue(t)
	default:
		c.setAlarm(&t.alarm, c.now.Add(delay))
	}
}

func (c *Core) failTask(t *task, cause string) {
	j := t.job
	j.noteFailure(t.Index, cause)
	c.endTask(t, status.Failed)
	if limit := j.spec().MaxFailures; limit > 0 && j.Tally.Failed >= limit {
		c.halt(j, haltFailures, fmt.Sprintf("it reached max_failures (%d)", limit))
	}
}

// hopeless reports whether the job fails to launch everywhere, as with a URL that gives 404.
func (c *Core) hopeless(t *task, v verdict) bool {
	if !v.launchFault {
		return false
	}
	tries, agents := 0, map[string]bool{}
	for _, attempt := range t.Attempts[max(0, len(t.Attempts)-t.Losses-1):] {
		if attempt.Cause == v.cause && attempt.Launched.After(t.job.lastStart) {
			tries++
			agents[attempt.Agent.ID] = true
		}
	}
	if tries < hopelessLaunches {
		return false
	}
	untried := func(a *agent) bool {
		return !agents[a.record.ID] && !a.lost && a.capacity.Covers(t.queue.need.Resources) && t.queue.need.Allows(&a.host, c.now)
	}
	for _, a := range c.agentsByAge {
		if untried(a) {
			return len(agents) >= hopelessAgents
		}
	}
	return true
}

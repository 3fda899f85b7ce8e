package core

import (
	"time"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/record"
)

// idleTime is the time since a job started in which it lay ended, or had neither a scheduler nor a task at work.
type idleTime struct {
	known time.Duration
	// from is the last sign of work before the scheduler's latest start, and to is that start.
	// Tasks on Mesos may have run on, so this gap counts only once the adopted ones have ended.
	from, to time.Time
	adopted  int
}

func (c *Core) restoreIdleTime(stored *record.Job) idleTime {
	idle := idleTime{known: stored.Idle}
	if !stored.Interrupted.IsZero() {
		idle.known += max(c.clock.Since(stored.Interrupted), 0)
	} else if !stored.Started.IsZero() && stored.Ended.IsZero() && !c.config.LastAlive.IsZero() {
		idle.from, idle.to = c.config.LastAlive, c.clock.Now()
	}
	return idle
}

func (i *idleTime) total() time.Duration {
	if i.adopted > 0 {
		return i.known
	}
	return i.known + max(i.to.Sub(i.from), 0)
}

// adopt marks an attempt that may have been at work while there was no scheduler.
func (a *liveAttempt) adopt() {
	a.adopted = true
	a.task.job.idle.adopted++
}

// endAdoption takes an attempt to have worked until its end, unless it went with its whole cluster or worker.
func (a *liveAttempt) endAdoption() {
	j, ending := a.task.job, a.Ending()
	if swept := ending.Way == attempt.Gone && ending.Excused; !swept && a.ended.Time().After(j.idle.from) {
		j.idle.from = a.ended.Time()
	}
	if j.idle.adopted--; j.idle.total() > j.idle.known {
		j.save()
	}
}

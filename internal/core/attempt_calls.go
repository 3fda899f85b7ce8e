package core

import (
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/clock"
)

const (
	firstRepeatDelay = 2 * time.Second
	maxRepeatDelay   = time.Minute
)

// repeatedCall is a question or a kill. Either may be lost without a word, so
// it is repeated, with a back-off, until it has had its effect.
type repeatedCall struct {
	// next is zero while no call is wanted.
	next clock.Moment
	sent int
}

func (r *repeatedCall) noteSent(now time.Time) {
	r.next = clock.MomentOf(now.Add(clock.BackOff(firstRepeatDelay, r.sent, maxRepeatDelay)))
	r.sent++
}

// askAt has the master asked about the attempt, from a time on.
func (a *liveAttempt) askAt(at time.Time) {
	a.question.next = clock.MomentOf(at)
	a.setAlarm()
}

func (a *liveAttempt) kill(why attempt.StopReason) { a.killAt(why, a.core().clock.Now()) }

func (a *liveAttempt) killAt(why attempt.StopReason, at time.Time) {
	if !a.Stop(why) {
		return
	}
	a.task.job.markChanged()
	if a.worker != nil {
		a.worker.sendKill(a)
		return
	}
	a.killCall.next = clock.MomentOf(at)
	a.setAlarm()
}

// setAlarm has the attempt woken for its next call, unless none can be sent now.
func (a *liveAttempt) setAlarm() {
	c := a.core()
	if a.State().LaunchInFlight() || !c.connection.connected {
		c.clock.Clear(&a.task.alarm)
	} else {
		c.clock.Set(&a.task.alarm, clock.Earliest(a.question.next, a.killCall.next).Time())
	}
}

func (a *liveAttempt) sendDueCalls() {
	c := a.core()
	if !c.connection.connected {
		return
	}
	if c.clock.Due(a.question.next.Time()) {
		c.reconciler.ask(a)
		a.question.noteSent(c.clock.Now())
	}
	if c.clock.Due(a.killCall.next.Time()) {
		c.sendOnceStored(&Call{Type: sched.Call_KILL, TaskID: a.id().String(), AgentID: a.address.ID})
		a.killCall.noteSent(c.clock.Now())
		a.KillSent()
	}
	a.setAlarm()
}

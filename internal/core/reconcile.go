package core

import (
	"log/slog"
	"slices"
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/clock"
)

const (
	// reconcileEvery catches whatever was lost without a disconnection.
	reconcileEvery   = 15 * time.Minute
	questionsPerCall = 1000
)

// reconciler keeps our view and the master's in step. First it asks about every
// attempt that we know of, and then for all that the master knows of.
type reconciler struct {
	core *Core
	// unconfirmedAttempts have been asked about, and have had no answer.
	unconfirmedAttempts int
	// mustAskForAll is set until those have been answered.
	mustAskForAll bool
	// inStep is whether this subscription has had all its answers, and everInStep whether any has.
	inStep, everInStep bool

	questions []Question // of this step
	strays    map[string]*stray
	alarm     clock.Alarm
}

func (r *reconciler) start(c *Core) { r.core, r.strays, r.alarm.Owner = c, map[string]*stray{}, r }

func (r *reconciler) subscribed() {
	for _, a := range r.core.attemptsOnCluster() {
		a.handle(attempt.Event{Kind: attempt.Resubscribed})
		if a.killCall.sent > 0 { // a new master has not heard of it
			a.killCall.next = clock.MomentOf(r.core.clock.Now())
		}
	}
	r.Wake()
}

func (r *reconciler) disconnected() {
	r.inStep, r.mustAskForAll = false, false
	r.core.clock.Clear(&r.alarm)
	for id := range r.strays { // the next reconciliation finds them again
		r.forgetStray(id)
	}
}

// Wake starts a reconciliation.
func (r *reconciler) Wake() {
	c := r.core
	for _, a := range c.attemptsOnCluster() {
		if !a.unconfirmed {
			a.unconfirmed = true
			r.unconfirmedAttempts++
		}
		a.question = repeatedCall{}
		a.askAt(c.clock.Now())
	}
	r.mustAskForAll = true
	c.placer.ForgetIdleAgents()
	c.clock.Set(&r.alarm, c.clock.In(reconcileEvery))
}

// confirm notes that we need no further answer about an attempt.
func (r *reconciler) confirm(a *liveAttempt) {
	if a.unconfirmed {
		a.unconfirmed = false
		r.unconfirmedAttempts--
	}
}

// ask puts a question into this step's RECONCILE.
func (r *reconciler) ask(a *liveAttempt) {
	r.questions = append(r.questions, Question{a.id().String(), a.address.ID})
}

func (r *reconciler) sendQuestions() {
	c := r.core
	for questions := range slices.Chunk(r.questions, questionsPerCall) {
		c.send(&Call{Type: sched.Call_RECONCILE, Questions: questions})
	}
	r.questions = nil
	if r.mustAskForAll && r.unconfirmedAttempts == 0 {
		c.send(&Call{Type: sched.Call_RECONCILE})
		c.effects.DirectoryChanged = c.effects.DirectoryChanged || !r.everInStep
		r.mustAskForAll, r.inStep, r.everInStep = false, true, true
	}
}

// stray is a running task that we do not know, or have replaced.
type stray struct {
	Question
	core     *Core
	killCall repeatedCall
	alarm    clock.Alarm
}

// strayReported kills a task that is none of our attempts, until it is no longer alive.
func (r *reconciler) strayReported(task Question, alive bool) {
	switch {
	case !alive:
		r.forgetStray(task.TaskID)
	case !r.isKilling(task.TaskID):
		r.core.notef(slog.LevelInfo, "killing task %q, which has been replaced or is not ours", task.TaskID)
		s := &stray{Question: task, core: r.core}
		s.alarm.Owner, r.strays[task.TaskID] = s, s
		s.Wake()
	}
}

func (r *reconciler) isKilling(taskID string) bool { return r.strays[taskID] != nil }

func (r *reconciler) forgetStray(taskID string) {
	if s := r.strays[taskID]; s != nil {
		r.core.clock.Clear(&s.alarm)
		delete(r.strays, taskID)
	}
}

// Wake sends the kill.
func (s *stray) Wake() {
	s.core.sendOnceStored(&Call{Type: sched.Call_KILL, TaskID: s.TaskID, AgentID: s.AgentID})
	s.killCall.noteSent(s.core.clock.Now())
	s.core.clock.Set(&s.alarm, s.killCall.next.Time())
}

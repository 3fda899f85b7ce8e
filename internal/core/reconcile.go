package core

import (
	"log/slog"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

const (
	// launchSilence is how long a launch may go without a word before we ask.
	launchSilence = 30 * time.Second
	// Questions and kills are repeated with a back-off until they have an effect.
	firstAskDelay   = 2 * time.Second
	maxAskDelay     = time.Minute
	maxCountedCalls = 16
	// reconcileEvery catches whatever was lost without a disconnection.
	reconcileEvery   = 15 * time.Minute
	questionsPerCall = 1000
)

// recovery keeps our view and the master's in step: first we ask about every
// attempt that we know of, and then for all that the master knows of.
type recovery struct {
	unanswered  int
	implicitDue bool
	// reconciled is whether this subscription has had all its answers, and recovered whether any has.
	reconciled, recovered bool

	questions []Question // of this step
	strays    map[string]*stray
	alarm     alarm
}

func (c *Core) startRecovery() {
	for _, t := range c.liveTasks() {
		t.accepting = t.accepting && !t.voiding // a new subscription voids all offers
		if t.seemsDropped() {
			t.doubt = nil // we may have missed word that it got through
		}
		if t.killedFor != notKilled && t.kills > 0 {
			t.nextKill = momentOf(c.now)
		}
	}
	c.recovery.wake(c)
}

func (c *Core) stopRecovery() {
	r := &c.recovery
	r.reconciled, r.implicitDue = false, false
	c.setAlarm(&r.alarm, time.Time{})
	for _, s := range r.strays { // implicit reconciliation finds them again
		c.setAlarm(&s.alarm, time.Time{})
	}
	clear(r.strays)
}

func (r *recovery) wake(c *Core) {
	for _, t := range c.liveTasks() {
		if !t.unanswered {
			t.unanswered = true
			r.unanswered++
		}
		t.asks = 0
		c.askAt(t, c.now)
	}
	r.implicitDue = true
	c.forgetIdleAgents()
	c.setAlarm(&r.alarm, c.now.Add(reconcileEvery))
}

func (c *Core) heardOf(t *task) {
	if t.unanswered {
		t.unanswered = false
		c.recovery.unanswered--
	}
}

func (c *Core) askAt(t *task, at time.Time) {
	t.nextAsk = momentOf(at)
	c.rearm(t)
}

func (c *Core) ask(t *task) {
	c.recovery.questions = append(c.recovery.questions, Question{t.attemptID().String(), t.attempt().Agent.ID})
}

// rearm sets the alarm of a live task. A question that overtook the ACCEPT
// would be answered with "gone", and the task would start all the same.
func (c *Core) rearm(t *task) {
	if t.accepting || !c.link.connected {
		c.setAlarm(&t.alarm, time.Time{})
	} else {
		c.setAlarm(&t.alarm, earliest(t.nextAsk.time(), t.nextKill.time()))
	}
}

// chase sends the calls that are due for a live task.
func (c *Core) chase(t *task) {
	if !c.link.connected {
		return
	}
	if c.due(t.nextAsk.time()) {
		c.ask(t)
		t.nextAsk = momentOf(c.now.Add(backOff(firstAskDelay, int(t.asks), maxAskDelay)))
		t.asks = min(t.asks+1, maxCountedCalls)
	}
	if c.due(t.nextKill.time()) {
		c.sendOnceStored(&Call{Type: sched.Call_KILL, TaskID: t.attemptID().String(), AgentID: t.agent.record.ID})
		t.nextKill = momentOf(c.now.Add(backOff(firstAskDelay, int(t.kills), maxAskDelay)))
		t.kills = min(t.kills+1, maxCountedCalls)
	}
	c.rearm(t)
}

func (c *Core) sendQuestions() {
	r := &c.recovery
	for questions := range slices.Chunk(r.questions, questionsPerCall) {
		c.send(&Call{Type: sched.Call_RECONCILE, Questions: questions})
	}
	r.questions = nil
	if r.implicitDue && r.unanswered == 0 {
		c.send(&Call{Type: sched.Call_RECONCILE})
		c.effects.DirectoryChanged = c.effects.DirectoryChanged || !r.recovered
		r.implicitDue, r.reconciled, r.recovered = false, true, true
	}
}

// killReason is why we kill an attempt.
type killReason uint8

const (
	notKilled killReason = iota
	killStuck
	killRetired
	killInterrupted
	killCancelled
)

func (r killReason) String() string {
	return [...]string{"", "stuck in staging", "no longer needed", "interrupted", "cancelled"}[r]
}

// unwanted reports whether the task will not run again, so that there is no replacement to hold back.
func (t *task) unwanted() bool { return t.killedFor == killCancelled || t.killedFor == killRetired }

func (c *Core) kill(t *task, why killReason) { c.killAt(t, why, c.now) }

func (c *Core) killAt(t *task, why killReason, at time.Time) {
	if why <= t.killedFor {
		return
	}
	t.killedFor, t.nextKill = why, momentOf(at)
	c.touch(t.job)
	c.rearm(t)
}

// stray is a running task that we do not know, or have replaced.
type stray struct {
	Question
	kills int
	alarm alarm
}

func (c *Core) strayUpdated(s *mesos.TaskStatus, sign sign) {
	id := s.TaskID.Value
	switch {
	case sign != alive:
		c.forgetStray(id)
	case c.recovery.strays[id] == nil:
		c.notef(slog.LevelInfo, "killing task %q, which has been replaced or is not ours", id)
		found := &stray{Question: Question{id, s.AgentID.GetValue()}}
		found.alarm.owner = found
		c.recovery.strays[id] = found
		found.wake(c)
	}
}

func (c *Core) forgetStray(id string) {
	if known := c.recovery.strays[id]; known != nil {
		c.setAlarm(&known.alarm, time.Time{})
		delete(c.recovery.strays, id)
	}
}

func (s *stray) wake(c *Core) {
	c.sendOnceStored(&Call{Type: sched.Call_KILL, TaskID: s.TaskID, AgentID: s.AgentID})
	c.setAlarm(&s.alarm, c.now.Add(backOff(firstAskDelay, s.kills, maxAskDelay)))
	s.kills++
}

package simulation

import (
	"slices"
	"strconv"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core"
)

// master is the leading Mesos master. What it knows of each agent is kept with the agent.
type master struct {
	*world
	downUntil time.Duration
	// framework is the id of the one that has not been removed, if any.
	framework  string
	frameworks int
	stream     *stream

	offers                 []*offer
	offersMade             int
	suppressed, allocating bool
}

// standing is an agent's place in the master's registry.
type standing int

const (
	registered standing = iota
	awaited             // by a new leader
	unreachable
	shutDown
	markedGone
)

func (m *master) subscribe(s *stream, framework string) {
	if framework == "" {
		m.frameworks++
		m.framework = "f" + strconv.Itoa(m.frameworks)
	}
	m.stream, m.offers = s, nil
	m.send(&sched.Event{Type: sched.Event_SUBSCRIBED, Subscribed: &sched.Event_Subscribed{FrameworkID: &mesos.FrameworkID{Value: m.framework}}})
	m.after(m.between(0, 30*time.Millisecond), m.allocate)
	m.suppressed = false
	for _, a := range m.agents {
		a.filters = nil
		a.resendAll()
	}
}

func (m *master) hungUp(s *stream) {
	if m.stream == s {
		m.stream, m.offers = nil, nil
	}
}

func (m *master) closeStream() {
	if s := m.stream; s != nil {
		s.cut(m.between(0, time.Second))
		m.hungUp(s)
	}
}

// send drops an event that arises while the scheduler is away.
func (m *master) send(event *sched.Event) {
	if m.stream != nil {
		m.stream.carry(event)
	}
}

func (m *master) sendUpdate(update mesos.TaskStatus) {
	m.send(&sched.Event{Type: sched.Event_UPDATE, Update: &sched.Event_Update{Status: update}})
}

// tell makes an update of the master's own, which is never sent again.
func (m *master) tell(taskID string, a *agent, state mesos.TaskState, reason mesos.TaskStatus_Reason, message string) {
	update := mesos.TaskStatus{TaskID: mesos.TaskID{Value: taskID}, AgentID: &mesos.AgentID{Value: a.id}, State: &state, Reason: &reason, Message: &message}
	if r := find(a.held, taskID); r != nil {
		update.Healthy = r.forwarded.Healthy
	}
	if state == mesos.TASK_UNREACHABLE {
		update.UnreachableTime = &mesos.TimeInfo{Nanoseconds: int64(epoch + a.removedAt)}
	}
	if reason != mesos.REASON_RECONCILIATION || !m.strikes(m.badUpdates) {
		m.sendUpdate(update)
	}
}

// apply reports whether the master took the call.
func (m *master) apply(s *stream, call *core.Call) bool {
	if m.stream != s {
		return false
	}
	switch call.Type {
	case sched.Call_ACCEPT:
		m.accept(call)
	case sched.Call_DECLINE:
		for _, id := range call.OfferIDs {
			if o := m.takeOffer(id); o != nil {
				m.refuse(o.agent, o.resources, call.RefuseFor)
			}
		}
	case sched.Call_REVIVE:
		m.revive()
	case sched.Call_SUPPRESS:
		m.suppressed = true
	case sched.Call_ACKNOWLEDGE:
		if a := m.agent(call.AgentID); a.heard() {
			a.acknowledged(call.TaskID, call.UUID)
		}
	case sched.Call_KILL:
		if a := m.agent(call.AgentID); find(a.held, call.TaskID) == nil {
			m.reconcile(call.TaskID, a)
		} else if a.heard() {
			find(a.held, call.TaskID).kill(nil)
		}
	case sched.Call_SHUTDOWN:
		if a := m.agent(call.AgentID); a.heard() {
			a.stopExecutor(call.ExecutorID)
		}
	case sched.Call_RECONCILE:
		m.reconcileAll(call.Questions)
	case sched.Call_TEARDOWN:
		m.removeFramework()
	default:
		m.failf("a call of type %v", call.Type)
	}
	return true
}

func (m *master) accept(call *core.Call) {
	a, valid := m.agent(call.AgentID), true
	var pool resources
	for _, id := range call.OfferIDs {
		if o := m.takeOffer(id); o != nil {
			pool = pool.plus(o.resources)
		} else {
			valid = false
		}
	}
	for i := range call.Launches {
		launch := &call.Launches[i]
		id, need := launch.Attempt.String(), readResources(launch.Resources)
		e := executor{launch.ExecutorID, m.framework, readResources(launch.ExecutorResources)}
		newExecutor := e.id != "" && !slices.Contains(a.executors, e)
		if newExecutor {
			need = need.plus(e.resources)
		}
		switch {
		case !valid:
			m.tell(id, a, mesos.TASK_DROPPED, mesos.REASON_INVALID_OFFERS, "Task launched with invalid offers")
		case launch.Version.Spec.Command.Shell == forbidden:
			m.tell(id, a, mesos.TASK_ERROR, mesos.REASON_TASK_UNAUTHORIZED, "Not authorized")
		case !pool.holds(need):
			m.tell(id, a, mesos.TASK_ERROR, mesos.REASON_TASK_INVALID, "Total resources required by task and its executor is more than available")
		default:
			pool = pool.minus(need)
			if newExecutor && a.linked {
				a.executors = append(a.executors, e)
			}
			a.launch(launch)
		}
	}
	if valid {
		m.refuse(a, pool, call.RefuseFor)
	}
}

func (m *master) reconcileAll(questions []core.Question) {
	for _, q := range questions {
		m.reconcile(q.TaskID, m.agent(q.AgentID))
	}
	if len(questions) == 0 {
		for _, a := range m.agents {
			for _, r := range a.held {
				m.reconcile(r.id, a)
			}
		}
	}
}

func (m *master) reconcile(taskID string, a *agent) {
	state := [...]mesos.TaskState{registered: mesos.TASK_GONE, unreachable: mesos.TASK_UNREACHABLE,
		shutDown: mesos.TASK_UNKNOWN, markedGone: mesos.TASK_GONE_BY_OPERATOR}[a.standing]
	if r := find(a.held, taskID); r != nil {
		state = r.forwarded.GetState()
	}
	if a.standing != awaited {
		m.tell(taskID, a, state, mesos.REASON_RECONCILIATION, "Reconciliation")
	}
}

// register learns from an agent what it runs.
func (m *master) register(a *agent) {
	if !a.linked {
		return
	}
	if m.now < m.downUntil {
		m.after(m.downUntil-m.now, func() { m.register(a) })
		return
	}
	wasUnreachable, held := a.standing == unreachable, a.held
	a.standing, a.held = registered, nil
	a.changes++
	for _, r := range held {
		if !slices.Contains(a.runs, r) {
			m.tell(r.id, a, mesos.TASK_DROPPED, mesos.REASON_AGENT_RESTARTED, "Task is unknown to the agent")
		}
	}
	a.stopOthersThan(m.framework)
	for _, r := range a.runs {
		a.held = append(a.held, r)
		if r.freed = isTerminal(r.state); len(r.updates) > 0 {
			r.forwarded = r.updates[0]
		}
		if wasUnreachable {
			m.tell(r.id, a, r.forwarded.GetState(), mesos.REASON_AGENT_REREGISTERED, "Unreachable agent re-reregistered")
		}
	}
	a.resendAll()
	m.allocate()
}

// giveUpOn marks an agent unreachable, unless it is heard from within the span.
func (m *master) giveUpOn(a *agent, span time.Duration) {
	a.changes++
	changes := a.changes
	m.after(span, func() {
		if a.changes == changes {
			m.removeAgent(a, unreachable)
		}
	})
}

func (m *master) removeAgent(a *agent, to standing) {
	m.logf("the master gives up on %s", a.id)
	a.standing, a.removedAt = to, m.now
	a.changes++
	m.rescindAll(a)
	state := [...]mesos.TaskState{unreachable: mesos.TASK_UNREACHABLE, shutDown: mesos.TASK_LOST, markedGone: mesos.TASK_GONE_BY_OPERATOR}[to]
	for _, r := range a.held {
		if !r.freed {
			m.tell(r.id, a, state, mesos.REASON_AGENT_REMOVED, "Agent removed")
		}
	}
	a.held = nil
	m.send(&sched.Event{Type: sched.Event_FAILURE, Failure: &sched.Event_Failure{AgentID: &mesos.AgentID{Value: a.id}}})
}

// failOver forgets all but the registry.
func (m *master) failOver() {
	m.logf("FAULT the master fails over")
	m.closeStream()
	m.downUntil = m.now + m.between(time.Second, 20*time.Second)
	for _, a := range m.agents {
		if a.held = nil; a.standing <= awaited {
			a.standing = awaited
			m.giveUpOn(a, 10*time.Minute)
		}
		m.after(m.downUntil-m.now+m.between(0, 40*time.Second), func() { m.register(a) })
	}
}

// removeFramework kills its tasks without a word.
func (m *master) removeFramework() {
	m.closeStream()
	m.referee.removed[m.framework] = true
	m.framework = ""
	for _, a := range m.agents {
		if a.held = nil; a.heard() {
			a.stopOthersThan("")
		}
	}
}

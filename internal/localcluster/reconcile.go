package localcluster

import (
	"maps"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

const latestState = "Reconciliation: Latest task state"

func (c *Cluster) reconcile(f *framework, asked []scheduler.Call_Reconcile_Task) {
	for _, one := range asked {
		c.reconcileOne(f, one.TaskID.Value, one.AgentID)
	}
	if len(asked) > 0 {
		return
	}
	for _, t := range inLaunchOrder(maps.Values(f.tasks)) {
		if t.agent.knownToMaster() {
			t.sendKnownState(mesos.REASON_RECONCILIATION, latestState)
		}
	}
}

func (t *task) sendKnownState(reason mesos.TaskStatus_Reason, message string) {
	status := masterStatus(t.id, &t.agent.id, t.reported, reason, message)
	if t.reported != mesos.TASK_STAGING {
		status.Healthy, status.ContainerStatus = t.healthy, t.containerStatus()
	}
	t.client.framework.sendStatus(status)
}

func (c *Cluster) reconcileOne(f *framework, taskID string, agentID *mesos.AgentID) {
	if t := f.tasks[taskID]; t != nil && t.agent.knownToMaster() {
		t.sendKnownState(mesos.REASON_RECONCILIATION, latestState)
		return
	}
	answer := func(state mesos.TaskState, message string) mesos.TaskStatus {
		return masterStatus(taskID, agentID, state, mesos.REASON_RECONCILIATION, "Reconciliation: "+message)
	}
	switch a := c.agentByID[agentID.GetValue()]; {
	case agentID == nil && c.returning > 0, a != nil && a.link == returning:
		// The task may be on an agent that has yet to register, so there is no answer.
	case a == nil || a.link == removed:
		f.sendStatus(answer(mesos.TASK_UNKNOWN, "Task is unknown"))
	case a.link == unreachable:
		status := answer(mesos.TASK_UNREACHABLE, "Task is unreachable")
		status.UnreachableTime = a.unreachableSince
		f.sendStatus(status)
	case a.link == gone:
		f.sendStatus(answer(mesos.TASK_GONE_BY_OPERATOR, "Task is gone"))
	default:
		f.sendStatus(answer(mesos.TASK_GONE, "Task is unknown to the agent"))
	}
}

func (c *Cluster) kill(f *framework, call *scheduler.Call_Kill) {
	switch t := f.tasks[call.TaskID.Value]; {
	case t == nil || !t.agent.knownToMaster():
		c.reconcileOne(f, call.TaskID.Value, call.AgentID)
	case call.AgentID != nil && *call.AgentID != t.agent.id:
		c.log.Warn("dropped a KILL that names the wrong agent", "framework", f.id, "task", t.id)
	case t.agent.link == disconnected:
		t.agent.deferred = append(t.agent.deferred, func() { c.killTask(t, call.KillPolicy) })
	default:
		c.killTask(t, call.KillPolicy)
	}
}

// killTask is the agent's part of a kill.
func (c *Cluster) killTask(t *task, policy *mesos.KillPolicy) {
	switch {
	case terminal(t.state):
	case t.executor != nil:
		c.killUnderExecutor(t, policy)
	case t.command != nil:
		c.killCommand(t, policy)
	default:
		c.reportKilling(t)
		c.report(t, update{state: mesos.TASK_KILLED, message: terminatedMessage})
	}
}

func (c *Cluster) reportKilling(t *task) {
	if t.state != mesos.TASK_KILLING && t.client.framework.can(mesos.FrameworkInfo_Capability_TASK_KILLING_STATE) {
		c.report(t, update{state: mesos.TASK_KILLING})
	}
}

func killedDuringLaunch() update {
	return update{state: mesos.TASK_KILLED, fromAgent: true, reason: mesos.REASON_TASK_KILLED_DURING_LAUNCH.Enum(), message: "Killed before delivery to the executor"}
}

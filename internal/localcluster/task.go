package localcluster

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"iter"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster/resource"
)

const maxRetryInterval = 10 * time.Minute

// task lives from its launch until its last update is acknowledged.
type task struct {
	id         string
	serial     int
	client     *client
	agent      *agent
	resources  resource.Bag // nil once they have been given back
	executor   *executor    // if it is a custom one
	command    *command     // if it runs as a real command
	deadline   *timer       // max_completion_time, or the end of a simulated task
	stopWorker func()       // if it is a simulated worker

	// What the agent knows.
	state   mesos.TaskState
	drained bool
	updates []update   // unacknowledged; only the first has been sent
	taken   [][16]byte // the last uuids from its custom executor, to know a repeat
	retry   *timer

	// What the master knows, which may lag.
	reported mesos.TaskState
	healthy  *bool
}

// update is a status update that an agent keeps until it is acknowledged.
type update struct {
	state      mesos.TaskState
	fromAgent  bool // rather than from the executor
	reason     *mesos.TaskStatus_Reason
	message    string
	healthy    *bool
	limitation *mesos.TaskResourceLimitation
	uuid       [16]byte
	timestamp  float64
	verbatim   *mesos.TaskStatus // as a custom executor sent it
}

func terminal(state mesos.TaskState) bool {
	switch state {
	case mesos.TASK_FINISHED, mesos.TASK_FAILED, mesos.TASK_KILLED, mesos.TASK_ERROR,
		mesos.TASK_LOST, mesos.TASK_DROPPED, mesos.TASK_GONE, mesos.TASK_GONE_BY_OPERATOR:
		return true
	default:
		return false
	}
}

func timestamp() float64 { return float64(time.Now().UnixMicro()) / 1e6 }

func inLaunchOrder(tasks iter.Seq[*task]) []*task {
	return slices.SortedFunc(tasks, func(a, b *task) int { return cmp.Compare(a.serial, b.serial) })
}

// report queues an update on the task's agent. Nothing follows a terminal one.
func (c *Cluster) report(t *task, u update) {
	if terminal(t.state) {
		return
	}
	if u.verbatim == nil {
		_, _ = rand.Read(u.uuid[:]) // It never fails.
	}
	if t.drained && (u.state == mesos.TASK_KILLING || u.state == mesos.TASK_KILLED) {
		u.reason = mesos.REASON_AGENT_DRAINING.Enum()
	}
	u.timestamp = timestamp()
	if t.state = u.state; terminal(u.state) {
		c.counts.ended[u.state]++
		c.stopWatching(t)
		if t.executor != nil {
			delete(t.executor.tasks, t)
		}
	}
	if t.updates = append(t.updates, u); len(t.updates) == 1 {
		c.forward(t, c.cfg.UpdateRetryInterval)
	}
}

// forward sends a task's oldest update, and again after retryIn. Only then does
// the master learn that the task has ended, and free its resources.
func (c *Cluster) forward(t *task, retryIn time.Duration) {
	c.timers.cancel(t.retry)
	if t.retry = nil; len(t.updates) == 0 || t.agent.link != registered {
		return
	}
	u := &t.updates[0]
	t.reported, t.healthy = u.state, u.healthy
	if terminal(t.state) {
		c.release(t)
	}
	f, status := t.client.framework, t.status(u)
	f.sendStatus(status)
	if f.sub != nil && c.faults.duplicates > 0 {
		c.faults.duplicates--
		f.sendStatus(status)
	}
	t.retry = c.timers.after(retryIn, func() { c.forward(t, min(2*retryIn, maxRetryInterval)) })
}

func (t *task) status(u *update) mesos.TaskStatus {
	status := mesos.TaskStatus{TaskID: mesos.TaskID{Value: t.id}, State: &u.state, Timestamp: &u.timestamp}
	if u.verbatim != nil {
		status = *u.verbatim
		status.Timestamp = cmp.Or(status.Timestamp, &u.timestamp)
	}
	status.AgentID, status.UUID, status.Healthy = &t.agent.id, u.uuid[:], u.healthy
	status.Reason, status.Limitation = cmp.Or(u.reason, status.Reason), cmp.Or(u.limitation, status.Limitation)
	if u.message != "" {
		status.Message = &u.message
	}
	if status.ExecutorID = (&mesos.ExecutorID{Value: t.id}); t.executor != nil {
		status.ExecutorID = &t.executor.info.ExecutorID
	}
	if u.fromAgent {
		status.Source = mesos.SOURCE_AGENT.Enum()
	} else {
		status.Source, status.ContainerStatus = mesos.SOURCE_EXECUTOR.Enum(), t.containerStatus()
	}
	return status
}

func (t *task) containerStatus() *mesos.ContainerStatus {
	switch {
	case t.command != nil:
		return t.command.status
	case t.executor != nil && t.executor.container != nil:
		return t.executor.container.status
	default:
		return nil
	}
}

// masterStatus returns an update that is sent once and needs no acknowledgement.
func masterStatus(taskID string, agentID *mesos.AgentID, state mesos.TaskState, reason mesos.TaskStatus_Reason, message string) mesos.TaskStatus {
	return mesos.TaskStatus{
		TaskID: mesos.TaskID{Value: taskID}, AgentID: agentID, State: &state, Reason: &reason, Message: &message,
		Source: mesos.SOURCE_MASTER.Enum(), Timestamp: new(timestamp()),
	}
}

func (f *framework) sendStatus(status mesos.TaskStatus) {
	switch *status.State {
	case mesos.TASK_DROPPED, mesos.TASK_UNREACHABLE, mesos.TASK_GONE, mesos.TASK_GONE_BY_OPERATOR, mesos.TASK_UNKNOWN:
		if !f.can(mesos.FrameworkInfo_Capability_PARTITION_AWARE) {
			status.State = mesos.TASK_LOST.Enum()
		}
	}
	f.send(&scheduler.Event{Type: scheduler.Event_UPDATE, Update: &scheduler.Event_Update{Status: status}})
}

func (c *Cluster) acknowledge(f *framework, call *scheduler.Call_Acknowledge) {
	t := f.tasks[call.TaskID.Value]
	if t == nil || t.agent.id != call.AgentID || t.agent.link != registered || len(t.updates) == 0 || !bytes.Equal(t.updates[0].uuid[:], call.UUID) {
		return
	}
	if terminal(t.updates[0].state) {
		c.forget(t)
		return
	}
	if t.updates = t.updates[1:]; len(t.updates) == 0 {
		t.updates = nil
	}
	c.forward(t, c.cfg.UpdateRetryInterval)
}

func (c *Cluster) stopWatching(t *task) {
	c.timers.cancel(t.deadline)
	if t.stopWorker != nil {
		t.stopWorker()
	}
}

func (c *Cluster) release(t *task) {
	c.giveBack(t.client, t.agent, t.resources, c.cfg.AllocateAtOnce)
	t.resources = nil
}

// forget removes a task from the master and its agent. Nothing more is reported of it.
func (c *Cluster) forget(t *task) {
	c.release(t)
	c.timers.cancel(t.retry)
	c.stopWatching(t)
	t.state, t.updates = mesos.TASK_GONE, nil
	delete(t.client.framework.tasks, t.id)
	delete(t.agent.tasks, t)
	if t.executor != nil {
		delete(t.executor.tasks, t)
	}
}

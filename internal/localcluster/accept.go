package localcluster

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster/resource"
	"example.com/mesos-scheduler/internal/localcluster/wire"
)

func (c *Cluster) accept(f *framework, call *scheduler.Call_Accept) {
	c.rescindIfAsked(call.OfferIDs)
	pooled, err := c.pool(f, call.OfferIDs)
	for i := range call.Operations {
		op := &call.Operations[i]
		switch {
		case err != nil:
			f.reject(op.Launch.GetTaskInfos(), mesos.TASK_DROPPED, mesos.REASON_INVALID_OFFERS, wire.Refusef("Task launched with invalid offers: %v", err))
			f.reject(op.LaunchGroup.GetTaskGroup().Tasks, mesos.TASK_DROPPED, mesos.REASON_INVALID_OFFERS, wire.Refusef("Task launched with invalid offers: %v", err))
		case op.Type == mesos.Offer_Operation_LAUNCH:
			c.launchAll(pooled, op)
		case op.Type == mesos.Offer_Operation_LAUNCH_GROUP:
			f.reject(op.LaunchGroup.GetTaskGroup().Tasks, mesos.TASK_ERROR, mesos.REASON_TASK_GROUP_INVALID, wire.Refusef("The local cluster does not run task groups"))
		default:
			c.log.Warn("dropped an operation that the local cluster does not support", "framework", f.id, "operation", op.Type)
			if op.ID != nil {
				f.sendOperationStatus(mesos.OperationStatus{OperationID: op.ID, State: mesos.OPERATION_ERROR, Message: new("The local cluster does not support " + op.Type.String())})
			}
		}
	}
	if err == nil {
		c.refuse(pooled.client, pooled.agent, pooled.resources, call.Filters)
	}
}

// reject answers for tasks that will never start.
func (f *framework) reject(tasks []mesos.TaskInfo, state mesos.TaskState, reason mesos.TaskStatus_Reason, why error) {
	for i := range tasks {
		f.sendStatus(masterStatus(tasks[i].TaskID.Value, &tasks[i].AgentID, state, reason, why.Error()))
	}
}

// request is a task with its resources read.
type request struct {
	info             *mesos.TaskInfo
	own, forExecutor resource.Bag
}

// launchAll launches the valid tasks of an operation, and takes what they use out of the offer.
func (c *Cluster) launchAll(o *offer, op *mesos.Offer_Operation) {
	f, tasks := o.client.framework, op.Launch.GetTaskInfos()
	requests, err := readRequests(tasks, o.client.role)
	if op.ID != nil {
		err = wire.Refusef("The 'id' field cannot be set on LAUNCH operations")
	}
	if err != nil {
		f.reject(tasks, mesos.TASK_ERROR, mesos.REASON_TASK_INVALID, err)
		return
	}
	for i, r := range requests {
		needed, err := c.validateTask(o, r)
		if err != nil {
			f.reject(tasks[i:i+1], mesos.TASK_ERROR, mesos.REASON_TASK_INVALID, err)
			continue
		}
		o.resources = o.resources.Minus(needed)
		c.launch(o.client, o.agent, r)
	}
}

// readRequests fails as a whole, since one malformed resource fails a whole operation.
func readRequests(tasks []mesos.TaskInfo, role string) (requests []request, err error) {
	requests = make([]request, len(tasks))
	for i := range tasks {
		r := &requests[i]
		r.info = &tasks[i]
		if r.own, err = resource.FromProto(r.info.Resources, role); err != nil {
			return nil, err
		}
		if r.forExecutor, err = resource.FromProto(r.info.Executor.GetResources(), role); err != nil {
			return nil, err
		}
	}
	return requests, nil
}

func (c *Cluster) launch(cl *client, a *agent, r request) {
	c.counts.tasks++
	t := &task{id: r.info.TaskID.Value, serial: c.counts.tasks, client: cl, agent: a, resources: r.own, state: mesos.TASK_STAGING, reported: mesos.TASK_STAGING}
	cl.framework.tasks[t.id], a.tasks[t] = t, struct{}{}
	c.askToVacate(cl.framework, a)
	switch {
	case a.failsLaunches:
		if r.info.Executor != nil && cl.framework.executors[executorKey{a, r.info.Executor.ExecutorID.Value}] == nil {
			t.resources = t.resources.Plus(r.forExecutor...)
		}
		c.report(t, launchFailure(wire.Refusef("this agent was told to fail every launch")))
	case r.info.Executor != nil:
		c.launchUnderExecutor(t, r)
	case c.cfg.Simulate:
		c.report(t, update{state: mesos.TASK_STARTING})
		c.simulate(t, r.info)
	default:
		c.launchCommand(t, r.info)
	}
}

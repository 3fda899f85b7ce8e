package localcluster

import (
	"cmp"
	"maps"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	executorapi "github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster/resource"
	"example.com/mesos-scheduler/internal/localcluster/wire"
)

type executorKey struct {
	agent *agent
	id    string
}

// executor is a framework's own program, which runs its tasks on one agent.
type executor struct {
	info      mesos.ExecutorInfo
	client    *client
	agent     *agent
	resources resource.Bag
	container *container // nil if simulated

	tasks        map[*task]*mesos.TaskInfo // live ones; the info is kept until the task's first update
	stream       *wire.Stream              // nil until it subscribes
	registration *timer
	shuttingDown bool
	verdict      *update // for its tasks, if the agent ended it
}

// is reports whether a task asks for this very executor.
func (e *executor) is(r request) bool {
	asked := *r.info.Executor
	asked.Resources = e.info.Resources // Their order and form do not matter.
	return e.info.Equal(&asked) && e.resources.Contains(r.forExecutor) && r.forExecutor.Contains(e.resources)
}

func (e *executor) key() executorKey { return executorKey{e.agent, e.info.ExecutorID.Value} }

func (e *executor) shutdownGrace() time.Duration {
	if period := e.info.ShutdownGracePeriod; period != nil {
		return time.Duration(period.Nanoseconds)
	}
	return defaultShutdownGrace
}

func (e *executor) send(event *executorapi.Event) {
	if e.stream != nil {
		e.stream.Send(event)
	}
}

func (e *executor) deliver(info *mesos.TaskInfo) {
	e.send(&executorapi.Event{Type: executorapi.Event_LAUNCH, Launch: &executorapi.Event_Launch{Task: *info}})
}

func (c *Cluster) launchUnderExecutor(t *task, r request) {
	e := t.client.framework.executors[executorKey{t.agent, r.info.Executor.ExecutorID.Value}]
	if e == nil {
		e = c.startExecutor(t, r)
	}
	t.executor, e.tasks[t] = e, nil
	switch {
	case e.shuttingDown:
		c.report(t, update{state: mesos.TASK_DROPPED, fromAgent: true, reason: mesos.REASON_EXECUTOR_TERMINATED.Enum(), message: "Executor terminating"})
	case c.cfg.Simulate:
		c.simulate(t, r.info)
	default:
		e.tasks[t] = r.info
		e.deliver(r.info)
	}
}

func (c *Cluster) startExecutor(t *task, r request) *executor {
	e := &executor{info: *r.info.Executor, client: t.client, agent: t.agent, resources: r.forExecutor, tasks: map[*task]*mesos.TaskInfo{}}
	t.client.framework.executors[e.key()], t.agent.executors = e, append(t.agent.executors, e)
	if c.cfg.Simulate {
		return e
	}
	e.container = c.newContainer(t, e.info.ExecutorID.Value, e.info.Command, e.shutdownGrace())
	if c.cfg.RegistrationTimeout > 0 {
		e.registration = c.timers.after(c.cfg.RegistrationTimeout, func() {
			e.verdict = new(c.registrationTimedOut())
			e.container.destroy()
		})
	}
	c.goroutines.Go(func() { c.runContainer(e.container, func() {}, func(end ending) { c.executorEnded(e, end) }) })
	return e
}

func (c *Cluster) executorEnded(e *executor, end ending) {
	f, a := e.client.framework, e.agent
	c.timers.cancel(e.registration)
	if e.stream != nil {
		e.stream.Close()
	}
	delete(f.executors, e.key())
	a.executors = slices.DeleteFunc(a.executors, func(other *executor) bool { return other == e })
	// An executor that cannot start must not be relaunched in a tight loop, so this waits for the next round.
	c.giveBack(e.client, a, e.resources, c.cfg.AllocateAtOnce && e.stream != nil)

	failure := &scheduler.Event_Failure{AgentID: &a.id, ExecutorID: &e.info.ExecutorID, Status: new(int32(end.status))}
	if end.failure != nil {
		*failure.Status = -1
	}
	if a.link == registered {
		f.send(&scheduler.Event{Type: scheduler.Event_FAILURE, Failure: failure})
	}
	verdict := cmp.Or(e.verdict, end.failure,
		&update{state: mesos.TASK_FAILED, fromAgent: true, reason: mesos.REASON_EXECUTOR_TERMINATED.Enum(), message: "Executor terminated"})
	for _, t := range inLaunchOrder(maps.Keys(e.tasks)) {
		c.report(t, *verdict)
	}
}

func (c *Cluster) killUnderExecutor(t *task, policy *mesos.KillPolicy) {
	switch e := t.executor; {
	case c.cfg.Simulate:
		c.report(t, update{state: mesos.TASK_KILLED})
	case e.stream == nil:
		if c.report(t, killedDuringLaunch()); len(e.tasks) == 0 {
			c.shutDownExecutor(e)
		}
	default:
		e.send(&executorapi.Event{Type: executorapi.Event_KILL, Kill: &executorapi.Event_Kill{TaskID: mesos.TaskID{Value: t.id}, KillPolicy: policy}})
	}
}

func (c *Cluster) shutDownByID(f *framework, call *scheduler.Call_Shutdown) {
	a := c.agentByID[call.AgentID.Value]
	if a == nil || a.link != registered {
		return
	}
	if e := f.executors[executorKey{a, call.ExecutorID.Value}]; e != nil {
		c.shutDownExecutor(e)
	} else if t := f.tasks[call.ExecutorID.Value]; t != nil && t.agent == a && t.executor == nil {
		c.killTask(t, nil) // A command task's executor has the task's id.
	}
}

func (c *Cluster) shutDownExecutor(e *executor) {
	if e.shuttingDown {
		return
	}
	switch e.shuttingDown = true; {
	case e.container == nil:
		c.executorEnded(e, ending{})
	case e.stream == nil:
		e.container.destroy()
	default:
		e.send(&executorapi.Event{Type: executorapi.Event_SHUTDOWN})
		c.destroyAfter(e.container, e.shutdownGrace())
	}
}

func (c *Cluster) messageExecutor(f *framework, call *scheduler.Call_Message) {
	if e := f.executors[executorKey{c.agentByID[call.AgentID.Value], call.ExecutorID.Value}]; e != nil && e.agent.link == registered {
		e.send(&executorapi.Event{Type: executorapi.Event_MESSAGE, Message: &executorapi.Event_Message{Data: call.Data}})
	}
}

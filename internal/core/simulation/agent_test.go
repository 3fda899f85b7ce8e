package simulation

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// The commands that the model's agents know.
const (
	quick        = "quick"
	slow         = "slow"
	flaky        = "flaky"
	instant      = "instant"
	hungry       = "hungry"
	missingFile  = "missing-file"
	forbidden    = "forbidden"
	server       = "server"
	brokenServer = "broken-server"
)

type agent struct {
	*world
	id, rack                 string
	total                    resources
	linked, draining, spoilt bool
	maintenance              *mesos.Unavailability
	// runs stay until their last update is acknowledged.
	runs      []*run
	executors []executor

	// The rest is the master's view.
	standing  standing
	removedAt time.Duration
	changes   int
	held      []*run
	filters   []filter
}

type executor struct {
	id, framework string
	resources
}

// run is what becomes of an attempt in Mesos.
type run struct {
	*agent
	id, framework, executor string
	attempt                 record.AttemptID
	spec                    *job.Spec
	resources               resources

	state                 mesos.TaskState
	healthy               *bool
	started, failedItself bool
	// worker is set if it is one.
	worker *worker
	// updates wait for their acknowledgement. Only the first is on its way.
	updates        []mesos.TaskStatus
	reports, sends int

	// forwarded is the last update that the master passed on, and freed whether it knows of the end.
	forwarded mesos.TaskStatus
	freed     bool
}

func isTerminal(state mesos.TaskState) bool {
	switch state {
	case mesos.TASK_STAGING, mesos.TASK_STARTING, mesos.TASK_RUNNING, mesos.TASK_KILLING, mesos.TASK_UNREACHABLE, mesos.TASK_UNKNOWN:
		return false
	}
	return true
}

func find(runs []*run, id string) *run {
	if i := slices.IndexFunc(runs, func(r *run) bool { return r.id == id }); i >= 0 {
		return runs[i]
	}
	return nil
}

func (w *world) addAgent(rack string, total resources) {
	a := &agent{world: w, id: "a" + strconv.Itoa(len(w.agents)), rack: rack, total: total, linked: true}
	w.agents = append(w.agents, a)
	w.master.allocate()
}

func (w *world) agent(id string) *agent {
	return w.agents[slices.IndexFunc(w.agents, func(a *agent) bool { return a.id == id })]
}

// heard reports whether messages pass between the agent and the master.
func (a *agent) heard() bool { return a.linked && a.standing == registered }

func (a *agent) unlink() {
	if a.linked = false; a.standing == registered {
		a.master.giveUpOn(a, 75*time.Second)
	}
}

func (a *agent) launch(launch *core.Launch) {
	r := &run{agent: a, id: launch.Attempt.String(), attempt: launch.Attempt, framework: a.master.framework, executor: launch.ExecutorID,
		spec: &launch.Version.Spec, resources: readResources(launch.Resources), state: mesos.TASK_STAGING}
	a.referee.launched(r)
	if a.held = append(a.held, r); !a.linked {
		r.state = mesos.TASK_DROPPED // the message is lost
		return
	}
	a.runs = append(a.runs, r)
	if !a.strikes(a.badLaunches / 2) { // or it is stuck in staging
		a.after(a.between(10*time.Millisecond, 2*time.Second), r.start)
	}
}

func (r *run) start() {
	command := r.spec.Command.Shell
	if r.state != mesos.TASK_STAGING {
		return
	}
	if (command == missingFile && !r.attempt.IsWorker()) || (r.spoilt && r.strikes(1)) || r.strikes(r.badLaunches) {
		r.report(mesos.TASK_FAILED, mesos.REASON_CONTAINER_LAUNCH_FAILED.Enum(), "Failed to launch container")
		return
	}
	if !r.attempt.IsWorker() {
		r.referee.started(r)
	}
	r.started = true
	r.report(mesos.TASK_STARTING, nil, "")
	r.report(mesos.TASK_RUNNING, nil, "")
	switch checked := r.spec.Service != nil && r.spec.Service.Health != nil; {
	case r.attempt.IsWorker():
		r.startWorker()
	case command == instant:
		r.after(r.between(0, 100*time.Millisecond), func() { r.exit(false) })
	case command == server && checked:
		r.after(r.between(0, 8*time.Second), func() { r.checked(true) })
	case command == slow:
		r.after(r.between(5*time.Second, 90*time.Second), func() { r.exit(false) })
	case command == hungry && r.resources.mem < hungryMiB*1000:
		r.after(r.between(0, 3*time.Second), func() {
			r.failedItself = r.failedItself || r.state == mesos.TASK_RUNNING
			if r.state == mesos.TASK_RUNNING && r.spec.UsesDocker(false) {
				r.report(mesos.TASK_FAILED, nil, "Container exited with status 137")
			} else if r.state == mesos.TASK_RUNNING {
				r.report(mesos.TASK_FAILED, mesos.REASON_CONTAINER_LIMITATION_MEMORY.Enum(), "Memory limit exceeded")
			}
		})
	case command == quick, command == flaky, command == hungry:
		r.after(r.between(0, 3*time.Second), func() { r.exit(command == flaky && r.chance(0.5)) })
	case command == brokenServer && !checked:
		r.after(r.between(0, 500*time.Millisecond), func() { r.exit(true) })
	}
}

func (r *run) exit(failed bool) {
	if r.state != mesos.TASK_RUNNING {
		return
	}
	if r.failedItself = failed; failed {
		r.report(mesos.TASK_FAILED, nil, "Command exited with status 1")
	} else {
		r.report(mesos.TASK_FINISHED, nil, "Command exited with status 0")
	}
}

func (r *run) checked(passed bool) {
	if r.state == mesos.TASK_RUNNING {
		r.healthy = &passed
		r.report(mesos.TASK_RUNNING, mesos.REASON_TASK_HEALTH_CHECK_STATUS_UPDATED.Enum(), "")
	}
}

func (r *run) kill(reason *mesos.TaskStatus_Reason) {
	switch r.state {
	case mesos.TASK_STAGING:
		r.report(mesos.TASK_KILLED, mesos.REASON_TASK_KILLED_DURING_LAUNCH.Enum(), "Killed before delivery to the executor")
	case mesos.TASK_RUNNING:
		r.report(mesos.TASK_KILLING, reason, "")
		r.after(r.between(0, 3*time.Second), func() { r.report(mesos.TASK_KILLED, reason, "Command terminated with signal Terminated") })
	}
}

func (r *run) report(state mesos.TaskState, reason *mesos.TaskStatus_Reason, message string) {
	if isTerminal(r.state) {
		return
	}
	r.state = state
	r.reports++
	r.updates = append(r.updates, mesos.TaskStatus{TaskID: mesos.TaskID{Value: r.id}, AgentID: &mesos.AgentID{Value: r.agent.id},
		State: &state, Reason: reason, Message: &message, Healthy: r.healthy,
		UUID: []byte{byte(r.reports)}, Timestamp: new((epoch + r.now).Seconds())})
	if len(r.updates) == 1 {
		r.forward(10 * time.Second)
	}
}

// forward sends the first update, and again after each pause until it is acknowledged.
func (r *run) forward(pause time.Duration) {
	r.sends++
	if len(r.updates) == 0 {
		return
	}
	sends, update := r.sends, r.updates[0]
	r.after(pause, func() {
		if r.sends == sends && slices.Contains(r.runs, r) {
			r.forward(min(2*pause, 10*time.Minute))
		}
	})
	if !r.heard() || r.strikes(r.badUpdates) {
		return
	}
	if r.forwarded, r.freed = update, isTerminal(r.state); r.freed {
		r.master.allocateSoon()
	}
	r.master.sendUpdate(update)
	if r.strikes(r.badUpdates) { // a copy turns up late, behind later updates
		r.after(r.between(0, 5*time.Second), func() {
			if r.framework == r.master.framework {
				r.master.sendUpdate(update)
			}
		})
	}
}

func (a *agent) resendAll() {
	for _, r := range a.runs {
		r.forward(10 * time.Second)
	}
}

func (a *agent) acknowledged(taskID string, uuid []byte) {
	r := find(a.runs, taskID)
	if r == nil || len(r.updates) == 0 || !bytes.Equal(r.updates[0].UUID, uuid) {
		return
	}
	if isTerminal(r.updates[0].GetState()) {
		same := func(other *run) bool { return other == r }
		a.runs, a.held = slices.DeleteFunc(a.runs, same), slices.DeleteFunc(a.held, same)
		a.master.allocateSoon()
	}
	r.updates = r.updates[1:]
	r.forward(10 * time.Second)
}

func (a *agent) stopExecutor(id string) {
	i := slices.IndexFunc(a.executors, func(e executor) bool { return e.id == id })
	if i < 0 {
		return
	}
	a.executors = slices.Delete(a.executors, i, i+1)
	if a.heard() && !a.strikes(a.badUpdates) {
		a.master.send(&sched.Event{Type: sched.Event_FAILURE,
			Failure: &sched.Event_Failure{AgentID: &mesos.AgentID{Value: a.id}, ExecutorID: &mesos.ExecutorID{Value: id}}})
	}
	for _, r := range a.runs {
		if r.executor == id {
			r.report(mesos.TASK_FAILED, mesos.REASON_EXECUTOR_TERMINATED.Enum(), "Executor terminated")
		}
	}
	a.master.allocateSoon()
}

// stopOthersThan ends all that belongs to removed frameworks.
func (a *agent) stopOthersThan(framework string) {
	a.executors = slices.DeleteFunc(a.executors, func(e executor) bool { return e.framework != framework })
	a.runs = slices.DeleteFunc(a.runs, func(r *run) bool {
		if r.framework != framework && !isTerminal(r.state) {
			r.state = mesos.TASK_KILLED
		}
		return r.framework != framework
	})
}

package core

import (
	"log/slog"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core/offerflow"
	"example.com/mesos-scheduler/internal/core/tally"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// Effects is work for the driver. Its calls may be sent in any order and at
// the same time: where order matters, the core waits for an answer itself.
type Effects struct {
	Calls    []*Call
	Collects []Collect
	Listings []ListOutputs
	Orders   []Order
	Lookups  []Lookup
	Ends     []AttemptEnd
	Notes    []Note
	// Finished counts attempts that have reached TASK_FINISHED for the first time.
	Finished int
	// Launched counts the launches of this step's offer rounds.
	Launched int
	// JobsChanged is set when a job has ended, or a service has changed.
	JobsChanged bool
	// DirectoryChanged is set when [Core.Directory] has a new answer.
	DirectoryChanged bool
	// TornDown is set once the framework is gone after a [Teardown].
	TornDown bool
}

// Call is a call to the master. Its type says which fields are set.
type Call struct {
	Type sched.Call_Type
	// Subscription counts SUBSCRIBED events. A call must not be sent on another
	// subscription than its own; its fate is then NotApplied.
	Subscription int

	AgentID    string
	TaskID     string
	ExecutorID string
	UUID       []byte
	OfferIDs   []string
	// RefuseFor is the filter of an ACCEPT or DECLINE.
	RefuseFor time.Duration
	Launches  []Launch
	// Questions are the tasks of a RECONCILE. With none it is implicit.
	Questions []Question

	filter offerflow.Filter
	// recalls are the launches of an unanswered ACCEPT, whose offers this DECLINE gives back.
	recalls []Launch
}

// WantsAnswer reports whether the driver must report the call's fate. The
// others are repeated, by us or by Mesos, until they have had their effect.
func (c *Call) WantsAnswer() bool {
	switch c.Type {
	case sched.Call_ACKNOWLEDGE, sched.Call_KILL, sched.Call_SHUTDOWN:
		return false
	case sched.Call_RECONCILE:
		return len(c.Questions) == 0
	}
	return true
}

// Launch is one task of an ACCEPT. Its item is in the store.
type Launch struct {
	Attempt record.AttemptID
	Version *record.Version
	// Inputs is nil unless the job has a table, is part of a firing, or reads other jobs' outputs.
	Inputs    *record.Inputs
	Resources []mesos.Resource
	// Hostname is that of the agent.
	Hostname string
	// Ports are in the order of the spec's port names.
	Ports []int
	// ServiceEnv has the addresses of the services in the job's `after`.
	ServiceEnv map[string]string
	// ExecutorID and ExecutorResources are set for a custom executor.
	ExecutorID        string
	ExecutorResources []mesos.Resource
	// Worker is set if this starts a worker, whose id Attempt then is.
	Worker bool
	// Waited is the time since the task became ready.
	Waited time.Duration
}

// Question asks the master about one task.
type Question struct{ TaskID, AgentID string }

// Sandbox is where an attempt's files are.
type Sandbox struct {
	Agent       record.Agent
	FrameworkID string
	ExecutorID  string
	// InWorker is the attempt, if the sandbox is that of its worker.
	InWorker *record.AttemptID
}

// SandboxOf returns where the files of an attempt are. A command task's executor has the task's id.
func SandboxOf(id record.AttemptID, a *record.Attempt) Sandbox {
	sandbox := Sandbox{Agent: *a.Agent, FrameworkID: a.FrameworkID, ExecutorID: a.ExecutorID}
	if a.Worker != "" {
		sandbox.ExecutorID, sandbox.InWorker = a.Worker, &id
	} else if a.ExecutorID == "" {
		sandbox.ExecutorID = id.String()
	}
	return sandbox
}

// Collect asks for the outputs of an attempt to be saved. The answer is [Collected].
type Collect struct {
	Attempt  record.AttemptID
	Sandbox  Sandbox
	Patterns []string
	// Failed is set if the patterns are those of keep_failed.
	Failed  bool
	Version *record.Version
	Inputs  *record.Inputs
}

// AttemptEnd reports an attempt whose end is stored.
type AttemptEnd struct {
	ID        record.AttemptID
	Record    *record.Attempt
	Version   *record.Version
	TaskState status.State
	// Failure is to be handed back with the attempt's [LastLine].
	Failure tally.Counted
}

// Note is a line for the log.
type Note struct {
	Level slog.Level
	Text  string
}

// send makes a call at once.
func (c *Core) send(call *Call) {
	call.Subscription = c.connection.subscription
	c.effects.Calls = append(c.effects.Calls, call)
}

// sendOnceStored makes a call when all that the core knows now is on disk.
func (c *Core) sendOnceStored(call *Call) {
	call.Subscription = c.connection.subscription
	then := c.onceStored()
	then.Calls = append(then.Calls, call)
}

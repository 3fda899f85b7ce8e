package core

import (
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// The JSON of the records in this file is the format of the state directory.
// Fields may be added; any other change needs a new format and a migration.

// JobRecord is a job's progress. Tasks from Next on have never been launched
// and have no record, so a waiting task costs nothing.
type JobRecord struct {
	ID   JobID  `json:"id"`
	Name string `json:"name"`
	// Version is the number of the latest spec.
	Version int `json:"version"`
	// LastVersion is the highest number ever used, which differs after a rollback.
	LastVersion int `json:"last_version"`
	Total       int `json:"total"`
	Next        int `json:"next"`
	// WaitsFor are the parents that have yet to succeed or become healthy.
	WaitsFor []Parent `json:"waits_for,omitempty"`
	// Uses are the parents that are services.
	Uses []string `json:"uses,omitempty"`

	Halt    Halt   `json:"halt,omitempty"`
	Message string `json:"message,omitempty"`

	Submitted time.Time `json:"submitted"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`

	Tally     Tally            `json:"tally"`
	Cells     []Tally          `json:"cells,omitempty"`
	RunTimes  RunTimes         `json:"run_times,omitzero"`
	Failures  []status.Failure `json:"failures,omitempty"`
	Unmatched map[string]int   `json:"unmatched,omitempty"`

	Instances int `json:"instances,omitempty"`
	// Stable is the version of a service that a failed rollout goes back to.
	Stable int `json:"stable,omitempty"`
	// Stalled says why a rollout has stopped.
	Stalled string `json:"stalled,omitempty"`
}

// Parent is a job that another waits for.
type Parent struct {
	ID   JobID  `json:"id"`
	Name string `json:"name"`
}

// Halt is why a job launches no more tasks.
type Halt string

const (
	haltCancelled Halt = "cancelled"
	haltParent    Halt = "parent"
	haltFailures  Halt = "max_failures"
	// haltHopeless is a fault that every launch would meet. What already runs may finish.
	haltHopeless Halt = "hopeless"
)

// Tally counts the tasks that have a record.
type Tally struct {
	Running   int `json:"-"`
	Succeeded int `json:"s,omitempty"`
	Failed    int `json:"f,omitempty"`
	Cancelled int `json:"c,omitempty"`
}

// VersionRecord is one spec of a job. It never changes, so effects may share it.
type VersionRecord struct {
	Job    JobID `json:"job"`
	Number int   `json:"number"`
	// Spec is without its items, which are stored apart.
	Spec        job.Spec `json:"spec"`
	HasItems    bool     `json:"has_items,omitempty"`
	Digest      string   `json:"digest"`
	ItemsDigest string   `json:"items_digest,omitempty"`
}

// TaskRecord is a task that has been launched at least once, or an instance of a service.
type TaskRecord struct {
	Job     JobID `json:"-"`
	Index   int   `json:"-"`
	Version int   `json:"version"`
	// Result is empty while the task is open.
	Result status.State `json:"result,omitempty"`
	// Attempts has the current one last.
	Attempts []AttemptRecord `json:"attempts,omitempty"`
	Launches int             `json:"launches"`
	// Failures are its own, and Losses the cluster's.
	Failures int `json:"failures,omitempty"`
	Losses   int `json:"losses,omitempty"`

	// Proven is set once an instance has been healthy.
	Proven bool `json:"proven,omitempty"`
	// RetireAt is when a draining instance is killed.
	RetireAt time.Time `json:"retire_at,omitzero"`
}

// AttemptRecord is one launch.
type AttemptRecord struct {
	Number      int          `json:"number"`
	Agent       *AgentRecord `json:"agent"`
	FrameworkID string       `json:"framework"`
	// ExecutorID is set for a custom executor.
	ExecutorID string         `json:"executor,omitempty"`
	Ports      map[string]int `json:"ports,omitempty"`
	UniqueKeys []string       `json:"unique,omitempty"`

	Launched time.Time `json:"launched"`
	Started  time.Time `json:"started,omitzero"`
	// Ended without an Outcome means that the outputs are being saved.
	Ended   time.Time      `json:"ended,omitzero"`
	Outcome status.Outcome `json:"outcome,omitempty"`
	Cause   string         `json:"cause,omitempty"`
	Message string         `json:"message,omitempty"`

	// Healthy lets the gateway route after a restart, while the master is away.
	Healthy bool `json:"healthy,omitempty"`
	// WrittenOff marks a lost attempt that may still be running somewhere.
	WrittenOff bool `json:"written_off,omitempty"`
	// GraceEnds is set on one that was written off early, as nobody wanted it
	// any more. If its task is wanted again, it waits until then.
	GraceEnds time.Time `json:"grace_ends,omitzero"`
	// Hearsay marks an end learnt by reconciliation, which has no exit status.
	Hearsay bool `json:"hearsay,omitempty"`
}

// AgentRecord is how to reach an agent, which only its offers say. It never changes.
type AgentRecord struct {
	ID       string `json:"id"`
	Hostname string `json:"hostname"`
	IP       string `json:"ip,omitempty"`
	Port     int    `json:"port"`
}

// Receipt remembers a submission, so that repeating it changes nothing.
type Receipt struct {
	Key    string  `json:"-"`
	Digest string  `json:"digest"`
	Jobs   []JobID `json:"jobs"`
}

// Meta is what the core stores apart from jobs.
type Meta struct {
	FrameworkID string      `json:"framework_id,omitempty"`
	LastJobID   JobID       `json:"last_job_id"`
	Routes      []job.Route `json:"routes,omitempty"`
	// Executors are stored because an idle one shows in no reconciliation.
	Executors []ExecutorRecord `json:"executors,omitempty"`
}

// ExecutorRecord is a custom executor that may be running.
type ExecutorRecord struct {
	ID    string       `json:"id"`
	Agent *AgentRecord `json:"agent"`
}

// Snapshot is what a core starts from. Tasks that have ended stay on disk.
type Snapshot struct {
	Meta Meta
	// Jobs are by rising id, and OpenTasks by job and index.
	Jobs      []JobRecord
	Versions  []*VersionRecord
	OpenTasks []TaskRecord
}

// Package record is the stored format: what the core writes at each commit, and
// what it starts from. The core works on structs of its own, and copies them
// into these.
//
// The JSON of these types is in users' state directories. A field may be added.
// Any other change needs a new format and a migration.
package record

import (
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Job is a job's progress. Tasks from Next on have never been launched and have
// no record, so a waiting task costs nothing.
type Job struct {
	ID   JobID  `json:"id"`
	Name string `json:"name"`
	// Owner is empty for the jobs of format 1, which are the first admin's.
	Owner string `json:"owner,omitempty"`
	// Version is the number of the latest spec.
	Version int `json:"version"`
	// LastVersion is the highest number ever used, which differs after a rollback.
	LastVersion int `json:"last_version"`
	// StartedVersion is the latest version of which an attempt has started.
	StartedVersion int `json:"started_version,omitempty"`
	Total          int `json:"total"`
	Next           int `json:"next"`
	// TotalUnknown is set until the job that its tasks follow from says how many there are.
	TotalUnknown bool `json:"total_unknown,omitempty"`
	// OnlyOpenTasks is set when single tasks were retried, and those from Next on stay cancelled.
	OnlyOpenTasks bool `json:"only_open_tasks,omitempty"`
	// Outdated says which results it keeps from before a retry, although their inputs have changed.
	Outdated string `json:"outdated,omitempty"`
	// WaitsFor are the parents that have yet to succeed or become healthy.
	WaitsFor []Parent `json:"waits_for,omitempty"`
	// Uses are the parents that are services.
	Uses []string `json:"uses,omitempty"`

	// Inputs is set for a job with a table, one of a firing, or one that reads other jobs' outputs.
	Inputs *Inputs `json:"inputs,omitempty"`

	Halt    Halt   `json:"halt,omitempty"`
	Message string `json:"message,omitempty"`
	// ParentFailed is set if HaltParent goes back to a failure, and not to a cancellation.
	ParentFailed bool `json:"parent_failed,omitempty"`

	Submitted time.Time `json:"submitted"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	// Idle is the time since Started in which it lay ended or interrupted. Interrupted is when such a time began that has yet to be added.
	Idle        time.Duration `json:"idle,omitempty"`
	Interrupted time.Time     `json:"interrupted,omitzero"`

	Tally      Tally          `json:"tally"`
	Cells      []Tally        `json:"cells,omitempty"`
	RunTimes   RunTimes       `json:"run_times,omitzero"`
	Failures   []Failure      `json:"failures,omitempty"`
	RanBecause []Failure      `json:"ran_because,omitempty"`
	Unmatched  map[string]int `json:"unmatched,omitempty"`
	LeftBehind []LeftBehind   `json:"left_behind,omitempty"`
	Spent      Spent          `json:"spent,omitzero"`
	Displaced  int            `json:"displaced,omitempty"`

	// WorkersMade counts its workers so far. NoWorkers says why it has stopped using them.
	WorkersMade int    `json:"workers_made,omitempty"`
	NoWorkers   string `json:"no_workers,omitempty"`
	Used        Usage  `json:"used,omitzero"`

	Instances int `json:"instances,omitempty"`
	// Autoscale is here and not with a version, since it changes without a rollout.
	Autoscale *job.Autoscale `json:"autoscale,omitempty"`
	// Stable is the version of a service that a failed rollout goes back to.
	Stable int `json:"stable,omitempty"`
	// Stalled says why a rollout has stopped.
	Stalled string `json:"stalled,omitempty"`
	// StalledBy is the instance at which it did.
	StalledBy *int `json:"stalled_by,omitempty"`
	// ScaledFrom is the number of instances that was submitted, if a scale has changed it.
	ScaledFrom *int `json:"scaled_from,omitempty"`
	// RestartBelow is set during a restart, which replaces the instances with lower indexes.
	RestartBelow int `json:"restart_below,omitempty"`
	// Fates are by version. They are nil in format 1.
	Fates map[int]Fate `json:"fates,omitzero"`
}

// Inputs says where a job's tasks get what its spec does not hold. It is
// replaced and never changed, so it may be shared.
type Inputs struct {
	// Table is the SHA-256 of the table of its items: the spec's own, that of the
	// job in each_task, or the one made of the files in each_output.
	Table string `json:"table,omitempty"`
	// CopiedItems is set if it has a copy of the plain items of the job in each_task.
	CopiedItems bool `json:"copied_items,omitempty"`
	// Sources are the jobs whose outputs it reads.
	Sources []Parent `json:"sources,omitempty"`
	// Schedule names the schedule that started it, and ScheduledTime is the time of that firing.
	Schedule      string    `json:"schedule,omitempty"`
	ScheduledTime time.Time `json:"scheduled_time,omitzero"`
}

// Source returns the id of the job that a name in the spec means, or zero.
func (in *Inputs) Source(name string) JobID {
	if in != nil {
		for _, source := range in.Sources {
			if source.Name == name {
				return source.ID
			}
		}
	}
	return 0
}

// Parent is a job that another waits for.
type Parent struct {
	ID   JobID  `json:"id"`
	Name string `json:"name"`
}

// Halt is why a job launches no more tasks.
type Halt string

// The reasons to halt.
const (
	HaltCancelled Halt = "cancelled"
	HaltParent    Halt = "parent"
	HaltFailures  Halt = "max_failures"
	// HaltSkipped is a `when` that did not come about.
	HaltSkipped Halt = "skipped"
	// HaltHopeless is a fault that every launch would meet. What already runs may finish.
	HaltHopeless Halt = "hopeless"
)

// Tally counts the tasks that have ended.
type Tally struct {
	Succeeded int `json:"s,omitempty"`
	Failed    int `json:"f,omitempty"`
	Cancelled int `json:"c,omitempty"`
	Cached    int `json:"cached,omitempty"`
}

// RunTimes is a histogram of milliseconds on a logarithmic scale.
type RunTimes struct {
	Buckets map[int]int   `json:"buckets"`
	Max     time.Duration `json:"max"`
	// Min is zero if the first run was stored without it.
	Min time.Duration `json:"min,omitempty"`
	// MaxOther is the longest run that did not succeed, and so is in no bucket.
	MaxOther time.Duration `json:"max_other,omitempty"`
}

// Usage sums up what the attempts in workers have used.
type Usage struct {
	Attempts   int     `json:"attempts"`
	Seconds    float64 `json:"seconds"`
	CPUSeconds float64 `json:"cpu_seconds"`
	PeakMemMiB float64 `json:"peak_mem_mib"`
}

// Failure is a group of tasks that failed alike.
type Failure struct {
	Cause    string `json:"cause"`
	LastLine string `json:"last_line,omitempty"`
	Count    int    `json:"count"`
	Examples []int  `json:"examples"`
}

// LeftBehind counts the outputs that could not be copied for one reason, and names the first.
type LeftBehind struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
	Task   int    `json:"task"`
	Path   string `json:"path"`
}

// Version is one spec of a job. It never changes, so it may be shared.
type Version struct {
	Job    JobID `json:"job"`
	Number int   `json:"number"`
	// Owner is that of its job. Empty means the first admin.
	Owner string `json:"owner,omitempty"`
	// Spec is without its items, which are stored apart. Its JSON is that of the API.
	Spec        job.Spec `json:"spec"`
	HasItems    bool     `json:"has_items,omitempty"`
	Digest      string   `json:"digest"`
	ItemsDigest string   `json:"items_digest,omitempty"`
	// Submitted and Changes are for the history of a service, and are set from its second version on.
	Submitted time.Time       `json:"submitted,omitzero"`
	Changes   []status.Change `json:"changes,omitempty"`
}

// Items are the items of a new job.
type Items struct {
	Job   JobID
	Items []string
	// CopyOf, if set, is the job whose items it gets instead.
	CopyOf JobID
}

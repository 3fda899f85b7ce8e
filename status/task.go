package status

import "time"

// Task is the status of one task, with its attempts, oldest first. An instance
// of a service keeps only its latest attempts.
type Task struct {
	Index    int       `json:"index"`
	Item     string    `json:"item,omitempty"`
	State    State     `json:"state"`
	Attempts []Attempt `json:"attempts"`
	// Message says why it failed, or was cancelled for another task's sake.
	Message string `json:"message,omitempty"`
	// Cached is set if its results came from the cache. RanBecause says why they did not.
	Cached     bool   `json:"cached,omitempty"`
	RanBecause string `json:"ran_because,omitempty"`
}

// Outcome is how an attempt ended.
type Outcome string

// The outcomes. Only OutcomeFailed uses up one of a task's retries.
const (
	OutcomeSucceeded Outcome = "succeeded"
	// OutcomeFailed is the task's own fault: an exit status, a signal, a timeout or a limit.
	OutcomeFailed Outcome = "failed"
	// OutcomeInvalid is a launch that Mesos refused, and would refuse again.
	OutcomeInvalid Outcome = "invalid"
	// OutcomeDropped is an attempt that never started.
	OutcomeDropped Outcome = "dropped"
	// OutcomeLost is an attempt that may have started, and that the cluster lost.
	OutcomeLost Outcome = "lost"
	// OutcomeKilled is an attempt that the scheduler was asked to stop.
	OutcomeKilled Outcome = "killed"
)

// Attempt is one launch of a task on an agent.
type Attempt struct {
	Number int `json:"number"`
	// MesosID is the attempt's task id in Mesos.
	MesosID  string         `json:"mesos_id"`
	AgentID  string         `json:"agent_id"`
	Hostname string         `json:"hostname"`
	Ports    map[string]int `json:"ports,omitempty"`
	// Resources are those that it had. They are not known of attempts from state format 1.
	Resources Resources `json:"resources,omitzero"`
	// Worker is the Mesos task id of the worker that it ran in, if any. Only then is it known what it used.
	Worker     string  `json:"worker,omitempty"`
	CPUSeconds float64 `json:"cpu_seconds,omitempty"`
	PeakMemMiB float64 `json:"peak_mem_mib,omitempty"`
	// Phase is queued (in a worker), staging, starting, running, killing, unreachable or saving, until there is an Outcome.
	Phase   string  `json:"phase,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	// Cause is a short reason for any outcome but success, and Message is Mesos's own words.
	Cause      string `json:"cause,omitempty"`
	Message    string `json:"message,omitempty"`
	ExitStatus *int   `json:"exit_status,omitempty"`
	// DisplacedBy names the job for whose sake it is, or was, killed.
	DisplacedBy string `json:"displaced_by,omitempty"`
	// LastLine is the last line that a failed attempt wrote, or why its inputs could not be
	// fetched. LastLineFrom is "stderr", or "stdout" if the attempt wrote nothing to stderr.
	LastLine     string `json:"last_line,omitempty"`
	LastLineFrom string `json:"last_line_from,omitempty"`

	Launched time.Time `json:"launched"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
}

// TaskFilter selects a page of a job's tasks, by rising index.
type TaskFilter struct {
	// State matches all when empty.
	State State
	From  int
	Limit int
}

// TaskPage is one page of tasks. Next is the From of the following page, or
// zero on the last. A filtered page may be short and still have a Next.
type TaskPage struct {
	Tasks []Task `json:"tasks"`
	Next  int    `json:"next,omitempty"`
}

// AttemptEnd reports an attempt whose end has been stored.
type AttemptEnd struct {
	JobID uint64
	Job   string
	Index int
	// TaskState is Pending if the task runs again.
	TaskState State
	Attempt   Attempt
}

// Manifest is what the output patterns of a task matched, each list in the order of its paths.
type Manifest struct {
	// Outputs are the files that were saved.
	Outputs []Output `json:"outputs"`
	// Folders are the folders that matched or lie in one that did, empty or not.
	Folders []Output `json:"folders,omitempty"`
	// LeftBehind is what could not be copied.
	LeftBehind []Output `json:"left_behind,omitempty"`
}

// Output is a saved output file of a task, or another entry of its [Manifest].
type Output struct {
	// Path is relative to the sandbox, with forward slashes.
	Path string `json:"path"`
	// EscapedPath is set if Path is not UTF-8, which JSON cannot carry. It is escaped as in a URL.
	EscapedPath string `json:"escaped_path,omitempty"`
	Size        int64  `json:"size"`
	Executable  bool   `json:"executable,omitempty"`
	// Private is set for a file that other users may not read.
	Private bool `json:"private,omitempty"`
	// LeftBecause says why it could not be copied.
	LeftBecause string `json:"left_because,omitempty"`
}

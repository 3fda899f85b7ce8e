package record

import (
	"time"

	"example.com/mesos-scheduler/status"
)

// Task is a task that has been launched at least once, or an instance of a service.
type Task struct {
	Job     JobID `json:"-"`
	Index   int   `json:"-"`
	Version int   `json:"version"`
	// Result is empty while the task is open.
	Result status.State `json:"result,omitempty"`
	// Attempts has the current one last.
	Attempts []Attempt `json:"attempts,omitempty"`
	Launches int       `json:"launches"`
	// Failures are its own, and Losses the cluster's.
	Failures int `json:"failures,omitempty"`
	Losses   int `json:"losses,omitempty"`
	// Message says why it failed, or was cancelled for another task's sake.
	Message string `json:"message,omitempty"`
	// MemMiB is set once it has outgrown the spec's memory.
	MemMiB float64 `json:"mem_mib,omitempty"`
	// Cached is set if its results came from the cache. RanBecause says why they did not.
	Cached     bool   `json:"cached,omitempty"`
	RanBecause string `json:"ran_because,omitempty"`

	// Proven is set once an instance has been healthy.
	Proven bool `json:"proven,omitempty"`
	// RetireAt is when a draining instance is killed.
	RetireAt time.Time `json:"retire_at,omitzero"`
	// DiscoveryURL is what the latest attempt of an instance was given.
	DiscoveryURL string `json:"discovery_url,omitempty"`
}

// SucceededAttempt returns the number of the attempt that succeeded, or 0.
func (t *Task) SucceededAttempt() int {
	for i := range t.Attempts {
		if t.Attempts[i].Outcome == status.OutcomeSucceeded {
			return t.Attempts[i].Number
		}
	}
	return 0
}

// Attempt is one launch.
type Attempt struct {
	Number      int    `json:"number"`
	Agent       *Agent `json:"agent"`
	FrameworkID string `json:"framework"`
	// Worker is the Mesos task id of the worker that it ran in, if any. That measures what it used.
	Worker     string  `json:"worker,omitempty"`
	CPUSeconds float32 `json:"cpu,omitempty"`
	PeakMemMiB float32 `json:"peak_mem,omitempty"`
	// ExecutorID is set for a custom executor.
	ExecutorID string         `json:"executor,omitempty"`
	Ports      map[string]int `json:"ports,omitempty"`
	UniqueKeys []string       `json:"unique,omitempty"`
	Resources  Resources      `json:"had,omitzero"`

	Launched time.Time `json:"launched"`
	Started  time.Time `json:"started,omitzero"`
	// Ended without an Outcome means that files are being saved. If it has a Cause, they are those of a failure.
	Ended   time.Time      `json:"ended,omitzero"`
	Outcome status.Outcome `json:"outcome,omitempty"`
	Cause   string         `json:"cause,omitempty"`
	// Code names a failure as retry_on does.
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
	// DisplacedBy names the job for whose sake it is, or was, killed.
	DisplacedBy string `json:"displaced_by,omitempty"`
	// LastLine is read from the logs after the end is stored. LastLineFrom is "stdout" or "stderr".
	LastLine     string `json:"last_line,omitempty"`
	LastLineFrom string `json:"last_line_from,omitempty"`

	// Healthy lets the gateway route after a restart, while the master is away.
	Healthy bool `json:"healthy,omitempty"`
	// WrittenOff marks a lost attempt that may still be running somewhere.
	WrittenOff bool `json:"written_off,omitempty"`
	// GraceEnds is set on one that was written off early, as nobody wanted it
	// any more. If its task is wanted again, it waits until then.
	GraceEnds time.Time `json:"grace_ends,omitzero"`
	// SecondHand marks an end that was learnt by reconciliation, which gives no exit status.
	SecondHand bool `json:"hearsay,omitempty"`
}

// Resources are in thousandths of CPUs, MiB and GPUs.
type Resources struct {
	CPUs int64 `json:"c"`
	Mem  int64 `json:"m"`
	Disk int64 `json:"d,omitempty"`
	GPUs int64 `json:"g,omitempty"`
}

// Agent is how to reach an agent, which only its offers say. It never changes, so it may be shared.
type Agent struct {
	ID       string `json:"id"`
	Hostname string `json:"hostname"`
	IP       string `json:"ip,omitempty"`
	Port     int    `json:"port"`
}

// Amendment is what is learnt of an attempt after its end has been stored: its
// last line, or else the agent's own report of an end that was second-hand.
type Amendment struct {
	Attempt                AttemptID
	Cause, Message         string
	LastLine, LastLineFrom string
}

// Apply fills in the attempt, and reports whether that changed it.
func (a Amendment) Apply(attempts []Attempt) bool {
	for i := range attempts {
		switch attempt := &attempts[i]; {
		case attempt.Number != a.Attempt.Number:
		case a.LastLine != "":
			attempt.LastLine, attempt.LastLineFrom = a.LastLine, a.LastLineFrom
			return true
		case attempt.SecondHand:
			attempt.Cause, attempt.Message, attempt.SecondHand = a.Cause, a.Message, false
			return true
		}
	}
	return false
}

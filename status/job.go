// Package status holds what a scheduler reports of its jobs, tasks and agents.
// The types are plain data, and their JSON is that of the API and of --json.
package status

import (
	"time"

	"example.com/mesos-scheduler/job"
)

// State is how far a job or a task has come.
type State string

// The states of jobs and tasks. A task is running from its launch until its
// outputs are saved, and pending again while it waits for a retry.
const (
	Pending   State = "pending"
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
	// Skipped is a job whose `when` did not come about, and each of its tasks. It is no failure.
	Skipped State = "skipped"
)

// Ended reports whether the state is a result.
func (s State) Ended() bool { return s == Succeeded || s == Failed || s == Cancelled || s == Skipped }

// Counts are tasks by state.
type Counts struct {
	Total     int `json:"total"`
	Pending   int `json:"pending"`
	Running   int `json:"running"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Cancelled int `json:"cancelled"`
	Skipped   int `json:"skipped,omitempty"`
	// Saving are those of the Running that have left their agent, and whose outputs are on their way home.
	Saving int `json:"saving,omitempty"`
	// Cached are those of the Succeeded whose results came from the cache.
	Cached int `json:"cached"`
}

// Ended returns how many of the tasks have a result.
func (c Counts) Ended() int { return c.Succeeded + c.Failed + c.Cancelled + c.Skipped }

// OnAgents returns how many of the running tasks hold room on an agent.
func (c Counts) OnAgents() int { return c.Running - c.Saving }

// Resources are amounts offered, asked for or in use.
type Resources struct {
	CPUs    float64 `json:"cpus"`
	MemMiB  float64 `json:"mem_mib"`
	DiskMiB float64 `json:"disk_mib"`
	GPUs    float64 `json:"gpus"`
}

// Job is the status of a batch job or a service. It never holds values of `env`.
type Job struct {
	ID    uint64 `json:"id"`
	Name  string `json:"name"`
	Owner string `json:"owner"`
	State State  `json:"state"`
	// Foreign is true if the owner is not the user who asked. Redacted is true if that user is no admin
	// either: they cannot change the job, and get nothing that quotes its spec, items, logs or outputs.
	Foreign  bool `json:"foreign,omitempty"`
	Redacted bool `json:"redacted,omitempty"`
	// Waiting says why tasks wait, or is empty.
	Waiting string `json:"waiting"`
	// NeverFits is true if they wait because no known agent would do, even if it were idle.
	NeverFits bool `json:"never_fits,omitempty"`
	// WaitingSince is when the job last launched a task, or else became ready to.
	WaitingSince time.Time `json:"waiting_since,omitzero"`
	// Message says why the job was stopped early.
	Message string `json:"message,omitempty"`
	// CancelledBy is the user who cancelled it.
	CancelledBy string `json:"cancelled_by,omitempty"`
	// BehindParent is true if nothing was stopped: it ran every task whose task of the job
	// in each_task succeeded, and Message says why the others were cancelled.
	BehindParent bool `json:"behind_parent,omitempty"`
	// TotalUnknown is true until the job that its tasks follow from says how many there are.
	TotalUnknown bool `json:"total_unknown,omitempty"`
	// Outdated says which results it keeps from before a retry, although their inputs have changed.
	Outdated string `json:"outdated,omitempty"`
	Tasks    Counts `json:"tasks"`

	Labels map[string]string `json:"labels,omitempty"`
	// Secrets are the names of those that its tasks get.
	Secrets []string `json:"secrets,omitempty"`

	Command string `json:"command,omitempty"`
	// Container is set for a job with an image, and User if the job names its own.
	Container *Container `json:"container,omitempty"`
	User      string     `json:"user,omitempty"`
	Ports     []Port     `json:"ports,omitempty"`
	// Resources is what one task needs.
	Resources Resources `json:"resources"`
	Priority  int       `json:"priority"`
	After     []string  `json:"after,omitempty"`
	Outputs   []string  `json:"outputs,omitempty"`
	// Preemptible is set if its tasks may be killed for other work. Displaced counts the attempts that were.
	Preemptible bool `json:"preemptible,omitempty"`
	Displaced   int  `json:"displaced,omitempty"`
	// KeepFailed are the patterns of the files that are saved from a task that has failed.
	KeepFailed []string `json:"keep_failed,omitempty"`
	// When has "failed" or "ended" for those of After that need not succeed.
	When map[string]job.When `json:"when,omitempty"`

	// Schedule names the schedule that started it, and ScheduledTime is its SCHEDULED_TIME.
	Schedule      string    `json:"schedule,omitempty"`
	ScheduledTime time.Time `json:"scheduled_time,omitzero"`

	Submitted time.Time `json:"submitted"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	// IdleSeconds is the time since Started in which the job lay ended, or had neither a scheduler nor a task at work.
	IdleSeconds float64 `json:"idle_seconds,omitempty"`

	// NoRetry says why a retry of its failed and cancelled tasks would be refused, or is empty.
	NoRetry string `json:"no_retry,omitempty"`
	// CancelsToo names the jobs that would be cancelled with it, and UsedBy those that
	// could start no more tasks without this service. Lists of jobs leave both out.
	CancelsToo []string `json:"cancels_too,omitempty"`
	UsedBy     []string `json:"used_by,omitempty"`

	// Failures groups the failed tasks by cause and last line, commonest first. For a service it counts attempts.
	Failures []Failure `json:"failures,omitempty"`
	// Workers counts its workers. NoWorkers says why it has stopped using them, if it has.
	Workers   int    `json:"workers,omitempty"`
	NoWorkers string `json:"no_workers,omitempty"`
	// Used is known only of attempts in workers.
	Used *Usage `json:"used,omitempty"`

	// RanBecause groups the tasks that were not in the cache by why, commonest first.
	RanBecause []Failure `json:"ran_because,omitempty"`
	// Unmatched counts, by output pattern, the tasks in which it matched nothing.
	Unmatched map[string]int `json:"unmatched_outputs,omitempty"`
	// LeftBehind counts, by reason, what the patterns matched and could not be copied.
	LeftBehind []LeftBehind `json:"left_behind,omitempty"`
	RunTime    *RunTime     `json:"run_time,omitempty"`
	Service    *Service     `json:"service,omitempty"`

	// Submission is what a submission has done to it. Only the answer to that has it, and not a repeated one.
	Submission *Step `json:"submission,omitempty"`
}

// FullName returns the name as the user who asked would write it: OWNER/NAME for another's job.
func (j *Job) FullName() string { return j.Qualify(j.Name) }

// Qualify is FullName for another name of the job's owner, such as its schedule's.
func (j *Job) Qualify(name string) string { return qualify(j.Foreign, j.Owner, name) }

func qualify(foreign bool, owner, name string) string {
	if foreign {
		return owner + "/" + name
	}
	return name
}

// Settled reports whether there is no more to wait for: the job has ended, or
// it is a service that is ready or whose rollout has stopped.
func (j *Job) Settled() bool {
	return j.State.Ended() || (j.Service != nil && j.Message == "" && (j.Service.Ready() || j.Service.Rollout == RolloutStopped))
}

// Took returns how long the job has been at work: from its first launch to its end, or else to now, less its idle time.
func (j *Job) Took(now time.Time) time.Duration {
	if j.Started.IsZero() {
		return 0
	}
	if !j.Ended.IsZero() {
		now = j.Ended
	}
	return max(now.Sub(j.Started)-time.Duration(j.IdleSeconds*float64(time.Second)), 0)
}

// Usage is what some attempts have really used.
type Usage struct {
	Attempts int `json:"attempts"`
	// CPUs is their average over the time that they ran, and PeakMemMiB the most that one had.
	CPUs       float64 `json:"cpus"`
	PeakMemMiB float64 `json:"peak_mem_mib"`
	// Advice is set if the job asks for far more.
	Advice string `json:"advice,omitempty"`
}

// Failure is a group of tasks that failed alike.
type Failure struct {
	Cause string `json:"cause"`
	// LastLine is the last line that each of them wrote. It is empty for those that wrote
	// none, and for those whose lines are too many to list.
	LastLine string `json:"last_line,omitempty"`
	Count    int    `json:"count"`
	// Examples are the indexes of the first few.
	Examples []int `json:"examples"`
}

// LeftBehind is a group of outputs that could not be copied. Each task's [Manifest] lists its own.
type LeftBehind struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
	// Task and Path name the first of them.
	Task int    `json:"task"`
	Path string `json:"path"`
}

// RunTime sums up how long the tasks that succeeded ran, in seconds. The
// percentiles are within 5% of the true ones. Max also covers attempts that failed or were killed.
type RunTime struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// TaskMap shows all tasks of a job in at most a few hundred cells. Cell i
// counts the CellSize tasks that start at index i*CellSize.
type TaskMap struct {
	CellSize int      `json:"cell_size"`
	Cells    []Counts `json:"cells"`
}

// JobFilter selects a page of jobs, newest first.
type JobFilter struct {
	// State and Search match all when empty. Search is a part of the name or of a
	// label, or a whole label as name=value, in any letter case.
	State  State
	Search string
	// Services keeps only services, and of those with one name only the latest.
	Services bool
	// Before, unless zero, is the Next or Previous of another page.
	Before uint64
	Limit  int
}

// JobPage is one page of jobs. Next is zero on the last, and Previous on the first two.
type JobPage struct {
	Jobs     []Job  `json:"jobs"`
	Next     uint64 `json:"next,omitempty"`
	Previous uint64 `json:"previous,omitempty"`
	// Counts are of all the jobs that the filter would find, were it not for its State and its page.
	Counts Counts `json:"counts"`
}

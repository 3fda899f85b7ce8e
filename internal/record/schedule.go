package record

import (
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Plan is what a schedule starts, and when. It is replaced and never changed, so it may be shared.
type Plan struct {
	// Owner also owns its firings. Empty means the first admin.
	Owner string       `json:"owner,omitempty"`
	When  job.Schedule `json:"when"`
	// Jobs begin with the one that the schedule is named after.
	Jobs      []PlannedJob `json:"jobs"`
	Submitted time.Time    `json:"submitted"`
}

// Name returns the [FullName] of the schedule.
func (p *Plan) Name() string { return FullName(p.Owner, p.Jobs[0].Spec.Name) }

// PlannedJob is a job that each firing makes.
type PlannedJob struct {
	// Spec is without its schedule and its items.
	Spec  job.Spec `json:"spec"`
	Tasks int      `json:"tasks"`
	// Items is the id that its plain items are stored under, if it has any. It is from FirstPlannedItems on.
	Items       JobID  `json:"items,omitempty"`
	Digest      string `json:"digest"`
	ItemsDigest string `json:"items_digest,omitempty"`
}

// FirstPlannedItems is above the id of any job.
const FirstPlannedItems JobID = 1 << 52

// Schedule is a schedule's progress.
type Schedule struct {
	// Name is a [FullName].
	Name string `json:"name"`
	// Next is the first time that has not been dealt with. It is zero while the schedule is paused.
	Next time.Time `json:"next,omitzero"`
	// Reached is the last time that has been. None up to it fires again, whatever the clock says.
	Reached time.Time `json:"reached,omitzero"`
	// Waiting is due, and waits for the firing before it to end. If Patience is set, it is skipped then.
	Waiting  *Firing   `json:"waiting,omitempty"`
	Patience time.Time `json:"patience,omitzero"`
	// Firings are the latest, oldest first.
	Firings []Firing `json:"firings,omitempty"`
	// SkippedInARow counts the firings since the last that was started.
	SkippedInARow int `json:"skipped_in_a_row,omitempty"`
	// LastResult is that of the last firing to end, and LastSuccess when the last one that succeeded ended.
	LastResult  status.State `json:"last_result,omitempty"`
	LastSuccess time.Time    `json:"last_success,omitzero"`
}

// Firing is what became of one time of a schedule, or of a trigger.
type Firing struct {
	Due       time.Time `json:"due"`
	Triggered bool      `json:"triggered,omitempty"`
	// Skipped says why it has no jobs.
	Skipped string `json:"skipped,omitempty"`
	// Its jobs have the ids from FirstJob to LastJob.
	FirstJob   JobID `json:"first_job,omitempty"`
	LastJob    JobID `json:"last_job,omitempty"`
	Unfinished int   `json:"unfinished,omitempty"`
	// Unsuccessful are those that failed or were cancelled. The list is replaced and never changed.
	Unsuccessful []EndedJob `json:"unsuccessful,omitempty"`
	Started      time.Time  `json:"started,omitzero"`
	Ended        time.Time  `json:"ended,omitzero"`
}

// EndedJob outlasts the job's own record.
type EndedJob struct {
	ID    JobID        `json:"id"`
	Name  string       `json:"name"`
	State status.State `json:"state"`
}

package status

import (
	"time"

	"example.com/mesos-scheduler/job"
)

// Schedule is the status of a schedule. Its own times are in its zone.
type Schedule struct {
	Name  string `json:"name"`
	Owner string `json:"owner"`
	// Foreign and Redacted are as in Job.
	Foreign  bool `json:"foreign,omitempty"`
	Redacted bool `json:"redacted,omitempty"`

	Cron    string      `json:"cron"`
	Zone    string      `json:"zone"`
	Overlap job.Overlap `json:"overlap"`
	Missed  job.Missed  `json:"missed"`
	// Jobs names those that each firing starts, beginning with its own.
	Jobs   []string          `json:"jobs"`
	Labels map[string]string `json:"labels,omitempty"`
	Paused bool              `json:"paused"`
	// Next is zero while it is paused.
	Next      time.Time `json:"next,omitzero"`
	Submitted time.Time `json:"submitted"`
	// LastResult is that of the last firing to end, and LastSuccess when the last one that succeeded ended.
	LastResult  State     `json:"last_result,omitempty"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	// SkippedInARow counts the firings since the last that was started.
	SkippedInARow int `json:"skipped_in_a_row,omitempty"`
	// Firings are the latest, newest first. A list of schedules has fewer of them.
	Firings []Firing `json:"firings"`
}

// FullName returns the name as the user who asked would write it: OWNER/NAME for another's schedule.
func (s *Schedule) FullName() string { return qualify(s.Foreign, s.Owner, s.Name) }

// Firing is what became of one time of a schedule, or of a trigger.
type Firing struct {
	// Time is its SCHEDULED_TIME.
	Time      time.Time `json:"time"`
	Triggered bool      `json:"triggered,omitempty"`
	// State is Pending while it waits for the firing before it, and Running until all its jobs have ended.
	State State `json:"state"`
	// Reason says why it waits, was skipped or did not succeed.
	Reason string `json:"reason,omitempty"`
	// Its jobs have the ids from FirstJob to LastJob. Both are zero if it has none.
	FirstJob uint64 `json:"first_job,omitempty"`
	LastJob  uint64 `json:"last_job,omitempty"`
	// JobToSee is the one that Reason names, or else the first. It is zero once that has been deleted.
	JobToSee uint64    `json:"job_to_see,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
}

// ScheduleFilter selects a page of schedules. The zero filter selects all.
type ScheduleFilter struct {
	// Search is as in JobFilter.
	Search string
	// LastResult, if set, is what their last firing to end must have come to.
	LastResult    State
	Offset, Limit int
}

// SchedulePage is a page of schedules, by name.
type SchedulePage struct {
	Schedules []Schedule `json:"schedules"`
	// Total counts all that match.
	Total int `json:"total"`
}

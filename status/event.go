package status

import "time"

// EventKind says what an [Event] is about. Later releases may add kinds.
type EventKind string

// What users do.
const (
	EventSubmit    EventKind = "submit"
	EventCancel    EventKind = "cancel"
	EventRetry     EventKind = "retry"
	EventScale     EventKind = "scale"
	EventRestart   EventKind = "restart"
	EventRollback  EventKind = "rollback"
	EventDelete    EventKind = "delete"
	EventTrigger   EventKind = "trigger"
	EventPause     EventKind = "pause"
	EventResume    EventKind = "resume"
	EventInterrupt EventKind = "interrupt"
	EventTeardown  EventKind = "teardown"
	EventUser      EventKind = "user"
	EventSecret    EventKind = "secret"
	EventBackup    EventKind = "backup"
	EventTakeover  EventKind = "takeover"
	// EventOther is a command that has no kind of its own.
	EventOther EventKind = "other"
)

// What happens to jobs and schedules.
const (
	EventJobSucceeded   EventKind = "job_succeeded"
	EventJobFailed      EventKind = "job_failed"
	EventJobCancelled   EventKind = "job_cancelled"
	EventJobSkipped     EventKind = "job_skipped"
	EventRolloutBegun   EventKind = "rollout_begun"
	EventRolloutDone    EventKind = "rollout_done"
	EventRolloutStopped EventKind = "rollout_stopped"
	EventCrashLoop      EventKind = "crash_loop"
	EventFiringMissed   EventKind = "firing_missed"
)

// NeedsPerson reports whether somebody should look into such an event.
func (k EventKind) NeedsPerson() bool {
	return k == EventJobFailed || k == EventRolloutStopped || k == EventCrashLoop
}

// Event is a change that a user made, or something that happened to a job.
// Every user sees it, so it holds nothing that only the job's owner may read.
type Event struct {
	// ID counts from 1, in the order of the events.
	ID   uint64    `json:"id"`
	Time time.Time `json:"time"`
	Kind EventKind `json:"kind"`
	// User made the change. It is empty for what the scheduler did or saw by itself.
	User string `json:"user,omitempty"`
	// Name and Owner are those of the job or the schedule, if it is about one. JobID is zero for a schedule.
	JobID uint64 `json:"job_id,omitempty"`
	Name  string `json:"name,omitempty"`
	Owner string `json:"owner,omitempty"`
	// Text says what happened, as in "scaled from 2 to 3".
	Text string `json:"text"`
}

// EventFilter picks a page of events. The zero value picks the latest 100.
type EventFilter struct {
	// Job is an id, or NAME or OWNER/NAME for all jobs and schedules that have had the name.
	Job string
	// After, if set, picks the first events that follow this id. Otherwise
	// the page has the last ones before Before, or for zero the latest.
	After  *uint64
	Before uint64
	Limit  int
	// Wait is how long to wait for an event to follow After, if none does yet.
	Wait time.Duration
}

// EventPage has events, the oldest first.
type EventPage struct {
	Events []Event `json:"events"`
	// More is true if the limit has left some out: later ones with After, and otherwise earlier ones.
	More bool `json:"more"`
	// Next is the After that goes on from this page.
	Next uint64 `json:"next"`
}

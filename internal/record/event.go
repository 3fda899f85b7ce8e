package record

import (
	"time"

	"example.com/mesos-scheduler/status"
)

// Event is a stored [status.Event]. It outlives its job.
type Event struct {
	// ID is the record's key, which the commit fills in.
	ID    uint64           `json:"-"`
	Time  time.Time        `json:"time"`
	Kind  status.EventKind `json:"kind"`
	User  string           `json:"user,omitempty"`
	JobID uint64           `json:"job,omitempty"`
	Name  string           `json:"name,omitempty"`
	Owner string           `json:"owner,omitempty"`
	Text  string           `json:"text"`
}

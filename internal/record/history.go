package record

import (
	"time"

	"example.com/mesos-scheduler/status"
)

// Fate is what became of a version of a service.
type Fate struct {
	// Outcome is good, stopped or rolled-back, or empty if it is none of these.
	Outcome status.VersionOutcome `json:"outcome,omitempty"`
	Message string                `json:"message,omitempty"`
	// Restored is when the service last went back to it, and Restarted when it was last restarted.
	Restored  time.Time `json:"restored,omitzero"`
	Restarted time.Time `json:"restarted,omitzero"`
}

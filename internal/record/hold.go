package record

import "time"

// Hold keeps a state that may be out of date from taking the framework over. The zero value is no hold.
type Hold struct {
	// Restored is when the backup was taken, for a state that was restored from one.
	Restored time.Time `json:"restored,omitzero"`
	// Copied is set for a copy of a state that was found to be in use.
	Copied bool `json:"copied,omitempty"`
	// Lifted is set from an admin's word until the tasks that the state does not know have been killed.
	Lifted bool `json:"lifted,omitempty"`
}

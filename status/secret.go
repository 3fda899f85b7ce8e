package status

import "time"

// Secret is what can be known of a secret, which is never its value.
type Secret struct {
	Name string `json:"name"`
	// Changed is when it was last set.
	Changed time.Time `json:"changed"`
	// UsedBy names the unfinished jobs and the schedules that use it.
	UsedBy []string `json:"used_by,omitempty"`
}

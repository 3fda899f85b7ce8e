package status

import "strconv"

// User is someone who owns jobs, with what they have of the cluster.
type User struct {
	Name  string `json:"name"`
	Admin bool   `json:"admin"`
	// Revoked is set while they have no token.
	Revoked bool `json:"revoked,omitempty"`
	// Removed is set for one who has left, and is listed only while they own unfinished jobs or schedules.
	Removed bool `json:"removed,omitempty"`
	// Jobs counts their unfinished jobs and services, and Schedules their schedules.
	Jobs      int `json:"jobs"`
	Schedules int `json:"schedules"`
	// UnixUser is who their tasks run as. Empty means the framework's user.
	UnixUser string `json:"unix_user,omitempty"`
	Quota    Quota  `json:"quota"`
	// MaxPriority is the highest priority that counts against other users' work. An admin has no limit.
	MaxPriority int `json:"max_priority"`

	// InUse is what their tasks take now, and Share their largest part of any resource of the cluster, from 0 to 1.
	InUse Resources `json:"in_use"`
	Share float64   `json:"share"`
	// CPUHours and GPUHours count the room that their tasks have taken, whether they used it or not.
	CPUHours float64 `json:"cpu_hours"`
	GPUHours float64 `json:"gpu_hours"`
}

// Notes says in a few words what sets the user apart, for the reader of the given name.
func (u *User) Notes(reader string) (notes []string) {
	if u.Name == reader {
		notes = append(notes, "you")
	}
	if u.Admin {
		notes = append(notes, "admin")
	} else if u.MaxPriority > 0 {
		notes = append(notes, "priority up to "+strconv.Itoa(u.MaxPriority))
	}
	if u.Removed {
		notes = append(notes, "removed")
	} else if u.Revoked {
		notes = append(notes, "token revoked")
	}
	return notes
}

// Quota caps what a user runs at once, apart from preemptible work. What is nil has no cap.
type Quota struct {
	CPUs   *float64 `json:"cpus,omitempty"`
	MemMiB *float64 `json:"mem_mib,omitempty"`
	GPUs   *float64 `json:"gpus,omitempty"`
}

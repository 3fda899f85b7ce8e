package record

// FirstAdmin is the user whose token is the server's own. What has no stored owner is theirs.
const FirstAdmin = "admin"

// User is someone who owns jobs.
type User struct {
	Name  string `json:"name"`
	Admin bool   `json:"admin,omitempty"`
	// TokenHash is empty for a user whose token is revoked, and for the first admin.
	TokenHash string `json:"token_hash,omitempty"`
	// Removed is set for one who has left. The record stays, since jobs may still name them.
	Removed bool `json:"removed,omitempty"`
	// UnixUser is who their tasks run as. Empty means the framework's user.
	UnixUser string `json:"unix_user,omitempty"`
	Quota    Quota  `json:"quota,omitzero"`
	// MaxPriority is the highest priority that counts against other users' work. An admin has no limit.
	MaxPriority int `json:"max_priority,omitempty"`
	// Spent is that of their jobs that have been deleted.
	Spent Spent `json:"spent,omitzero"`
}

// Quota caps what a user runs at once. What is nil has no cap.
type Quota struct {
	CPUs   *float64 `json:"cpus,omitempty"`
	MemMiB *float64 `json:"mem_mib,omitempty"`
	GPUs   *float64 `json:"gpus,omitempty"`
}

// Spent is the room that attempts took, times how long they took it.
type Spent struct {
	CPUSeconds float64 `json:"cpu_seconds,omitempty"`
	GPUSeconds float64 `json:"gpu_seconds,omitempty"`
}

// Plus returns the sum.
func (s Spent) Plus(other Spent) Spent {
	return Spent{s.CPUSeconds + other.CPUSeconds, s.GPUSeconds + other.GPUSeconds}
}

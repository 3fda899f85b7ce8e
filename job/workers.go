package job

// Workers says when a job's tasks run in workers: processes that each run many of them, one after another.
type Workers string

// The modes. The empty string leaves the choice to the scheduler.
const (
	// WorkersAuto uses workers once the tasks have proved short and many still wait.
	WorkersAuto   Workers = "auto"
	WorkersAlways Workers = "always"
	WorkersNever  Workers = "never"
)

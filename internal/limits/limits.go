// Package limits holds the limits that more than one package enforces.
// docs/job-file.md and docs/api.md state them.
package limits

const (
	// Jobs is the most jobs, and the most routes, of one submission.
	Jobs = 10_000
	// Tasks is the most tasks of one submission.
	Tasks = 10_000_000
	// Schedules is the most schedules that are stored.
	Schedules = 100_000
	// Users is the most users.
	Users = 10_000
	// Quota is the largest cap on a user's CPUs, GPUs or MiB of memory.
	Quota = 1 << 30
	// Instances is the most instances of a service.
	Instances = 1000

	// LaunchBytes bounds a task's command, environment and item together. Linux
	// refuses an argument over 128 KiB, and Mesos hands all of them to its launcher as one.
	LaunchBytes = 120 << 10
	// Files is the most inputs of a job, since the fetcher gets them in one variable too.
	Files = 256
	// ListEntries bounds each of a job's other lists and maps.
	ListEntries = 1000

	// Page is the most jobs, tasks or agents in one answer.
	Page = 1000
)

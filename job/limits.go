package job

import "time"

// The limits that docs/job-file.md states.
const (
	maxJobFileBytes = 16 << 20
	// maxExpandedBytes and maxDepth bound a job file with its aliases written out.
	maxExpandedBytes = 64 << 20
	maxDepth         = 64

	maxJobs      = 10_000
	maxTasks     = 10_000_000
	maxItemBytes = 64 << 10
	maxListBytes = 1 << 30

	// Linux refuses an argument or a variable over 128 KiB, and Mesos hands a
	// task's command and whole environment to its launcher as one argument.
	maxLaunchBytes = 120 << 10
	// The fetcher gets all of a task's URIs in one variable, too.
	maxFiles          = 256
	maxFileNamesBytes = 32 << 10

	maxNameBytes   = 63
	maxLabelBytes  = 255
	maxPathBytes   = 4096
	maxListEntries = 1000
	maxPorts       = 100

	maxRetries   = 100
	maxInstances = 1000
	maxPriority  = 1_000_000_000
	maxWeight    = 1_000_000
	maxCPUs      = 100_000
	maxGPUs      = 1000
	maxSizeMiB   = 1 << 30
	maxDuration  = Duration(10 * 365 * 24 * time.Hour)
)

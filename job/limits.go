package job

import (
	"time"

	"example.com/mesos-scheduler/internal/limits"
)

// The limits that docs/job-file.md states.
const (
	maxJobFileBytes = 16 << 20
	// maxExpandedBytes and maxDepth bound a job file with its aliases written out.
	maxExpandedBytes = 64 << 20
	maxDepth         = 64

	maxJobs      = limits.Jobs
	maxTasks     = limits.Tasks
	maxItemBytes = 64 << 10
	maxListBytes = 1 << 30

	maxLaunchBytes    = limits.LaunchBytes
	maxFiles          = limits.Files
	maxFileNamesBytes = 32 << 10

	maxNameBytes   = 63
	maxLabelBytes  = 255
	maxCronBytes   = 1000
	maxPathBytes   = 4096
	maxListEntries = limits.ListEntries
	maxPorts       = 100
	maxLabelsBytes = 64 << 10

	maxRetries   = 100
	maxInstances = limits.Instances
	maxPriority  = 1_000_000_000
	maxWeight    = 1_000_000
	maxCPUs      = 100_000
	maxGPUs      = 1000
	maxSizeMiB   = 1 << 30
	maxDuration  = Duration(10 * 365 * 24 * time.Hour)
)

package core

import "example.com/mesos-scheduler/internal/record"

// The core holds no item and no output, so what a pipeline needs to know of
// them it asks of its driver. Each request comes once its cause is on disk.

// ListOutputs asks for a table of the files that a job's each_output selects, if it has
// one, and whether each pattern among its files matches. The jobs that made them have ended. The answer is [Listed].
type ListOutputs struct {
	Job     record.JobID
	Version *record.Version
	Inputs  *record.Inputs
}

// Listed answers a [ListOutputs].
type Listed struct {
	Request ListOutputs
	// Table is the SHA-256 of the table, which is on disk.
	Table string
	Rows  int
	// Error, if set, fails the job.
	Error string
}

// Lookup asks whether the cache has the results of some tasks. The answer is [LookedUp].
type Lookup struct {
	Job     record.JobID
	Version *record.Version
	Inputs  *record.Inputs
	Indexes []int
}

// LookedUp answers a [Lookup], with a result for each of its indexes.
type LookedUp struct {
	Request Lookup
	Results []CacheResult
}

// CacheResult is what the cache has for one task.
type CacheResult struct {
	Hit bool
	// Manifest and Unmatched are those of the earlier run. The manifest is that of attempt 0.
	Manifest  *record.Manifest
	Unmatched []string
	// Why explains a miss, as in "texts/a.txt changed".
	Why string
}

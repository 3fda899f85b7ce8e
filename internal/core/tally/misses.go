package tally

import (
	"slices"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// Misses groups the tasks that were not in the cache by why. The zero Misses has none.
type Misses struct {
	reasons Failures
}

// RestoreMisses reads the groups from a job's record.
func RestoreMisses(stored *record.Job) Misses { return Misses{Failures{groups: stored.RanBecause}} }

// Store writes a copy of the groups into a job's record.
func (m *Misses) Store(stored *record.Job) { stored.RanBecause = slices.Clone(m.reasons.groups) }

// Add counts the task with an index.
func (m *Misses) Add(index int, why string) { m.reasons.Add(index, why) }

// Describe returns the groups, commonest first.
func (m *Misses) Describe() []status.Failure {
	var described status.Job
	m.reasons.Describe(&described)
	return described.Failures
}

package tally

import (
	"maps"
	"slices"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

const (
	maxFailureGroups = 20
	maxExamples      = 5
)

// Failures groups a job's failures by cause. The zero Failures has none.
type Failures struct {
	groups []record.Failure
	// unmatched counts, by output pattern, the tasks in which it matched nothing.
	unmatched map[string]int
}

// RestoreFailures reads the groups from a job's record.
func RestoreFailures(stored *record.Job) Failures {
	return Failures{groups: stored.Failures, unmatched: stored.Unmatched}
}

// Store writes a copy of the groups into a job's record.
func (f *Failures) Store(stored *record.Job) {
	stored.Failures, stored.Unmatched = slices.Clone(f.groups), maps.Clone(f.unmatched)
}

// Add counts the failure of the task with an index.
func (f *Failures) Add(index int, cause string) {
	find := func() int {
		return slices.IndexFunc(f.groups, func(group record.Failure) bool { return group.Cause == cause })
	}
	if find() < 0 && len(f.groups) >= maxFailureGroups {
		cause = "other causes"
	}
	if find() < 0 {
		f.groups = append(f.groups, record.Failure{Cause: cause})
	}
	group := &f.groups[find()]
	group.Count++
	if len(group.Examples) < maxExamples && !slices.Contains(group.Examples, index) {
		group.Examples = append(slices.Clip(group.Examples), index) // a stored copy may share the old array
	}
}

// AddUnmatched counts the output patterns that matched nothing in one task.
func (f *Failures) AddUnmatched(patterns []string) {
	for _, pattern := range patterns {
		if f.unmatched == nil {
			f.unmatched = map[string]int{}
		}
		f.unmatched[pattern]++
	}
}

// ClearGroups forgets the failures, when all failed tasks run again.
func (f *Failures) ClearGroups() { f.groups = nil }

// Describe fills in a job's status, with the commonest failures first.
func (f *Failures) Describe(described *status.Job) {
	for _, group := range f.groups {
		described.Failures = append(described.Failures, status.Failure{Cause: group.Cause, Count: group.Count, Examples: group.Examples})
	}
	slices.SortStableFunc(described.Failures, func(a, b status.Failure) int { return b.Count - a.Count })
	described.Unmatched = maps.Clone(f.unmatched)
}

package tally

import (
	"maps"
	"slices"
	"strings"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

const (
	maxCauses = 20
	// Failures with further last lines stay in the group that has their cause alone.
	maxLines         = 24
	maxLinesPerCause = 8
	maxExamples      = 5

	otherCauses = "other causes"
)

// Failures groups a job's failures by cause and last line, and counts the
// outputs that did not come home. The zero Failures has none.
type Failures struct {
	groups []record.Failure
	// round counts how often the groups have been cleared.
	round int
	// removals counts, by task, how often its failure has been taken back in this round.
	removals map[int]int
	// latest is the failure that was added last, until it is taken.
	latest Counted

	// unmatched counts, by output pattern, the tasks in which it matched nothing.
	unmatched  map[string]int
	leftBehind []record.LeftBehind
}

// Counted says where a failure was counted. Its last line is known only later,
// and then moves it from there. The zero Counted is no failure.
type Counted struct {
	cause string
	// round is one more than that of the Failures, so that it is never zero.
	round int
	// removals tells it from a later failure of the same task.
	removals int
}

// RestoreFailures reads the groups from a job's record.
func RestoreFailures(stored *record.Job) Failures {
	return Failures{groups: stored.Failures, unmatched: stored.Unmatched, leftBehind: stored.LeftBehind}
}

// Store writes a copy of the groups into a job's record.
func (f *Failures) Store(stored *record.Job) {
	stored.Failures, stored.Unmatched = slices.Clone(f.groups), maps.Clone(f.unmatched)
	stored.LeftBehind = slices.Clone(f.leftBehind)
}

// Add counts the failure of the task with an index.
func (f *Failures) Add(index int, cause string) {
	causes := map[string]bool{}
	for _, group := range f.groups {
		causes[group.Cause] = true
	}
	if !causes[cause] && len(causes) >= maxCauses {
		cause = otherCauses
	}
	f.count(index, cause, "")
	f.latest = Counted{cause, f.round + 1, f.removals[index]}
}

// TakeLatest returns the failure that was added since the last call, if any.
func (f *Failures) TakeLatest() Counted {
	latest := f.latest
	f.latest = Counted{}
	return latest
}

// SetLastLine moves a failure to the group of its last line, and reports whether that changed anything.
func (f *Failures) SetLastLine(failure Counted, index int, line string) bool {
	from := f.find(failure.cause, "")
	if failure.round != f.round+1 || failure.removals != f.removals[index] || from < 0 {
		return false
	}
	if line == "" || failure.cause == otherCauses || (f.find(failure.cause, line) < 0 && !f.hasRoomForLine(failure.cause)) {
		return addExample(&f.groups[from], index) // the earlier examples may have moved on
	}
	f.count(index, failure.cause, line)
	f.uncount(from, index)
	return true
}

func (f *Failures) hasRoomForLine(cause string) bool {
	lines, ofCause := 0, 0
	for _, group := range f.groups {
		if group.LastLine != "" {
			if lines++; group.Cause == cause {
				ofCause++
			}
		}
	}
	return lines < maxLines && ofCause < maxLinesPerCause
}

func (f *Failures) find(cause, line string) int {
	return slices.IndexFunc(f.groups, func(group record.Failure) bool { return group.Cause == cause && group.LastLine == line })
}

func (f *Failures) count(index int, cause, line string) {
	i := f.find(cause, line)
	if i < 0 {
		i, f.groups = len(f.groups), append(f.groups, record.Failure{Cause: cause, LastLine: line})
	}
	f.groups[i].Count++
	addExample(&f.groups[i], index)
}

func addExample(group *record.Failure, index int) bool {
	if len(group.Examples) >= maxExamples || slices.Contains(group.Examples, index) {
		return false
	}
	group.Examples = append(slices.Clip(group.Examples), index) // a stored copy may share the old array
	return true
}

// AddLeftBehind counts the outputs of a manifest that could not be copied. There are only a few reasons.
func (f *Failures) AddLeftBehind(manifest *record.Manifest) {
	for _, output := range manifest.Outputs {
		if output.LeftBecause == "" {
			continue
		}
		i := slices.IndexFunc(f.leftBehind, func(left record.LeftBehind) bool { return left.Reason == output.LeftBecause })
		if i < 0 {
			first := record.LeftBehind{Reason: output.LeftBecause, Task: manifest.Attempt.Index, Path: strings.ToValidUTF8(output.Path, "\uFFFD")}
			i, f.leftBehind = len(f.leftBehind), append(f.leftBehind, first)
		}
		f.leftBehind[i].Count++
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

// Remove takes back the failure of a task that runs again by itself.
func (f *Failures) Remove(index int, cause, lastLine string) {
	if f.removals == nil {
		f.removals = map[int]int{}
	}
	f.removals[index]++
	i := f.find(cause, lastLine)
	for _, fallback := range []string{cause, otherCauses} {
		if i < 0 {
			i = f.find(fallback, "")
		}
	}
	if i >= 0 {
		f.uncount(i, index)
	}
}

func (f *Failures) uncount(i, index int) {
	group := &f.groups[i]
	group.Examples = slices.DeleteFunc(slices.Clone(group.Examples), func(example int) bool { return example == index })
	if group.Count--; group.Count == 0 {
		f.groups = slices.Delete(f.groups, i, i+1)
	}
}

// LastLineOf returns the last line of the first failures with a cause that had one.
func (f *Failures) LastLineOf(cause string) string {
	if i := slices.IndexFunc(f.groups, func(group record.Failure) bool { return group.Cause == cause && group.LastLine != "" }); i >= 0 {
		return f.groups[i].LastLine
	}
	return ""
}

// ClearGroups forgets the failures, when all failed tasks run again.
func (f *Failures) ClearGroups() { f.groups, f.removals, f.round = nil, nil, f.round+1 }

// Describe fills in a job's status, with the commonest failures first.
func (f *Failures) Describe(described *status.Job) {
	for _, group := range f.groups {
		described.Failures = append(described.Failures, status.Failure{Cause: group.Cause, LastLine: group.LastLine, Count: group.Count, Examples: group.Examples})
	}
	slices.SortStableFunc(described.Failures, func(a, b status.Failure) int { return b.Count - a.Count })
	described.Unmatched = maps.Clone(f.unmatched)
	for _, left := range f.leftBehind {
		described.LeftBehind = append(described.LeftBehind, status.LeftBehind{Reason: left.Reason, Count: left.Count, Task: left.Task, Path: left.Path})
	}
}

// Package tally sums up a job's tasks in a size that does not grow with them:
// how many are in each state, how they failed, and how long they ran.
package tally

import (
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

const maxCells = 400

// Tasks counts the tasks of a job that are running or have ended, in all and in
// cells of neighbouring indexes. Pending is what remains.
type Tasks struct {
	// Total is how many tasks the job has. With zero, as for a service, there are no cells.
	Total int
	sum   status.Counts
	cells []status.Counts
}

// RestoreTasks reads the counts of ended tasks from a job's record.
func RestoreTasks(stored *record.Job) Tasks {
	counts := func(t record.Tally) status.Counts {
		return status.Counts{Succeeded: t.Succeeded, Failed: t.Failed, Cancelled: t.Cancelled, Cached: t.Cached}
	}
	t := Tasks{Total: stored.Total, sum: counts(stored.Tally)}
	for _, cell := range stored.Cells {
		t.cells = append(t.cells, counts(cell))
	}
	return t
}

// Store writes the counts of ended tasks into a job's record.
func (t *Tasks) Store(stored *record.Job) {
	ended := func(c status.Counts) record.Tally {
		return record.Tally{Succeeded: c.Succeeded, Failed: c.Failed, Cancelled: c.Cancelled, Cached: c.Cached}
	}
	stored.Total, stored.Tally, stored.Cells = t.Total, ended(t.sum), make([]record.Tally, len(t.cells))
	for i, cell := range t.cells {
		stored.Cells[i] = ended(cell)
	}
}

func (t *Tasks) cellSize() int { return max(1, (t.Total+maxCells-1)/maxCells) }

// Add counts a task into a state, or with a delta of -1 out of it.
func (t *Tasks) Add(index int, state status.State, delta int) {
	*field(&t.sum, state) += delta
	if t.Total > 0 {
		*field(t.cell(index), state) += delta
	}
}

// AddSaving counts a running task as saving its outputs, or with -1 no longer.
func (t *Tasks) AddSaving(delta int) { t.sum.Saving += delta }

// AddCached notes that a task's success comes from the cache.
func (t *Tasks) AddCached(index int) {
	t.sum.Cached++
	t.cell(index).Cached++
}

func (t *Tasks) cell(index int) *status.Counts {
	cell := index / t.cellSize()
	for len(t.cells) <= cell {
		t.cells = append(t.cells, status.Counts{})
	}
	return &t.cells[cell]
}

// Unopened says what has become of the tasks that have no record: all from an index on.
type Unopened struct {
	From int
	// State is Pending, Cancelled or Skipped.
	State status.State
}

// In returns how many tasks have been counted into a state.
func (t *Tasks) In(state status.State) int { return *field(&t.sum, state) }

// Counts returns all counts.
func (t *Tasks) Counts(unopened Unopened) status.Counts {
	return complete(t.sum, 0, t.Total, unopened)
}

// Map returns the counts of each cell.
func (t *Tasks) Map(unopened Unopened) status.TaskMap {
	taskMap := status.TaskMap{CellSize: t.cellSize(), Cells: []status.Counts{}}
	for cell, first := 0, 0; first < t.Total; cell, first = cell+1, first+taskMap.CellSize {
		var counts status.Counts
		if cell < len(t.cells) {
			counts = t.cells[cell]
		}
		taskMap.Cells = append(taskMap.Cells, complete(counts, first, min(first+taskMap.CellSize, t.Total), unopened))
	}
	return taskMap
}

// complete fills in the counts of the tasks from first up to end.
func complete(counts status.Counts, first, end int, unopened Unopened) status.Counts {
	counts.Total = end - first
	*field(&counts, unopened.State) += max(0, end-max(first, unopened.From))
	counts.Pending = counts.Total - counts.Running - counts.Ended()
	return counts
}

func field(counts *status.Counts, state status.State) *int {
	switch state {
	case status.Running:
		return &counts.Running
	case status.Succeeded:
		return &counts.Succeeded
	case status.Failed:
		return &counts.Failed
	case status.Cancelled:
		return &counts.Cancelled
	case status.Skipped:
		return &counts.Skipped
	}
	return &counts.Pending
}

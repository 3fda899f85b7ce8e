package core

import (
	"maps"
	"slices"
)

// Batch is one commit. Its writes share no memory that the core will change.
type Batch struct {
	Writes Writes
	// Then must wait until Writes and those of every earlier batch are on disk.
	Then Effects
}

// unsaved is what has changed since the last flush. Jobs and tasks are only
// listed, and copied at the flush, so that many changes cost one write.
type unsaved struct {
	any   bool
	meta  bool
	jobs  []*jobState
	tasks []*task
	batch Batch
}

// Flush returns all that has to be stored since the last flush, if there is any.
func (c *Core) Flush() (Batch, bool) {
	pending := c.unsaved
	c.unsaved = unsaved{}
	writes := &pending.batch.Writes
	if pending.meta {
		writes.Meta = &Meta{FrameworkID: c.link.frameworkID, LastJobID: c.lastJobID, Routes: c.sortedRoutes(), Executors: c.executorRecords()}
	}
	for _, j := range pending.jobs {
		j.unsaved = false
		writes.Jobs = append(writes.Jobs, j.clone().record())
	}
	writes.Tasks = slices.Grow(writes.Tasks, len(pending.tasks))
	for _, t := range pending.tasks {
		t.unsaved = false
		record := t.TaskRecord
		record.Attempts = slices.Clone(record.Attempts)
		writes.Tasks = append(writes.Tasks, record)
	}
	return pending.batch, pending.any
}

func (r jobProgress) clone() jobProgress {
	r.WaitsFor, r.Uses, r.Cells = slices.Clone(r.WaitsFor), slices.Clone(r.Uses), slices.Clone(r.Cells)
	r.Failures, r.Unmatched = slices.Clone(r.Failures), maps.Clone(r.Unmatched)
	r.RunTimes.Buckets = maps.Clone(r.RunTimes.Buckets)
	return r
}

func (c *Core) writes() *Writes {
	c.unsaved.any = true
	return &c.unsaved.batch.Writes
}

func (c *Core) onceStored() *Effects {
	c.unsaved.any = true
	return &c.unsaved.batch.Then
}

func (c *Core) saveMeta() { c.unsaved.any, c.unsaved.meta = true, true }

// saveJob marks a job for the next commit, and for settling in this step.
func (c *Core) saveJob(j *jobState) {
	c.touch(j)
	if !j.unsaved {
		j.unsaved, c.unsaved.any = true, true
		c.unsaved.jobs = append(c.unsaved.jobs, j)
	}
}

func (c *Core) saveTask(t *task) {
	c.saveJob(t.job)
	if !t.unsaved {
		t.unsaved = true
		c.unsaved.tasks = append(c.unsaved.tasks, t)
	}
}

func (c *Core) touch(j *jobState) {
	if !j.touched {
		j.touched = true
		c.touched = append(c.touched, j)
	}
}

package core

import (
	"slices"

	"example.com/mesos-scheduler/internal/record"
)

// Batch is one commit. Its writes share no memory that the core will change.
type Batch struct {
	Writes record.Writes
	// Then must wait until Writes and those of every earlier batch are on disk.
	Then Effects
}

// unsaved is what has changed since the last flush. Jobs and tasks are only
// listed, and copied at the flush, so that many changes cost one write.
type unsaved struct {
	// number counts the flushes before this one, from 1.
	number   int
	anything bool
	meta     bool
	jobs     []*jobState
	tasks    []*task
	batch    Batch
}

// Flush returns all that has to be stored since the last flush, if there is any.
func (c *Core) Flush() (Batch, bool) {
	pending := c.unsaved
	c.unsaved = unsaved{number: pending.number + 1}
	writes := &pending.batch.Writes
	if pending.meta {
		writes.Meta = &record.Meta{FrameworkID: c.connection.frameworkID, LastJobID: c.jobs.lastID, Routes: c.sortedRoutes(), RouteOwners: c.routeOwners(), Executors: c.placer.Executors()}
	}
	c.schedules.Flush(writes)
	writes.Jobs = slices.Grow(writes.Jobs, len(pending.jobs))
	for _, j := range pending.jobs {
		j.unsaved = false
		writes.Jobs = append(writes.Jobs, j.record())
	}
	writes.Tasks = slices.Grow(writes.Tasks, len(pending.tasks))
	for _, t := range pending.tasks {
		t.unsaved = false
		writes.Tasks = append(writes.Tasks, t.record())
	}
	return pending.batch, pending.anything
}

// writes returns the next commit, to add to.
func (c *Core) writes() *record.Writes {
	c.unsaved.anything = true
	return &c.unsaved.batch.Writes
}

// onceStored returns the effects that follow the next commit, to add to.
func (c *Core) onceStored() *Effects {
	c.unsaved.anything = true
	return &c.unsaved.batch.Then
}

func (c *Core) saveMeta() { c.unsaved.anything, c.unsaved.meta = true, true }

// save marks the job for the next commit, and for settling in this step.
func (j *jobState) save() {
	j.markChanged()
	if pending := &j.core.unsaved; !j.unsaved {
		j.unsaved, pending.anything = true, true
		pending.jobs = append(pending.jobs, j)
	}
}

// save marks the task and its job for the next commit.
func (t *task) save() {
	t.job.save()
	if pending := &t.job.core.unsaved; !t.unsaved {
		t.unsaved = true
		pending.tasks = append(pending.tasks, t)
	}
}

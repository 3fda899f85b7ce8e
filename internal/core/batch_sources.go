package core

import (
	"fmt"
	"slices"
	"strings"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// This file is about batch jobs whose tasks follow from another job: each_task and each_output.

// batch returns the job with an id if that is a batch job, or nil.
func (x *jobIndex) batch(id record.JobID) *batch {
	if j := x.byID[id]; j != nil {
		b, _ := j.kind.(*batch)
		return b
	}
	return nil
}

// taskParent returns the job in each_task, or nil.
func (b *batch) taskParent() *batch {
	if name := b.spec().EachTask; name != "" {
		return b.core.jobs.batch(b.inputs.Source(name))
	}
	return nil
}

// followers returns the jobs that have a task for each task of this one.
func (b *batch) followers() (followers []*batch) {
	for _, child := range b.core.jobs.children[b.name] {
		if child.spec().EachTask == b.name && child.inputs.Source(b.name) == b.id {
			followers = append(followers, b.core.jobs.batch(child.id))
		}
	}
	return followers
}

// findTotal learns how many tasks the job has, as soon as that can be known.
func (b *batch) findTotal() {
	c := b.core
	switch parent := b.taskParent(); {
	case parent != nil && !parent.totalUnknown:
		inputs := b.changeInputs()
		if parent.inputs != nil {
			inputs.Table = parent.inputs.Table
		}
		if inputs.CopiedItems = parent.hasPlainItems(); inputs.CopiedItems {
			c.writes().Items = append(c.writes().Items, record.Items{Job: b.id, CopyOf: parent.id})
		}
		b.setTotal(parent.tally.Total)
	case b.spec().EachOutput != nil && len(b.waitsFor) == 0:
		b.listOutputs()
	}
}

// mustCheckPatterns keeps a job from running on nothing because of a mistyped `match`.
func (b *batch) mustCheckPatterns() bool {
	return b.nextIndex == 0 && !b.patternsMatch && slices.ContainsFunc(b.spec().JobFiles, func(f job.OutputsOf) bool { return f.Match != "" })
}

func (b *batch) listOutputs() {
	if b.listing == nil {
		b.listing = b.inputs
		then := b.core.onceStored()
		then.Listings = append(then.Listings, ListOutputs{Job: b.id, Version: b.current.Version, Inputs: b.inputs})
	}
}

func (j *jobState) hasPlainItems() bool {
	return j.current.HasItems || (j.inputs != nil && j.inputs.CopiedItems)
}

func (b *batch) setTotal(total int) {
	b.tally.Total, b.totalUnknown = total, false
	b.save()
	b.markChildrenChanged()
}

func (r Listed) apply(c *Core) error {
	b := c.jobs.batch(r.Request.Job)
	if b == nil || b.listing != r.Request.Inputs {
		return nil
	}
	b.listing = nil
	switch {
	case b.halted != "" || b.inputs != r.Request.Inputs:
		b.markChanged() // if it has been retried since, it asks again
	case r.Error != "":
		b.halt(record.HaltHopeless, r.Error)
	case !b.totalUnknown:
		b.patternsMatch = true
		b.markChanged()
	default:
		b.changeInputs().Table, b.patternsMatch = r.Table, true
		b.setTotal(r.Rows)
	}
	return nil
}

// taskEnded lets the same task of each follower go on.
func (b *batch) taskEnded(t *task) {
	b.setGate(t, noGate)
	b.unsuccessful.set(t.index, t.result != status.Succeeded)
	for _, follower := range b.followers() {
		if waiting := follower.open[t.index]; waiting != nil && waiting.gate == parentTaskGate {
			follower.admit(waiting)
		}
		if !follower.ended() {
			follower.markChanged()
		}
	}
}

// haltBehindTaskParent halts the job once it has done all that a parent which did not succeed lets it do.
func (b *batch) haltBehindTaskParent() {
	parent := b.taskParent()
	if parent == nil || !parent.ended() || parent.succeeded() || b.hasTasksPastTheirParents() || (b.nextIndex < parent.nextIndex && !b.onlyOpenTasks) {
		return
	}
	halt, why := b.core.jobs.judgeParent(record.Parent{ID: parent.id, Name: parent.name}, job.WhenSucceeded)
	b.halt(halt, why)
}

// hasTasksPastTheirParents reports whether any open task has stopped waiting for its parent task.
func (b *batch) hasTasksPastTheirParents() bool {
	for _, t := range b.open {
		if t.gate != parentTaskGate {
			return true
		}
	}
	return false
}

// behindTaskParent reports whether that was its halt, which stops nothing.
func (b *batch) behindTaskParent() bool {
	return b.halted == record.HaltParent && b.spec().EachTask != "" && len(b.waitsFor) == 0
}

// reviveFollowers reopens the tasks that were cancelled because those with these indexes had not succeeded.
func (b *batch) reviveFollowers(indexes []int) {
	for _, follower := range b.followers() {
		if follower.halted != "" || follower.ended() {
			continue // it has been stopped for a reason of its own
		}
		revived := slices.DeleteFunc(slices.Clone(indexes), func(index int) bool { return !follower.unsuccessful.has(index) })
		for _, index := range revived {
			follower.reopenTask(&record.Task{Index: index, Result: status.Cancelled}) // it has never had an attempt
		}
		follower.reviveFollowers(revived)
	}
}

// sourceReason explains a wait for another job's tasks or outputs, or for the cache. It is empty if there is none.
func (b *batch) sourceReason() string {
	switch parent := b.taskParent(); {
	case b.listing != nil:
		return "listing the outputs of " + strings.Join(sourcesOf(b.spec()), ", ")
	case b.workers.waitingReason() != "":
		return b.workers.waitingReason()
	case b.workers.waiting() > 0 || b.current.demand.Waits() || b.atMaxRunning():
	case b.atCacheGate > 0:
		return "looking for its results in the cache"
	case parent != nil && !parent.ended() && (b.totalUnknown || b.counts().Pending > 0):
		return fmt.Sprintf("each task runs after its task of %s", parent.name)
	}
	return ""
}

// indexSet is a set of task indexes, at a bit each.
type indexSet []uint64

func (s indexSet) has(index int) bool { return index/64 < len(s) && s[index/64]&(1<<(index%64)) != 0 }

func (s *indexSet) set(index int, member bool) {
	if s.has(index) == member {
		return
	}
	*s = append(*s, make([]uint64, max(0, index/64+1-len(*s)))...)
	(*s)[index/64] ^= 1 << (index % 64)
}

package core

import (
	"cmp"
	"maps"
	"slices"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// MaxTasksPassedOver bounds the records that a retry of single tasks writes in one step.
const MaxTasksPassedOver = 100_000

// Unsuccessful counts the tasks of a job whose records say failed or cancelled.
func (c *Core) Unsuccessful(id record.JobID) int {
	if j := c.jobs.byID[id]; j != nil {
		return j.tally.In(status.Failed) + j.tally.In(status.Cancelled)
	}
	return 0
}

func (r Retry) apply(c *Core) error {
	j, err := c.jobs.get(r.Job)
	if err != nil {
		return err
	}
	b, isBatch := j.kind.(*batch)
	if !isBatch {
		return Refuse(ErrInvalid, "%s is a service; submit it again instead", j.name)
	}
	return b.retry(r)
}

// checkRetry refuses a retry that could not run, with these parents and by this spec.
func (b *batch) checkRetry(parents []record.Parent, spec *job.Spec) error {
	jobs := &b.core.jobs
	halt, why := jobs.judgeParents(parents, spec)
	if parent := b.taskParent(); halt == "" && b.halted == record.HaltParent && parent != nil && parent.ended() && !parent.succeeded() &&
		len(b.waitsFor) == 0 && b.tally.In(status.Failed) == 0 {
		halt, why = b.halted, b.haltMessage // all that is left of it waits for tasks that failed
	}
	switch {
	case b.core.stopping:
		return errStopping()
	case jobs.latest(b.ownedName()) != b.jobState:
		return Refuse(ErrConflict, "job %d has been followed by a newer job named %s; retry that one", b.id, b.name)
	case b.hasLaterFiring():
		return Refuse(ErrConflict, "the schedule %s has fired since job %d; trigger it instead", b.scheduleName(), b.id)
	case halt == record.HaltParent:
		return Refuse(ErrConflict, "job %s cannot run: %s; retry that first", b.name, why)
	case b.missingSource() != "" && b.state() != status.Succeeded:
		return Refuse(ErrConflict, "job %s cannot run: it reads the outputs of %s, which was deleted; submit both again", b.name, b.missingSource())
	}
	return nil
}

func (b *batch) retry(r Retry) error {
	jobs, spec := &b.core.jobs, b.spec()
	parents, services := b.successorsOfFailedParents(), b.servicesUsed
	if r.Mended != nil {
		if err := b.checkMended(r.Mended); err != nil {
			return err
		}
		if spec = &r.Mended.Spec; !sameParents(spec, b.spec()) {
			parents, services = jobs.parentsOf(b.owner.Name, spec)
		}
	}
	if b.state() == status.Succeeded {
		parents = nil
	}
	switch err := b.checkRetry(parents, spec); {
	case err != nil:
		return err
	case !r.OnlyThese && r.Ended != b.core.Unsuccessful(b.id):
		return Refuse(ErrStale, "more tasks of job %s have ended meanwhile", b.name)
	}
	if r.Outdated != "" {
		b.outdated = r.Outdated
		b.save()
	}
	if b.state() == status.Succeeded {
		return nil
	}

	b.waitsFor, b.servicesUsed = parents, services
	if r.Mended != nil && r.Mended.Digest != b.current.Digest {
		b.mend(*r.Mended)
	}
	restStaysCancelled := r.OnlyThese && b.unopened().State != status.Pending
	var reopened []int
	for i := range r.Tasks {
		if stored := &r.Tasks[i]; b.unsuccessful.has(stored.Index) {
			b.reopenTask(stored)
			reopened = append(reopened, stored.Index)
		} else if restStaysCancelled && stored.Index >= b.nextIndex {
			b.openOutOfTurn(stored.Index)
		}
	}
	b.onlyOpenTasks = restStaysCancelled && b.nextIndex < b.tally.Total
	if b.tally.In(status.Failed) == 0 {
		b.failures.ClearGroups()
	}
	b.workers.stopReason = attempt.NotStopping
	b.reopen()
	b.reviveFollowers(reopened)
	return nil
}

func sameParents(a, b *job.Spec) bool {
	return slices.Equal(a.Parents(), b.Parents()) && slices.Equal(sourcesOf(a), sourcesOf(b)) && maps.Equal(a.When, b.When)
}

// followsTheSame reports whether the job's tasks would follow from the same job by another spec.
// A pattern may change until it has been used.
func (b *batch) followsTheSame(spec *job.Spec) bool {
	old := b.spec()
	if spec.EachOutput == nil || old.EachOutput == nil {
		return spec.EachOutput == old.EachOutput && spec.EachTask == old.EachTask
	}
	return b.totalUnknown || *spec.EachOutput == *old.EachOutput
}

// reopenTask has a task that failed or was cancelled run again, with all its retries.
func (b *batch) reopenTask(stored *record.Task) {
	b.tally.Add(stored.Index, stored.Result, -1)
	b.unsuccessful.set(stored.Index, false)
	if last := len(stored.Attempts) - 1; stored.Result == status.Failed && last >= 0 {
		b.failures.Remove(stored.Index, cmp.Or(stored.Message, stored.Attempts[last].Cause), stored.Attempts[last].LastLine)
	}
	again := record.Task{Index: stored.Index, Attempts: stored.Attempts, Launches: stored.Launches}
	if stored.Version == b.current.Number {
		again.MemMiB = stored.MemMiB
	}
	t := b.current.restoreTask(&again)
	t.save()
	b.admit(t)
}

// openOutOfTurn has a task run that was cancelled before its turn came. Those before it stay cancelled, and now need records that say so.
func (b *batch) openOutOfTurn(index int) {
	for b.nextIndex < index {
		b.current.openNextTask().end(status.Cancelled)
	}
	b.admit(b.current.openNextTask())
}

// successorsOfFailedParents lets a retried job wait for the new job that has taken a failed parent's name.
func (b *batch) successorsOfFailedParents() []record.Parent {
	jobs, parents := &b.core.jobs, slices.Clone(b.waitsFor)
	for i, p := range parents {
		old, latest := jobs.byID[p.ID], jobs.meant(b.ownedName().sibling(p.Name))
		if (old == nil || old.ended()) && latest != nil && latest.id > p.ID && !jobs.leadsTo([]string{p.Name}, b.jobState, nil) {
			parents[i].ID = latest.id
		}
	}
	return parents
}

func (b *batch) checkMended(mended *NewJob) error {
	switch {
	case mended.Spec.Name != b.name || mended.Spec.Service != nil:
		return Refuse(ErrInvalid, "the mended job must be a batch job named %s", b.name)
	case !b.followsTheSame(&mended.Spec):
		return Refuse(ErrConflict, "the tasks of job %s now follow from something else, so its results no longer line up with them", b.name)
	case mended.Spec.Tasks() != b.spec().Tasks() && !b.current.HasItems && mended.ItemsDigest == "":
		return Refuse(ErrConflict, "the count of job %s has changed from %d to %d", b.name, b.tally.Total, mended.Spec.Tasks())
	case mended.ItemsDigest != b.current.ItemsDigest:
		return Refuse(ErrConflict, "the items of job %s have changed, so its results no longer line up with them", b.name)
	case b.core.jobs.leadsTo(mended.Spec.Parents(), b.jobState, nil):
		return Refuse(ErrInvalid, "job %s would run after a job that runs after it", b.name)
	}
	return b.core.checkSpec(b.owner.Name, &mended.Spec, b.jobState, nil)
}

// mend gives the job a new spec. Attempts that are running keep the old one.
func (b *batch) mend(mended NewJob) {
	b.switchTo(b.addVersion(mended))
	b.patternsMatch = false
	if table := mended.Spec.Table; table != nil {
		b.changeInputs().Table = table.SHA256 // the same items, perhaps with mended files
	} else if b.listing != nil {
		b.changeInputs()
	}
	b.clearReadyTasks()
	for _, t := range b.openTasks() {
		if t.current == nil {
			t.stopWaiting()
			b.admit(t)
		}
	}
}

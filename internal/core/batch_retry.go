package core

import (
	"slices"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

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
	switch {
	case c.stopping:
		return errStopping()
	case !isBatch:
		return Refuse(ErrInvalid, "%s is a service; submit it again instead", j.name)
	case c.jobs.latest(j.name) != j:
		return b.errFollowed()
	}
	return b.retry(r)
}

// whyNoRetry returns the refusal that a retry without a mended spec would get, or "".
func (b *batch) whyNoRetry() string {
	jobs := &b.core.jobs
	switch why := jobs.failedParent(b.successorsOfFailedParents()); {
	case b.core.stopping:
		return errStopping().Error()
	case jobs.latest(b.name) != b.jobState:
		return b.errFollowed().Error()
	case why != "":
		return b.errParent(why).Error()
	}
	return ""
}

func (b *batch) errFollowed() error {
	return Refuse(ErrConflict, "job %d has been followed by a newer job named %s; retry that one", b.id, b.name)
}

func (b *batch) errParent(why string) error {
	return Refuse(ErrConflict, "job %s cannot run: %s; retry that first", b.name, why)
}

func (b *batch) retry(r Retry) error {
	jobs := &b.core.jobs
	parents, services := b.successorsOfFailedParents(), b.servicesUsed
	if r.Mended != nil {
		if err := b.checkMended(r.Mended); err != nil {
			return err
		}
		if !slices.Equal(r.Mended.Spec.After, b.spec().After) {
			parents, services = jobs.parentsOf(&r.Mended.Spec)
		}
	}
	switch why := jobs.failedParent(parents); {
	case b.state() == status.Succeeded:
		return nil
	case why != "":
		return b.errParent(why)
	case r.Ended != b.core.Unsuccessful(b.id):
		return Refuse(ErrStale, "more tasks of job %s have ended meanwhile", b.name)
	}

	b.waitsFor, b.servicesUsed = parents, services
	if r.Mended != nil && r.Mended.Digest != b.current.Digest {
		b.mend(*r.Mended)
	}
	for _, stored := range r.Tasks {
		if b.open[stored.Index] == nil && (stored.Result == status.Failed || stored.Result == status.Cancelled) {
			b.tally.Add(stored.Index, stored.Result, -1)
			stored.Failures, stored.Losses = 0, 0
			b.current.restoreTask(&stored).save()
		}
	}
	if b.tally.In(status.Failed) == 0 {
		b.failures.ClearGroups()
	}
	b.reopen()
	return nil
}

// successorsOfFailedParents lets a retried job wait for the new job that has taken a failed parent's name.
func (b *batch) successorsOfFailedParents() []record.Parent {
	jobs, parents := &b.core.jobs, slices.Clone(b.waitsFor)
	for i, p := range parents {
		old, latest := jobs.byID[p.ID], jobs.latest(p.Name)
		if (old == nil || old.ended()) && latest != nil && latest.id > p.ID && !jobs.leadsTo([]string{p.Name}, b.name, nil) {
			parents[i].ID = latest.id
		}
	}
	return parents
}

func (b *batch) checkMended(mended *NewJob) error {
	switch {
	case mended.Spec.Name != b.name || mended.Spec.Service != nil:
		return Refuse(ErrInvalid, "the mended job must be a batch job named %s", b.name)
	case mended.Spec.Tasks() != b.tally.Total && mended.ItemsDigest == "":
		return Refuse(ErrConflict, "the count of job %s has changed from %d to %d", b.name, b.tally.Total, mended.Spec.Tasks())
	case mended.ItemsDigest != b.current.ItemsDigest:
		return Refuse(ErrConflict, "the items of job %s have changed, so its results no longer line up with them", b.name)
	case b.core.jobs.leadsTo(mended.Spec.After, b.name, nil):
		return Refuse(ErrInvalid, "job %s would run after a job that runs after it", b.name)
	}
	return b.core.checkSpec(&mended.Spec, b.jobState, nil)
}

// mend gives the job a new spec. Attempts that are running keep the old one.
func (b *batch) mend(mended NewJob) {
	b.switchTo(b.addVersion(mended))
	b.clearReadyTasks()
	for _, t := range b.openTasks() {
		if t.current == nil {
			t.makeReady()
		}
	}
}

package core

import (
	"slices"
	"time"

	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

func (r Retry) apply(c *Core) error {
	j, err := c.job(r.Job)
	if err != nil {
		return err
	}
	parents := j.WaitsFor
	j.WaitsFor = c.successorsOfFailedParents(j)
	if err := c.checkRetry(j, r.Mended); err != nil {
		j.WaitsFor = parents
		return err
	}
	if j.state() == status.Succeeded {
		return nil
	}
	if r.Mended != nil && r.Mended.Digest != j.current.Digest {
		c.mend(j, *r.Mended)
	}
	for _, record := range r.Tasks {
		if j.open[record.Index] == nil && (record.Result == status.Failed || record.Result == status.Cancelled) {
			j.tally(record.Index, record.Result, -1)
			record.Result, record.Failures, record.Losses = "", 0, 0
			t := c.addTask(j.current, record)
			c.saveTask(t)
			c.enqueue(t)
		}
	}
	if j.Tally.Failed == 0 {
		j.Failures = nil
	}
	c.reopen(j)
	return nil
}

func (c *Core) checkRetry(j *jobState, mended *NewJob) error {
	switch {
	case c.interrupted:
		return errStopping()
	case j.isService():
		return Refuse(ErrInvalid, "%s is a service; submit it again instead", j.Name)
	case c.latest(j.Name) != j:
		return Refuse(ErrConflict, "job %d has been followed by a newer job named %s; retry that one", j.ID, j.Name)
	case c.failedParent(j) != "":
		return Refuse(ErrConflict, "job %s cannot run: %s; retry that first", j.Name, c.failedParent(j))
	case mended == nil:
		return nil
	case mended.Spec.Name != j.Name || mended.Spec.Service != nil:
		return Refuse(ErrInvalid, "the mended job must be a batch job named %s", j.Name)
	case mended.Spec.Tasks() != j.Total && mended.ItemsDigest == "":
		return Refuse(ErrConflict, "the count of job %s has changed from %d to %d", j.Name, j.Total, mended.Spec.Tasks())
	case mended.ItemsDigest != j.current.ItemsDigest:
		return Refuse(ErrConflict, "the items of job %s have changed, so its results no longer line up with them", j.Name)
	}
	if err := c.checkAfter(&mended.Spec, j, nil); err != nil {
		return err
	}
	if c.leadsTo(mended.Spec.After, j.Name, nil, map[string]bool{}) {
		return Refuse(ErrInvalid, "job %s would run after a job that runs after it", j.Name)
	}
	if _, err := offers.NeedOf(&mended.Spec); err != nil {
		return Refuse(ErrInvalid, "job %s: %v", j.Name, err)
	}
	return nil
}

// mend gives a batch job a new spec. Attempts that are running keep the old one.
func (c *Core) mend(j *jobState, mended NewJob) {
	parents := j.spec().After
	c.switchVersion(j, c.addVersion(j, mended))
	if !slices.Equal(parents, j.spec().After) {
		c.bindParents(j)
	}
	for _, q := range j.queues {
		q.ready = nil
	}
	for _, t := range j.openTasks() {
		if t.phase == waiting {
			c.enqueue(t)
		}
	}
}

func (c *Core) reopen(j *jobState) {
	if j.isService() && j.ended() {
		c.services = append(c.services, j)
	}
	j.Halt, j.Message, j.Ended, j.readyAt = "", "", time.Time{}, time.Time{}
	c.saveJob(j)
	c.reviveChildren(j)
}

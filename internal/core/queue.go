package core

import (
	"fmt"
	"slices"
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
)

// queue is one version of a job, with its tasks that wait for an offer.
type queue struct {
	*VersionRecord
	job  *jobState
	need offers.Need
	// shape is the same for queues that the same offers fit.
	shape string
	// ready holds tasks that have a record. A batch job's others start at job.Next.
	ready []*task
	tasks int // open ones of this version

	class *class
	slot  int
	// holds counts the holds that have run out without making room for it.
	holds    int
	heldLast time.Time
}

// class is the queues of one shape that have work to place. An offer that does
// not fit one fits none, so a round costs by shapes and not by jobs.
type class struct {
	queues ranking[*queue]
	// cursor is the round's first bid that may still fit.
	cursor int
	slot   int

	reason   string
	reasonAt time.Time
}

// before is the order of service: priority, then dominant share, then age.
func (q *queue) before(other *queue) bool {
	switch {
	case q.Spec.Priority != other.Spec.Priority:
		return q.Spec.Priority > other.Spec.Priority
	case q.job.share != other.job.share:
		return q.job.share < other.job.share
	case q.Job != other.Job:
		return q.Job < other.Job
	}
	return q.Number < other.Number
}

func (q *queue) place() *int              { return &q.slot }
func (k *class) place() *int              { return &k.slot }
func (k *class) before(other *class) bool { return k.queues[0].before(other.queues[0]) }

func (q *queue) hasUnique() bool {
	return slices.ContainsFunc(q.Spec.Constraints, func(c job.Constraint) bool { return c.Operator == job.Unique })
}

func (j *jobState) addQueue(record *VersionRecord) (*queue, error) {
	need, err := offers.NeedOf(&record.Spec)
	q := &queue{VersionRecord: record, job: j, need: need}
	q.shape = fmt.Sprintf("%v %d %v %q", need.Resources, need.Ports, q.Spec.Timeout, q.Spec.Constraints)
	if q.hasUnique() || q.Spec.Executor != nil {
		// What fits these depends on where their own tasks run.
		q.shape += fmt.Sprintf(" %d.%d", q.Job, q.Number)
	}
	j.queues = append(j.queues, q)
	return q, err
}

func (c *Core) addVersion(j *jobState, submitted NewJob) *queue {
	j.LastVersion++
	record := &VersionRecord{Job: j.ID, Number: j.LastVersion, Spec: submitted.Spec,
		HasItems: len(submitted.Spec.Each) > 0, Digest: submitted.Digest, ItemsDigest: submitted.ItemsDigest}
	record.Spec.Each = nil
	c.writes().Versions = append(c.writes().Versions, record)
	q, _ := j.addQueue(record) // the command has checked its constraints
	return q
}

func (c *Core) switchVersion(j *jobState, q *queue) {
	if j.current != nil {
		c.unfollow(j)
	}
	j.current, j.Version = q, q.Number
	c.follow(j)
	c.saveJob(j)
}

func (j *jobState) version(number int) *queue {
	for _, q := range j.queues {
		if q.Number == number {
			return q
		}
	}
	return nil
}

// dropUnusedVersions lets go of old specs, and with them of their artifacts.
func (c *Core) dropUnusedVersions(j *jobState) {
	j.queues = slices.DeleteFunc(j.queues, func(q *queue) bool {
		unused := q != j.current && q.Number != j.Stable && q.tasks == 0
		if unused {
			c.writes().DroppedVersions = append(c.writes().DroppedVersions, q.VersionRecord)
		}
		return unused
	})
}

// hasFresh reports whether the queue has tasks that were never launched.
func (q *queue) hasFresh() bool {
	return q == q.job.current && !q.job.isService() && q.job.Next < q.job.Total
}

func (j *jobState) atMaxRunning() bool {
	return j.spec().MaxRunning > 0 && j.live >= j.spec().MaxRunning
}

// takes reports whether a running task of the job has one of the keys of a `unique` constraint.
func (j *jobState) takes(keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return j.uniqueKeys[key] > 0 })
}

// requeueJob puts each of a job's queues in its class, at the rank that the
// job's share gives it, or takes it out if it has nothing to place.
func (c *Core) requeueJob(j *jobState) {
	launching := j.Halt == "" && !c.interrupted
	if launching && j.readyAt.IsZero() && c.unblocked(j.current) {
		j.readyAt = c.now
	}
	for _, q := range j.queues {
		if q.class != nil {
			q.class.queues.remove(q) // a heap cannot be mended once two of its ranks have changed
		}
	}
	j.share = j.inUse.DominantShare(c.shareBase)
	for _, q := range j.queues {
		if launching && !j.atMaxRunning() && (len(q.ready) > 0 || q.hasFresh()) && c.unblocked(q) {
			c.join(q)
		}
	}
	for _, q := range j.queues {
		if q.slot == 0 {
			c.leave(q)
		}
	}
}

func (c *Core) join(q *queue) {
	if q.class == nil {
		q.job.waitingSince = c.now
		if q.class = c.classes[q.shape]; q.class == nil {
			q.class = &class{}
			c.classes[q.shape] = q.class
			if q.need.Resources.GPUs > 0 {
				c.gpuClasses = append(c.gpuClasses, q.class)
			}
			// What we have declined so far was not weighed against this shape.
			c.wantOffersNow()
		}
	}
	q.class.queues.put(q)
}

func (c *Core) leave(q *queue) {
	if q.class == nil {
		return
	}
	if q.class.queues.remove(q); len(q.class.queues) == 0 {
		delete(c.classes, q.shape)
		c.gpuClasses = without(c.gpuClasses, q.class)
	}
	q.class = nil
}

// rebaseShares follows the estimate of the cluster's size, once it is an eighth off.
func (c *Core) rebaseShares() {
	if c.capacity == c.shareBase ||
		max(c.capacity.DominantShare(c.shareBase), c.shareBase.DominantShare(c.capacity)) < 1.125 {
		return
	}
	c.shareBase = c.capacity
	for _, k := range c.classes {
		for _, q := range k.queues {
			q.job.share = q.job.inUse.DominantShare(c.shareBase)
		}
		k.queues.reorder()
	}
}

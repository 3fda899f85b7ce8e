package placement

import (
	"fmt"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core/ranking"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
)

// Job is a job as placement sees it: what it has of the cluster, and what it demands.
type Job struct {
	ID   record.JobID
	Name string
	// LongLived is set if its tasks do not end by themselves, so that nobody can wait for their room.
	LongLived bool
	// WaitingSince is when it last launched a task, or began to wait for room.
	WaitingSince time.Time

	demands     []*Demand
	demandsMade int
	running     int
	inUse       offers.Resources
	share       float64
	// uniqueKeys counts its running tasks by the values of its `unique` constraints.
	uniqueKeys   map[string]int
	reservations []*reservation
	// lastStartedOn is where one of its tasks last started.
	lastStartedOn *Agent
}

// Running returns how many of its tasks take room.
func (j *Job) Running() int { return j.running }

// Takes reports whether one of its running tasks has one of the keys of a `unique` constraint.
func (j *Job) Takes(keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return j.uniqueKeys[key] > 0 })
}

// Tasks is the waiting tasks behind a demand.
type Tasks interface {
	// Ready reports whether one of them could be launched now.
	Ready() bool
	// Aversion says how much the next task would rather not run on an agent. Zero means not at all.
	Aversion(*Agent) int
	// Launch starts the next task. It must call [Placer.Occupy].
	Launch(Grant)
	// ExecutorID names their custom executor, when it runs with the given resources.
	ExecutorID([]mesos.Resource) string
}

// Demand is tasks of one job that each need the same.
type Demand struct {
	job   *Job
	tasks Tasks
	// number orders the demands of a job.
	number         int
	need           offers.Need
	priority       int
	customExecutor bool
	workers        bool

	shapeKey string
	// shape is set while it waits.
	shape *shape
	place int

	// expiredHolds counts the holds that ran out before they had made room for it, the last at lastHoldExpired.
	expiredHolds    int
	lastHoldExpired time.Time
}

// shape is the waiting demands that the same offers fit. An offer that does not
// fit the first fits none, so a round costs by shapes and not by jobs.
type shape struct {
	demands ranking.Heap[*Demand]
	// firstUntried is the round's first offer that may still fit.
	firstUntried int
	place        int

	explanation string
	explainedAt time.Time
	neverFits   bool
}

// NewDemand adds a demand for the tasks that run by a spec. It fails only for a constraint that is not valid.
func (j *Job) NewDemand(spec *job.Spec, tasks Tasks) (*Demand, error) {
	need, err := offers.NeedOf(spec)
	if err != nil {
		return nil, err
	}
	j.demandsMade++
	d := &Demand{job: j, tasks: tasks, number: j.demandsMade, need: need, priority: spec.Priority, customExecutor: spec.Executor != nil}
	// The key holds all that the test of fit reads of a demand, apart from its
	// priority: the first of a shape has the highest, which fits the most.
	d.shapeKey = fmt.Sprintf("%v %d %v %v %q", need.Resources, need.Ports, need.HostPorts(), spec.Timeout, spec.Constraints)
	unique := slices.ContainsFunc(spec.Constraints, func(c job.Constraint) bool { return c.Operator == job.Unique })
	if unique || d.customExecutor || j.LongLived {
		// What fits these depends on where their own tasks run, or have room kept for them.
		d.shapeKey += fmt.Sprintf(" %d.%d", j.ID, d.number)
	}
	j.demands = append(j.demands, d)
	return d, nil
}

// MarkAsWorkers says that a new demand is for workers. It then ranks before its job's other demands.
func (d *Demand) MarkAsWorkers() { d.workers, d.number = true, -d.number }

// Forget drops a demand that has no task left.
func (d *Demand) Forget() { d.job.demands = without(d.job.demands, d) }

// Waits reports whether one of its tasks waits for nothing but an offer.
func (d *Demand) Waits() bool { return d.shape != nil }

// Resources returns what one of its tasks needs.
func (d *Demand) Resources() offers.Resources { return d.need.Resources }

func (d *Demand) room() room { return room{d.need.Resources, d.need.Ports} }

// Before is the order of service: by priority, then by dominant share, then by age.
func (d *Demand) Before(other *Demand) bool {
	switch {
	case d.priority != other.priority:
		return d.priority > other.priority
	case d.job.share != other.job.share:
		return d.job.share < other.job.share
	case d.job != other.job:
		return d.job.ID < other.job.ID
	}
	return d.number < other.number
}

// Place belongs to the heap.
func (d *Demand) Place() *int { return &d.place }

func (s *shape) first() *Demand           { return s.demands[0] }
func (s *shape) Place() *int              { return &s.place }
func (s *shape) Before(other *shape) bool { return s.first().Before(other.first()) }

// Update ranks a job's demands by its share as it is now, and withdraws those that have no task ready.
func (p *Placer) Update(j *Job) {
	// A heap cannot be mended once two of its ranks have changed, so all that will move comes out first.
	var buffer [2]*shape
	contending := buffer[:0]
	for _, d := range j.demands {
		if d.Waits() && d.shape.place > 0 {
			p.contenders.Remove(d.shape)
			contending = append(contending, d.shape)
		}
	}
	for _, d := range j.demands {
		if d.Waits() {
			d.shape.demands.Remove(d)
		}
	}
	j.share = j.inUse.DominantShare(p.shareBase)
	for _, d := range j.demands {
		if d.tasks.Ready() {
			p.enqueue(d)
		}
	}
	for _, d := range j.demands {
		if d.Waits() && d.place == 0 {
			p.withdraw(d)
		}
	}
	for _, s := range contending {
		if len(s.demands) > 0 {
			p.contenders.Put(s)
		}
	}
}

func (p *Placer) enqueue(d *Demand) {
	if !d.Waits() {
		d.job.WaitingSince = p.clock.Now()
		if p.hold != nil {
			p.queueHeldOffers() // the hold may let this demand in
		}
		if d.shape = p.shapes[d.shapeKey]; d.shape == nil {
			d.shape = &shape{}
			p.noteFixedPorts(d)
			p.shapes[d.shapeKey] = d.shape
			if d.need.Resources.GPUs > 0 {
				p.gpuShapes = append(p.gpuShapes, d.shape)
			}
			p.listener.WantDeclinedOffers() // they were not tried for this shape
		}
	}
	d.shape.demands.Put(d)
}

func (p *Placer) withdraw(d *Demand) {
	if len(d.shape.demands) == 0 {
		delete(p.shapes, d.shapeKey)
		p.gpuShapes = without(p.gpuShapes, d.shape)
	}
	d.shape = nil
}

// rebaseShares follows the estimate of the cluster's size, once it is an eighth off.
func (p *Placer) rebaseShares() {
	if p.totals.capacity == p.shareBase ||
		max(p.totals.capacity.DominantShare(p.shareBase), p.shareBase.DominantShare(p.totals.capacity)) < 1.125 {
		return
	}
	p.shareBase = p.totals.capacity
	for _, s := range p.shapes {
		for _, d := range s.demands {
			d.job.share = d.job.inUse.DominantShare(p.shareBase)
		}
		s.demands.Reorder()
	}
}

package placement

import (
	"fmt"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
)

// Job is a job as placement sees it: what it has of the cluster, and what it demands.
type Job struct {
	ID    record.JobID
	Name  string
	Owner *Owner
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
	preemptions  []*preemption
	restraint    restraint
	// lastStartedOn is where one of its tasks last started, and lastStartedVersion that task's version.
	lastStartedOn      *Agent
	lastStartedVersion int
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
	// Waiting says how many could, if it is Ready.
	Waiting() int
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
	preemptible    bool
	// constrained is set if it has any constraint, and unique if one of them is `unique`.
	constrained, unique bool

	shapeKey string
	// shape is set while it waits.
	shape *shape
	place int

	// expiredHolds counts the holds that ran out before they had made room for it, the last at lastHoldExpired.
	expiredHolds    int
	lastHoldExpired time.Time
}

// NewDemand adds a demand for the tasks that run by a spec. It fails only for a constraint that is not valid.
func (j *Job) NewDemand(spec *job.Spec, tasks Tasks) (*Demand, error) {
	need, err := offers.NeedOf(spec)
	if err != nil {
		return nil, err
	}
	j.demandsMade++
	d := &Demand{job: j, tasks: tasks, number: j.demandsMade, need: need, priority: spec.Priority, customExecutor: spec.Executor != nil,
		preemptible: spec.Preemptible, constrained: len(spec.Constraints) > 0}
	// The key holds all that the test of fit reads of a demand, apart from its
	// priority: the first of a shape has the highest, which fits the most.
	d.shapeKey = fmt.Sprintf("%v %d %v %v %q %v", need.Resources, need.Ports, need.HostPorts(), spec.Timeout, spec.Constraints, spec.Preemptible)
	d.unique = slices.ContainsFunc(spec.Constraints, func(c job.Constraint) bool { return c.Operator == job.Unique })
	if d.unique || d.customExecutor || j.LongLived {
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

// Before is the order of service.
func (d *Demand) Before(other *Demand) bool {
	if d.job.Owner.number != other.job.Owner.number {
		return d.job.Owner.before(d.standing(), other.job.Owner, other.standing())
	}
	mine, theirs := d.rank(), other.rank()
	return mine.before(&theirs)
}

// rank orders the demands of one owner: by priority, then by dominant share, then by age.
type rank struct {
	beyondQuota bool
	priority    int
	share       float64
	job         record.JobID
	number      int
}

func (d *Demand) rank() rank {
	return rank{d.beyondQuota(), d.priority, d.job.share, d.job.ID, d.number}
}

func (r *rank) before(other *rank) bool {
	switch {
	case r.beyondQuota != other.beyondQuota:
		return other.beyondQuota
	case r.priority != other.priority:
		return r.priority > other.priority
	case r.share != other.share:
		return r.share < other.share
	case r.job != other.job:
		return r.job < other.job
	}
	return r.number < other.number
}

// Place belongs to the heap.
func (d *Demand) Place() *int { return &d.place }

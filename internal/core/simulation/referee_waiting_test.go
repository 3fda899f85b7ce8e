package simulation

import (
	"math/bits"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/coretest"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

const (
	// startsWithin bounds how long a task that is ready may wait while there is room for it.
	startsWithin = 10 * time.Second
	watchEvery   = 3 * time.Second
)

// watchWaitingWork checks, in a calm seed, that waiting work which fits in free room starts within a bound.
func (r *referee) watchWaitingWork() {
	before := r.hasFitSince
	r.hasFitSince = map[coretest.Key]time.Duration{}
	for id := range r.disk.Meta.LastJobID {
		j, ok := r.disk.Jobs[id+1]
		if !ok || !j.Ended.IsZero() || j.Halt != "" || len(j.WaitsFor)+len(j.Uses) > 0 || r.workersAtMaxRunning(&j) || r.hasQuota(&j) {
			continue
		}
		t, waits := r.readyTask(&j)
		if !waits || !slices.ContainsFunc(r.agents, func(a *agent) bool { return !r.roomIsBeingMade(a) && r.hasRoom(a, &j, &t) }) {
			continue
		}
		r.seen["waiting task had room"]++
		key := coretest.Key{Job: j.ID, Number: 1000*t.Index + t.Launches}
		since, seen := before[key]
		if !seen {
			since = r.now
		}
		if r.hasFitSince[key] = since; r.now-since > startsWithin {
			r.failf("task %d of %s has waited %v, with room for it all the while", t.Index, j.Name, r.now-since)
		}
	}
	r.after(watchEvery, r.watchWaitingWork)
}

func (r *referee) specOf(id record.JobID, version int) *job.Spec {
	return &r.disk.Versions[coretest.Key{Job: id, Number: version}].Spec
}

// readyTask returns the first task of a job that nothing but room keeps from starting.
func (r *referee) readyTask(j *record.Job) (record.Task, bool) {
	if limit := r.specOf(j.ID, j.Version).MaxRunning; limit > 0 && r.count(j).Running >= limit {
		return record.Task{}, false
	}
	for index := range j.Next {
		t := r.disk.Tasks[coretest.Key{Job: j.ID, Number: index}]
		if t.Result != "" || !r.parentTaskSucceeded(j, index) {
			continue
		}
		if len(t.Attempts) == 0 {
			return t, true
		}
		backOff := time.Second << min(t.Failures+t.Losses, 6)
		if last := t.Attempts[len(t.Attempts)-1]; last.Outcome != "" && r.clock().Sub(last.Ended) > backOff {
			return t, true
		}
	}
	return record.Task{Job: j.ID, Index: j.Next, Version: j.Version}, j.Next < j.Total && !j.OnlyOpenTasks && r.parentTaskSucceeded(j, j.Next)
}

func (r *referee) parentTaskSucceeded(j *record.Job, index int) bool {
	name := r.specOf(j.ID, j.Version).EachTask
	return name == "" || r.disk.Tasks[coretest.Key{Job: j.Inputs.Source(name), Number: index}].Result == status.Succeeded
}

// hasRoom reports whether an agent has free room for a task that is not set aside for other work.
func (r *referee) hasRoom(a *agent, j *record.Job, t *record.Task) bool {
	spec, free := r.specOf(j.ID, t.Version), r.master.free(a)
	for _, o := range r.master.offers {
		if o.agent == a {
			free = free.plus(o.resources)
		}
	}
	returning := spec.Service != nil && len(t.Attempts) > 0 && t.Attempts[len(t.Attempts)-1].Agent.ID == a.id
	if held := slices.ContainsFunc(r.kept, func(o *heardOffer) bool { return o.agent == a }); held && (!returning || !r.outranksAll(spec)) {
		return false
	}
	for _, constraint := range spec.Constraints {
		ours := func(run *run) bool { return run.attempt.Job == j.ID }
		if (constraint.Field == "rack" && a.rack != constraint.Values[0]) || (constraint.Operator == job.Unique && slices.ContainsFunc(a.runs, ours)) {
			return false
		}
	}
	if spec.PortSettings != nil && !free.holds(resources{ports: 1 << (fixedPort - firstPort)}) {
		return false
	}
	cpus := spec.Resources.CPUs
	if spec.Executor != nil {
		cpus += 0.1
	}
	if spec.Service == nil {
		cpus += r.cpusKeptForServices()
	}
	return float64(free.cpus+free.reserved)/1000 >= cpus && bits.OnesCount64(free.ports) >= len(spec.Ports)
}

func (r *referee) outranksAll(spec *job.Spec) bool {
	return !slices.ContainsFunc(r.user.specs, func(other job.Spec) bool { return other.Priority > spec.Priority || r.team.owners != nil })
}

// cpusKeptForServices is the most that services which are short of instances may have set aside.
func (r *referee) cpusKeptForServices() (cpus float64) {
	for _, j := range r.disk.Jobs {
		if j.Instances > 0 && j.Halt == "" && (j.Stable != j.Version || j.RestartBelow > 0 || r.count(&j).Pending > 0) {
			cpus += float64(j.Instances) * r.specOf(j.ID, j.Version).Resources.CPUs
		}
	}
	return cpus
}

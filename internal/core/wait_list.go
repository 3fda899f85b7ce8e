package core

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core/placement"
)

// waitList is the tasks of a version that need the same room, and wait for
// nothing but an offer. It is the [placement.Tasks] behind the demand for that room.
type waitList struct {
	version *version
	demand  *placement.Demand
	// memMiB is set for tasks that have outgrown the spec's memory.
	memMiB float64
	// ready has the oldest first.
	ready []*task
}

// listFor returns the list for tasks that need so much memory. Zero means the spec's own.
func (v *version) listFor(memMiB float64) *waitList {
	if memMiB == 0 {
		return &v.waitList
	}
	for _, list := range v.larger {
		if list.memMiB == memMiB {
			return list
		}
	}
	spec, list := v.Spec, &waitList{version: v, memMiB: memMiB}
	spec.Resources.MemMiB = memMiB
	list.demand, _ = v.job.placement.NewDemand(&spec, list) // the same constraints have been checked before
	v.larger = append(v.larger, list)
	return list
}

func (v *version) lists() []*waitList { return append([]*waitList{&v.waitList}, v.larger...) }

func (t *task) list() *waitList { return t.version.listFor(t.memMiB) }

// Ready reports whether a task could be launched, given an offer.
func (l *waitList) Ready() bool {
	v, j := l.version, l.version.job
	hasTask := len(l.ready) > 0 || (l.memMiB == 0 && j.kind.hasUnopenedTasks(v))
	return hasTask && (l.memMiB > 0 || j.kind.allowsPlainTasks()) && j.mayLaunch() && !j.paused() && !j.atMaxRunning() && v.parentsAllow()
}

// Waiting counts the tasks that could be launched, given offers enough.
func (l *waitList) Waiting() int {
	j, waiting := l.version.job, len(l.ready)
	if l.memMiB == 0 && j.kind.hasUnopenedTasks(l.version) {
		waiting += j.tally.Total - j.nextIndex
	}
	if limit := j.spec().MaxRunning; limit > 0 {
		return min(waiting, limit-j.placement.Running())
	}
	return waiting
}

// Aversion steers a retry away from the agents that it has been on.
func (l *waitList) Aversion(agent *placement.Agent) int {
	if len(l.ready) == 0 {
		return 0
	}
	t := l.ready[0]
	aversion := t.job.kind.aversion(t, agent)
	for i := range t.past {
		if t.past[i].Agent.ID == agent.Address().ID {
			aversion++
		}
	}
	return aversion
}

// ExecutorID names the version's custom executor.
func (l *waitList) ExecutorID(resources []mesos.Resource) string {
	return l.version.job.core.config.ExecutorID(l.version.toRun(), resources)
}

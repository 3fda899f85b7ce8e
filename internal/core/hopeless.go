package core

import (
	"slices"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/placement"
)

// A job is hopeless once a task has failed to launch this often, on this many
// agents or all that there are, with no other task starting meanwhile.
const (
	hopelessLaunches = 4
	hopelessAgents   = 5
)

// failsEverywhere reports whether the task's job cannot be launched at all, as with a URL that gives 404.
func (t *task) failsEverywhere(ending attempt.Ending) bool {
	if !ending.Way.IsLaunchFault() {
		return false
	}
	tries, agents := 0, map[string]bool{}
	for _, past := range t.past[max(0, len(t.past)-t.losses-1):] {
		if past.Cause == ending.Cause && past.Launched.After(t.job.lastStart) {
			tries++
			agents[past.Agent.ID] = true
		}
	}
	placer := t.job.core.placer
	untried := func(a *placement.Agent) bool {
		return !agents[a.Address().ID] && placer.CouldEverFit(t.version.demand, a)
	}
	return tries >= hopelessLaunches && (len(agents) >= hopelessAgents || !slices.ContainsFunc(placer.Agents(), untried))
}

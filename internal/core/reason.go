package core

import (
	"fmt"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/status"
)

// waitingReason says why the job's tasks wait, or returns "" if none does.
func (j *jobState) waitingReason() string {
	whole := func(text string) string { return text }
	return j.explainWait(whole, whole)
}

// explainWait passes each cause that it quotes, and each message that may hold one, through a filter.
func (j *jobState) explainWait(cause, message func(string) string) string {
	c := j.core
	switch {
	case j.ended():
		return ""
	case j.lastSavingError != "" && (j.tally.In(status.Running) > j.placement.Running() || j.kind.hasWorkers()):
		return "outputs cannot be saved yet: " + cause(j.lastSavingError)
	case !j.mayLaunch():
		return ""
	case len(j.waitsFor) > 0:
		var names []string
		for _, parent := range j.waitsFor {
			names = append(names, parent.Name)
		}
		return "runs after " + strings.Join(names, ", ")
	case j.kind.sourceReason() != "":
		return message(j.kind.sourceReason())
	case j.kind.counts().Pending == 0:
		return j.unreachableReason()
	case j.current.unavailableService() != "":
		return noHealthyInstance(j.current.unavailableService())
	case !c.connection.connected:
		return "not connected to the master"
	case j.paused():
		return "launches fail on every agent, and are tried again shortly: " + cause(withLastLine(j.lastRetryCause, j.pause.lastLine))
	case j.atMaxRunning():
		return fmt.Sprintf("at max_running (%d)", j.spec().MaxRunning)
	}
	for _, v := range j.versions {
		if v.workerDemand != nil && v.workerDemand.Waits() && !v.demand.Waits() {
			return c.placer.Explain(v.workerDemand)
		}
		for _, list := range v.lists() {
			if list.demand.Waits() {
				return c.placer.Explain(list.demand)
			}
		}
	}
	return "backing off before a retry, after " + cause(j.lastRetryCause)
}

func noHealthyInstance(service string) string {
	return fmt.Sprintf("service %s has no healthy instance", service)
}

// unreachableReason explains why the last tasks of a job hang on an unreachable agent.
func (j *jobState) unreachableReason() string {
	const mostTasksToScan = 1000
	if len(j.open) > mostTasksToScan {
		return ""
	}
	for _, t := range j.openTasks() {
		if a := t.current; a != nil && a.State() == attempt.Unreachable {
			left := (j.core.config.UnreachableGrace - j.core.clock.Since(a.Since())).Round(time.Second)
			return fmt.Sprintf("agent %s is unreachable; its tasks count as lost in %v", a.address.Hostname, max(left, 0))
		}
	}
	return ""
}

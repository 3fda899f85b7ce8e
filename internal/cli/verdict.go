package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/status"
)

// wentWell is true of a job that has succeeded or was skipped, and of a service that is healthy.
func wentWell(j *status.Job) bool {
	return j.State == status.Succeeded || j.State == status.Skipped || (j.Service != nil && !j.State.Ended() && j.Service.Ready())
}

func allWentWell(jobs []status.Job) bool {
	return !slices.ContainsFunc(jobs, func(j status.Job) bool { return !wentWell(&j) })
}

// exitFor gives the exit status of every command that has waited for jobs.
func exitFor(jobs []status.Job) error {
	if allWentWell(jobs) {
		return nil
	}
	return exitError(exitFailed)
}

// verdict is the line with which a wait for a server's job ends.
func verdict(j *status.Job) string {
	if j.State == status.Skipped {
		return skippedVerdict(j)
	}
	line := fmt.Sprintf("%s: %s", j.FullName(), j.State)
	switch {
	case j.TotalUnknown:
	case j.Service == nil:
		line += strings.TrimSuffix("; "+taskTally(j.Tasks)+"; "+cacheLine(j), "; ")
	case !j.State.Ended():
		line = fmt.Sprintf("%s: %s", j.FullName(), serviceHealth(j.Service))
		switch j.Service.Rollout {
		case status.RolloutDone:
		case status.RolloutStopped:
			line += "; the rollout has stopped: " + j.Service.RolloutMessage
		case status.RolloutRunning:
			line += "; the rollout goes on: " + j.Service.RolloutMessage
		}
	}
	if j.Message != "" {
		line += "; " + j.Message
	}
	if j.Outdated != "" {
		line += "; warning: " + j.Outdated
	}
	if len(j.Failures) > 0 && !wentWell(j) {
		line += "; see: scheduler status " + j.FullName()
	}
	return line
}

func skippedVerdict(j *status.Job) string { return j.FullName() + ": skipped, as " + j.Message }

// runVerdict is the line with which a run ends. Unlike a wait, a run has stopped
// what was unfinished, and has saved the outputs.
func runVerdict(j *status.Job, outputsDir string) string {
	if j.Service != nil && !j.State.Ended() {
		return j.FullName() + ": stopped"
	}
	if j.State == status.Skipped {
		return skippedVerdict(j)
	}
	line := j.FullName() + ": " + tally(j.Tasks, taskGroup{j.Tasks.Running + j.Tasks.Pending, "left"})
	if j.TotalUnknown {
		line = j.FullName() + ": no task ran"
	} else if j.State == status.Succeeded {
		line = fmt.Sprintf("%s: %s succeeded", j.FullName(), count(j.Tasks.Total, "task"))
	}
	if j.State.Ended() && !j.Started.IsZero() {
		line += " in " + roughly(j.Took(j.Ended)).String()
	}
	if j.BehindParent {
		line += "; " + j.Message
	} else if j.Message != "" {
		line += "; stopped because " + j.Message
	}
	unmatched := 0
	for _, tasks := range j.Unmatched {
		unmatched += tasks
	}
	if unmatched < j.Tasks.Succeeded*len(j.Outputs) {
		line += "; outputs are in " + outputsDir
	}
	return line
}

// outputWarnings tell which of a job's outputs are outdated, and what its patterns did not bring home.
func outputWarnings(j *status.Job) (warnings []string) {
	if j.Outdated != "" {
		warnings = append(warnings, j.Outdated)
	}
	for _, pattern := range slices.Sorted(maps.Keys(j.Unmatched)) {
		warnings = append(warnings, fmt.Sprintf("the output %q matched nothing in %s", pattern, count(j.Unmatched[pattern], "task")))
	}
	for _, left := range j.LeftBehind {
		warning := fmt.Sprintf("the output %q of task %d was left behind, as %s", shorten(left.Path), left.Task, left.Reason)
		if left.Count > 1 {
			warning += "; so it is with " + count(left.Count-1, "other")
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

// taskTally reads "7 of 10 tasks succeeded, 2 failed, 1 running".
func taskTally(tasks status.Counts) string {
	return tally(tasks, taskGroup{tasks.OnAgents(), "running"}, taskGroup{tasks.Saving, "saving"}, taskGroup{tasks.Pending, "pending"})
}

type taskGroup struct {
	tasks int
	label string
}

// tally counts the tasks that have ended, and then the unfinished in the given groups.
func tally(tasks status.Counts, unfinished ...taskGroup) string {
	text := fmt.Sprintf("%s of %s succeeded", humanize.Comma(int64(tasks.Succeeded)), count(tasks.Total, "task"))
	for _, group := range append([]taskGroup{{tasks.Failed, "failed"}, {tasks.Cancelled, "cancelled"}, {tasks.Skipped, "skipped"}}, unfinished...) {
		if group.tasks > 0 {
			text += fmt.Sprintf(", %s %s", humanize.Comma(int64(group.tasks)), group.label)
		}
	}
	return text
}

func serviceHealth(service *status.Service) string {
	if service.Asleep() {
		return asleepText(service)
	}
	return fmt.Sprintf("%d of %s healthy", service.Healthy, count(service.Wanted, "instance"))
}

package cli

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const (
	// The summary shows this many failed tasks of each job, with this many lines of their stderr.
	summaryTasks = 5
	summaryLines = 5
	summaryTail  = 64 << 10 // Mesos may follow them with two lists of processes, of up to 30 kB each
)

func (r *runner) summarize(ctx context.Context, jobs []status.Job) {
	for i := range jobs {
		j := &jobs[i]
		if j.State.Ended() && len(j.Failures) > 0 {
			if withLastLines, err := r.scheduler.Wait(ctx, j.Name); err == nil {
				*j = withLastLines
			}
		}
		r.screen.say("%s", runVerdict(j, filepath.Join(r.Into, j.Name)))
		if line := cacheLine(j); line != "" {
			r.screen.say("%s: %s", j.Name, line)
		}
		for _, warning := range outputWarnings(j) {
			r.screen.say("  warning: %s", warning)
		}
		if r.hasLeftovers(ctx, j) {
			r.screen.say("  warning: for tasks that did not succeed, %s may hold the outputs of an earlier run, if they were edited or an older release saved them", filepath.Join(r.Into, j.Name))
		}
		r.listFailures(ctx, j)
	}
	switch {
	case slices.ContainsFunc(jobs, func(j status.Job) bool { return !j.State.Ended() }):
		r.screen.say("the same command goes on from here; --fresh starts over")
	case allWentWell(jobs) && slices.ContainsFunc(jobs, func(j status.Job) bool { return j.Outdated != "" }):
		r.screen.say("run without --retry-failed to make those results anew")
	case allWentWell(jobs):
	case r.File == "" && r.State == "":
		r.screen.say("add --retry-failed to run only what has not succeeded; to change the command or its flags too, add --state %s", shellWord(r.config.StateDir))
	default:
		r.screen.say("add --retry-failed to run only what has not succeeded")
	}
}

func (r *runner) listFailures(ctx context.Context, j *status.Job) {
	page, err := r.scheduler.Tasks(ctx, j.Name, status.TaskFilter{State: status.Failed, Limit: summaryTasks})
	if err != nil {
		r.screen.say("  warning: %v", err)
	}
	items := shortItems(page.Tasks)
	for _, task := range page.Tasks {
		last := task.Attempts[len(task.Attempts)-1]
		line := fmt.Sprintf("  task %d", task.Index)
		if task.Item != "" {
			line += fmt.Sprintf(" (%s)", items[task.Index])
		}
		line += fmt.Sprintf(" on %s: %s", last.Hostname, last.Cause)
		if last.Outcome == status.OutcomeLost {
			line += " (lost)"
		} else if last.Outcome == status.OutcomeFailed && last.ExitStatus == nil && !strings.HasPrefix(last.Message, "Command ") {
			first, _, _ := strings.Cut(last.Message, "\n") // a page of statistics follows that of a memory limit
			line += ": " + first
		}
		if len(task.Attempts) > 1 {
			line += ", after " + count(len(task.Attempts), "attempt")
		}
		r.screen.say("%s", line)
		lines := r.lastErrorLines(ctx, status.AttemptEnd{JobID: j.ID, Index: task.Index, Attempt: last})
		if len(lines) == 0 && last.LastLine != "" {
			lines = []string{last.LastLine}
		}
		for _, text := range lines {
			r.screen.say("    | %s", shorten(text))
		}
		if kept, _ := r.scheduler.Outputs(ctx, j.Name, task.Index); len(kept) > 0 {
			r.screen.say("    kept %s in %s", count(len(kept), "file"), filepath.Join(r.Into, j.Name, strconv.Itoa(task.Index), results.FailedName))
		}
	}
	if j.Tasks.Failed > len(page.Tasks) {
		r.screen.say("  and %d more; all %d by cause:", j.Tasks.Failed-len(page.Tasks), j.Tasks.Failed)
		for _, group := range j.Failures {
			r.screen.say("  %7d × %s", group.Count, shorten(failureText(&group)))
		}
	}
}

// lastErrorLines returns the last lines of an attempt's stderr, or why its files could not be fetched.
func (r *runner) lastErrorLines(ctx context.Context, end status.AttemptEnd) []string {
	var raw, own bytes.Buffer
	r.logs.readRaw(ctx, &raw, end, scheduler.LogOptions{Attempt: end.Attempt.Number, Stderr: true, Tail: summaryTail})
	if why := sandbox.LaunchFailure(raw.Bytes()); why != "" && end.Attempt.Outcome == status.OutcomeDropped {
		return []string{why}
	}
	filter := sandbox.WithoutMesosLines(&own)
	_, _ = raw.WriteTo(filter) // neither buffer can fail
	_ = filter.Close()
	lines := strings.FieldsFunc(strings.ReplaceAll(own.String(), "\t", "    "), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 && end.Attempt.LastLine != "" {
		return []string{end.Attempt.LastLine} // it wrote only to stdout
	}
	return lines[max(0, len(lines)-summaryLines):]
}

package cli

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const (
	// The summary shows this many failed tasks of each job, with this many lines of their stderr.
	summaryTasks = 5
	summaryLines = 5
	summaryTail  = 16 << 10
	summaryWidth = 200
)

func (r *run) summarize(ctx context.Context, jobs []status.Job) {
	for i := range jobs {
		j := &jobs[i]
		r.screen.say("%s", r.headline(j))
		for _, pattern := range slices.Sorted(maps.Keys(j.Unmatched)) {
			r.screen.say("  warning: the output %q matched nothing in %s", pattern, count(j.Unmatched[pattern], "task"))
		}
		if r.leftovers[j.Name] && j.State != status.Succeeded {
			r.screen.say("  warning: for tasks that did not succeed, %s may hold the outputs of an earlier run", filepath.Join(r.Into, j.Name))
		}
		r.listFailures(ctx, j)
	}
	switch {
	case slices.ContainsFunc(jobs, func(j status.Job) bool { return !j.State.Ended() }):
		r.screen.say("the same command goes on from here; --fresh starts over")
	case allSucceeded(jobs):
	case r.File == "" && r.State == "":
		r.screen.say("add --retry-failed to run only what has not succeeded; to change the command or its flags too, add --state %s", shellWord(r.config.StateDir))
	default:
		r.screen.say("add --retry-failed to run only what has not succeeded")
	}
}

func (r *run) headline(j *status.Job) string {
	if j.Service != nil && !j.State.Ended() {
		return j.Name + ": stopped"
	}
	tasks := j.Tasks
	line := fmt.Sprintf("%s: %s succeeded", j.Name, count(tasks.Total, "task"))
	if j.State != status.Succeeded {
		line = fmt.Sprintf("%s: %s of %s succeeded", j.Name, humanize.Comma(int64(tasks.Succeeded)), count(tasks.Total, "task"))
	}
	for _, part := range []struct {
		tasks int
		state string
	}{{tasks.Failed, "failed"}, {tasks.Cancelled, "cancelled"}, {tasks.Pending + tasks.Running, "left"}} {
		if part.tasks > 0 {
			line += fmt.Sprintf(", %s %s", humanize.Comma(int64(part.tasks)), part.state)
		}
	}
	if j.State.Ended() && !j.Started.IsZero() {
		line += " in " + roughly(j.Ended.Sub(j.Started)).String()
	}
	if j.Message != "" {
		line += "; stopped because " + j.Message
	}
	unmatched := 0
	for _, tasks := range j.Unmatched {
		unmatched += tasks
	}
	if unmatched < tasks.Succeeded*len(j.Outputs) {
		line += "; outputs are in " + filepath.Join(r.Into, j.Name)
	}
	return line
}

func roughly(d time.Duration) time.Duration {
	if d < 10*time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(time.Second)
}

func (r *run) listFailures(ctx context.Context, j *status.Job) {
	page, err := r.scheduler.Tasks(ctx, j.Name, status.TaskFilter{State: status.Failed, Limit: summaryTasks})
	if err != nil {
		r.screen.say("  warning: %v", err)
	}
	for _, task := range page.Tasks {
		last := task.Attempts[len(task.Attempts)-1]
		line := fmt.Sprintf("  task %d", task.Index)
		if task.Item != "" {
			line += fmt.Sprintf(" (%s)", shorten(task.Item))
		}
		line += fmt.Sprintf(" on %s: %s", last.Hostname, last.Cause)
		if last.Outcome == status.OutcomeLost {
			line += " (lost)"
		} else if last.Outcome == status.OutcomeFailed && last.ExitStatus == nil && !strings.HasPrefix(last.Message, "Command ") {
			line += ": " + last.Message
		}
		if len(task.Attempts) > 1 {
			line += ", after " + count(len(task.Attempts), "attempt")
		}
		r.screen.say("%s", line)
		for _, text := range r.lastWords(ctx, status.AttemptEnd{JobID: j.ID, Index: task.Index, Attempt: last}) {
			r.screen.say("    | %s", shorten(text))
		}
	}
	if j.Tasks.Failed > len(page.Tasks) {
		r.screen.say("  and %d more; all %d by cause:", j.Tasks.Failed-len(page.Tasks), j.Tasks.Failed)
		for _, group := range j.Failures {
			r.screen.say("  %7d × %s", group.Count, group.Cause)
		}
	}
}

// lastWords returns the last lines of an attempt's stderr, or why its files could not be fetched.
func (r *run) lastWords(ctx context.Context, end status.AttemptEnd) []string {
	var raw, own bytes.Buffer
	r.logs.readRaw(ctx, &raw, end, scheduler.LogOptions{Attempt: end.Attempt.Number, Stderr: true, Tail: summaryTail})
	if why := sandbox.FetchFailure(raw.Bytes()); why != "" && end.Attempt.Outcome == status.OutcomeDropped {
		return []string{why}
	}
	filter := sandbox.WithoutMesosLines(&own)
	_, _ = raw.WriteTo(filter) // neither buffer can fail
	_ = filter.Close()
	lines := strings.FieldsFunc(strings.ReplaceAll(own.String(), "\t", "    "), func(r rune) bool { return r == '\n' || r == '\r' })
	return lines[max(0, len(lines)-summaryLines):]
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > summaryWidth {
		return string(runes[:summaryWidth]) + "…"
	}
	return text
}

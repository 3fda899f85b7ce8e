package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/web/chart"
	"example.com/mesos-scheduler/status"
)

// The timeline shows so many tasks, each with so many of its latest attempts.
const (
	timelineTasks    = 100
	timelineAttempts = 5
)

type jobPage struct {
	Job       status.Job
	Pipeline  *pipeline
	Instances instanceTable
	History   status.History
	CellSize  int
	Cells     []mapCell
	Timeline  timeline
	Events    eventList

	Filter status.TaskFilter
	Tabs   []tab
	Tasks  []taskRow
	Pager  pager
}

// CanCancel reports whether the job goes on, and nothing has stopped it yet.
func (p jobPage) CanCancel() bool {
	return !p.Job.Redacted && !p.Job.State.Ended() && p.Job.Message == ""
}

// Retriable returns how many tasks a retry would run again.
func (p jobPage) Retriable() int {
	if p.Job.Redacted || p.Job.Service != nil || p.Job.NoRetry != "" || (!p.Job.State.Ended() && p.Job.Message != "") {
		return 0
	}
	return p.Job.Tasks.Failed + p.Job.Tasks.Cancelled
}

// ParentURL leads to the job that a name in the job's `after` means, which may be another user's service.
func (p jobPage) ParentURL(name string) string {
	if p.Pipeline != nil {
		newestFirst := slices.SortedFunc(slices.Values(p.Pipeline.Jobs), func(a, b status.Job) int { return cmp.Compare(b.ID, a.ID) })
		if parent := parentOf(&p.Job, name, newestFirst); parent != nil && parent.Owner != p.Job.Owner {
			return jobURL(parent.ID)
		}
	}
	return "/jobs/" + url.PathEscape(p.Job.Qualify(name))
}

// Timed returns how many tasks are in the run times.
func (p jobPage) Timed() int { return p.Job.Tasks.Succeeded - p.Job.Tasks.Cached }

// HasItems reports whether the listed tasks have items.
func (p jobPage) HasItems() bool {
	return slices.ContainsFunc(p.Tasks, func(t taskRow) bool { return t.Item != "" })
}

func (d *Dashboard) job(r *http.Request) (p jobPage, err error) {
	ctx := r.Context()
	if p.Job, err = d.scheduler.Job(ctx, r.PathValue("job")); err != nil {
		return p, err
	}
	if p.Events, err = d.eventsOf(r, &p.Job); err != nil {
		return p, err
	}
	if p.Pipeline, err = d.pipeline(ctx, p.Job); err != nil {
		return p, err
	}
	if service := p.Job.Service; service != nil {
		p.Instances = newInstanceTable(p.Job, len(service.Instances))
		if p.History, err = d.scheduler.History(ctx, idRef(p.Job)); err != nil {
			return p, err
		}
		from := 0
		if len(service.Instances) > 0 {
			from = slices.MinFunc(service.Instances, func(a, b status.Instance) int { return a.Index - b.Index }).Index
		}
		p.Timeline, err = d.timeline(ctx, p.Job, from)
		return p, err
	}

	if err = d.listTasks(r, &p); err != nil {
		return p, err
	}
	taskMap, err := d.scheduler.TaskMap(ctx, idRef(p.Job))
	if err != nil {
		return p, err
	}
	p.CellSize, p.Cells = taskMap.CellSize, mapCells(p.Job.ID, taskMap)
	p.Timeline, err = d.timeline(ctx, p.Job, max(frontier(taskMap)-timelineTasks, 0))
	return p, err
}

// idRef names a job so that a later one of the same name is not taken for it.
func idRef(j status.Job) string { return strconv.FormatUint(j.ID, 10) }

type mapCell struct {
	Title, Link string
	Segments    []chart.Segment
}

func mapCells(job uint64, taskMap status.TaskMap) []mapCell {
	const thinnest = 18
	cells := make([]mapCell, len(taskMap.Cells))
	for i, counts := range taskMap.Cells {
		first := i * taskMap.CellSize
		cell := mapCell{Segments: stateBar(thinnest, counts)}
		if counts.Total == 1 {
			cell.Title, cell.Link = fmt.Sprintf("Task %d: %s", first, cell.Segments[0].Class), taskURL(job, first)
		} else {
			cell.Title = fmt.Sprintf("Tasks %d to %d: %s", first, first+counts.Total-1, describeCounts(counts))
			cell.Link = fmt.Sprintf("%s?from=%d", jobURL(job), first)
			if counts.Failed > 0 {
				cell.Link += "&state=failed"
			}
			cell.Link += "#tasks"
		}
		cells[i] = cell
	}
	return cells
}

func describeCounts(counts status.Counts) string {
	var parts []string
	for _, s := range byState(counts) {
		if s.Count > 0 {
			parts = append(parts, count(s.Count)+" "+string(s.State))
		}
	}
	if counts.Cached > 0 {
		parts = append(parts, count(counts.Cached)+" cached")
	}
	return strings.Join(parts, ", ")
}

// frontier returns an index that the launches, which go by rising index, have
// reached. It falls short by the tasks that were cancelled or wait for a retry.
func frontier(taskMap status.TaskMap) int {
	for i, cell := range slices.Backward(taskMap.Cells) {
		if reached := cell.Running + cell.Succeeded + cell.Failed; reached > cell.Cached {
			return i*taskMap.CellSize + reached
		}
	}
	return 0
}

// timeline is the attempts of the tasks from First to Last, by agent.
type timeline struct {
	Drawing     *chart.Timeline
	First, Last int
	// Partial is true if the job has launched other tasks as well.
	Partial bool
}

func (d *Dashboard) timeline(ctx context.Context, j status.Job, from int) (timeline, error) {
	// Reading on past the frontier makes up for its falling short.
	found, err := d.scheduler.Tasks(ctx, idRef(j), status.TaskFilter{From: from, Limit: 2 * timelineTasks})
	tasks := slices.DeleteFunc(found.Tasks, func(t status.Task) bool { return len(t.Attempts) == 0 })
	if err != nil || len(tasks) == 0 {
		return timeline{}, err
	}
	tasks = tasks[max(len(tasks)-timelineTasks, 0):]
	var intervals []chart.Interval
	now := time.Now()
	for _, t := range tasks {
		for _, a := range t.Attempts[max(len(t.Attempts)-timelineAttempts, 0):] {
			intervals = append(intervals, chart.Interval{
				RowID: a.AgentID, RowName: a.Hostname, Start: a.Launched, End: cmp.Or(a.Ended, now), Class: attemptTone(a),
				Title: fmt.Sprintf("Task %d, attempt %d: %s, %s", t.Index, a.Number, cmp.Or(a.Cause, string(a.Outcome), a.Phase), ranFor(a)),
				Link:  fmt.Sprintf("%s?attempt=%d", taskURL(j.ID, t.Index), a.Number),
			})
		}
	}
	first, last := tasks[0].Index, tasks[len(tasks)-1].Index
	restIsCached := j.Tasks.Cached > 0 && done(j.Tasks)+j.Tasks.Running-j.Tasks.Cached <= len(tasks)
	return timeline{chart.NewTimeline(intervals), first, last, first > 0 && !restIsCached}, nil
}

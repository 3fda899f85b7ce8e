package scheduler

// A retry leaves alone the tasks that have succeeded. This file finds out whether
// the mended job would have had them do other work, so that the user is told.

import (
	"cmp"
	"context"
	"fmt"

	"example.com/mesos-scheduler/internal/cache"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// outdatedBy returns what [status.Job.Outdated] should say after a retry with a mended job, or "".
func (s *Scheduler) outdatedBy(ctx context.Context, retry *core.Retry) (string, error) {
	var done status.Counts
	view, err := askAbout(ctx, s, idRef(retry.Job), func(c *core.Core, id record.JobID) (core.TaskView, error) {
		j, _ := c.Job(now(), id) // Tasks has the same error
		done = j.Tasks
		return c.Tasks(id, "", 0, 0)
	})
	if err != nil || done.Succeeded+done.Running == 0 {
		return "", err
	}
	before, after := &view.Version.Spec, &retry.Mended.Spec
	if change := cache.Change(before, after); change != "" {
		return fmt.Sprintf("some of its results are from before %s", change), nil
	}
	if view.Version.ItemsDigest != retry.Mended.ItemsDigest || before.Tasks() != after.Tasks() {
		return "its results are from before its items changed", nil // if it has succeeded; otherwise the core refuses
	}
	if before.Table == nil || after.Table == nil || before.Table.SHA256 == after.Table.SHA256 {
		return "", nil
	}
	return s.outdatedRows(ctx, retry, &view)
}

// outdatedRows looks for tasks that keep their results although their own files have changed.
func (s *Scheduler) outdatedRows(ctx context.Context, retry *core.Retry, view *core.TaskView) (string, error) {
	runsAgain := map[int]bool{}
	for i := range retry.Tasks {
		runsAgain[retry.Tasks[i].Index] = true
	}
	note := ""
	for row, err := range s.inputs.ChangedRows(view.Version.Spec.Table.SHA256, retry.Mended.Spec.Table.SHA256) {
		if err != nil || row.Index >= view.Launched {
			return note, err
		}
		if runsAgain[row.Index] {
			continue
		}
		switch _, t, err := s.findTask(ctx, idRef(retry.Job), row.Index); {
		case err != nil:
			return "", err
		case t.State != status.Succeeded && t.State != status.Running:
		case note != "":
			return note + ", and other tasks' files have changed too", nil
		default:
			change := cache.Change(&job.Spec{Files: row.Before}, &job.Spec{Files: row.After})
			note = fmt.Sprintf("the results of task %d are from before %s", row.Index, cmp.Or(change, "its files changed"))
		}
	}
	return note, nil
}

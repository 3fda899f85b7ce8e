package scheduler

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/status"
)

// Outputs lists the saved files of a task that has succeeded. Of one that has
// failed it lists those that keep_failed matched, with paths under "failed/".
func (s *Scheduler) Outputs(ctx context.Context, ref string, index int) ([]status.Output, error) {
	manifest, err := s.Manifest(ctx, ref, index)
	return manifest.Outputs, err
}

// Manifest is Outputs, with the task's folders and with what had to be left in its sandbox.
func (s *Scheduler) Manifest(ctx context.Context, ref string, index int) (status.Manifest, error) {
	manifest := &record.Manifest{}
	attempt, found, err := s.attemptWithFiles(ctx, ref, index)
	if found {
		manifest, err = s.store.Manifest(attempt)
	}
	if err != nil {
		return status.Manifest{Outputs: []status.Output{}}, err
	}
	return results.Describe(manifest), nil
}

// OpenOutput opens one of the files that Outputs lists.
func (s *Scheduler) OpenOutput(ctx context.Context, ref string, index int, path string) (*os.File, error) {
	var output record.Output
	attempt, found, err := s.attemptWithFiles(ctx, ref, index)
	if found {
		output, found, err = s.store.Output(attempt, path)
	}
	switch {
	case err != nil:
		return nil, err
	case output.LeftBecause != "":
		return nil, core.Refuse(ErrNotFound, "the output %q of task %d was left behind, as %s", path, index, output.LeftBecause)
	case !found || output.Folder:
		return nil, core.Refuse(ErrNotFound, "task %d has no output %q", index, path)
	}
	file, err := s.results.OpenOutput(output)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, core.Refuse(ErrNotFound, "the output %q of task %d has been deleted", path, index)
	}
	return file, err
}

func (s *Scheduler) attemptWithFiles(ctx context.Context, ref string, index int) (_ record.AttemptID, found bool, _ error) {
	view, t, err := s.findTask(ctx, ref, index)
	if attempts := t.Record.Attempts; t.State == status.Failed && len(attempts) > 0 {
		return view.AttemptID(index, attempts[len(attempts)-1].Number), true, nil
	}
	if err != nil || t.State != status.Succeeded {
		return record.AttemptID{}, false, err
	}
	return view.AttemptID(index, t.Record.SucceededAttempt()), true, nil
}

// SaveTaskTable writes tasks.csv, with a row for each task, into a job's folder under
// [Config.ResultsDir]. It is for a job that has ended or been interrupted.
func (s *Scheduler) SaveTaskTable(ctx context.Context, ref string) error {
	id, err := askAbout(ctx, s, ref, func(_ *core.Core, id record.JobID) (record.JobID, error) { return id, nil })
	if err != nil {
		return err
	}
	return s.results.SaveTable(ctx, id, results.TasksOf(ctx, s, idRef(id), ""))
}

// prepareFolders readies the results folders of the batch jobs that go on. A
// failure is only logged, since saving a task's outputs tries again.
func (s *Scheduler) prepareFolders(jobs ...status.Job) {
	for i := range jobs {
		if j := &jobs[i]; j.Service == nil && j.Message == "" {
			if err := s.results.PrepareFolder(s.ctx, record.JobID(j.ID), j.Name, len(j.Outputs)+len(j.KeepFailed) > 0); err != nil && s.ctx.Err() == nil {
				s.config.Logger.Warn("cannot prepare the results folder", "job", j.Name, "error", err)
			}
		}
	}
}

// prepareUnfinishedFolders is prepareFolders for the jobs of an earlier start.
func (s *Scheduler) prepareUnfinishedFolders(ctx context.Context) error {
	if s.config.keepsOutputs() {
		return nil
	}
	page, err := s.Jobs(ctx, status.JobFilter{})
	s.prepareFolders(slices.DeleteFunc(page.Jobs, func(j status.Job) bool { return j.State.Ended() })...)
	return err
}

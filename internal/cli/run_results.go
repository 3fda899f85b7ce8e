package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/status"
)

// prepareResults finds a folder that cannot take outputs now, and not after the work is done.
func (r *runner) prepareResults() error {
	for i := range r.set.Jobs {
		if spec := &r.set.Jobs[i]; len(spec.Outputs)+len(spec.KeepFailed) > 0 {
			dir := filepath.Join(r.config.ResultsDir, spec.Name)
			_, err := os.Stat(dir)
			existed := err == nil
			if err = os.MkdirAll(dir, 0o777); err == nil {
				err = unix.Access(dir, unix.W_OK)
			}
			if err != nil {
				return usagef("--into: cannot save outputs in %s: %w", r.Into, err)
			}
			if !existed {
				_ = os.Remove(dir) // it comes back with the first output
			}
		}
	}
	return nil
}

// saveTables only warns of a failure, so that a job without outputs can run in a folder that is not the user's.
func (r *runner) saveTables(ctx context.Context, jobs []status.Job) {
	for i := range jobs {
		j := &jobs[i]
		if loneCommand := r.File == "" && len(j.Outputs) == 0 && j.Tasks.Total <= 1; loneCommand || j.Service != nil {
			continue
		}
		if err := r.scheduler.SaveTaskTable(ctx, j.Name); err != nil {
			r.screen.say("warning: job %s gets no %s: %v", j.Name, results.TableName, err)
		}
	}
}

// hasLeftovers reports whether a task that has not succeeded has files in its folder, which would pass for its outputs.
func (r *runner) hasLeftovers(ctx context.Context, j *status.Job) bool {
	if wentWell(j) || len(j.Outputs) == 0 || r.Flat {
		return false
	}
	dir := filepath.Join(r.config.ResultsDir, j.Name)
	folders, _ := os.ReadDir(dir) // there may be none
	for task, err := range results.TasksOf(ctx, r.scheduler, j.Name, "") {
		if err != nil {
			break // the summary says why
		}
		name := strconv.Itoa(task.Index)
		_, found := slices.BinarySearchFunc(folders, name, func(folder os.DirEntry, name string) int { return strings.Compare(folder.Name(), name) })
		if found && task.State != status.Succeeded {
			files, _ := os.ReadDir(filepath.Join(dir, name))
			if slices.ContainsFunc(files, func(file os.DirEntry) bool { return file.Name() != results.FailedName }) {
				return true
			}
		}
	}
	return false
}

func (r *runner) checkFlat(jobs []status.Job) (err error) {
	for i := 0; r.Flat && i < len(jobs); i++ {
		err = errors.Join(err, results.CheckFlat(r.config.ResultsDir, jobs[i].Name, jobs[i].Submitted))
	}
	return err
}

package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/status"
)

// prepareResults finds a folder that cannot take outputs now, and not after the work is done.
func (r *runner) prepareResults() error {
	r.leftovers = map[string]bool{}
	for i := range r.set.Jobs {
		if spec := &r.set.Jobs[i]; len(spec.Outputs)+len(spec.KeepFailed) > 0 {
			dir := filepath.Join(r.config.ResultsDir, spec.Name)
			entries, err := os.ReadDir(dir)
			existed := err == nil
			r.leftovers[spec.Name] = slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() != results.TableName })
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

func (r *runner) checkFlat(jobs []status.Job) (err error) {
	for i := 0; r.Flat && i < len(jobs); i++ {
		err = errors.Join(err, results.CheckFlat(r.config.ResultsDir, jobs[i].Name, jobs[i].Submitted))
	}
	return err
}

package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/job"
)

// hashIndexDir is empty, so that nothing is remembered, for a user without a home.
func hashIndexDir() string {
	dir, _ := inCacheHome("hashes")
	return dir
}

// prepareFiles keeps the run's own results, state and cache out of input folders
// and patterns, where they would make the job look changed at each start.
func (r *runner) prepareFiles(ctx context.Context, spec *job.Spec) error {
	own := []string{r.config.ResultsDir, r.config.StateDir, filepath.Dir(r.config.Cache.Dir)}
	for i := range spec.Files {
		spec.Files[i].Omit = own
	}
	if spec.Table != nil {
		spec.Table.Omit = own
	}
	r.warnOfOwnResults(spec)
	warnings, err := artifacts.Split(ctx, spec)
	if err != nil {
		return usagef("job %s: %w", spec.Name, err)
	}
	if r.config.Master != "" { // they are about a limit of Mesos's fetcher
		for _, warning := range warnings {
			warn(warning)
		}
	}
	return nil
}

// warnOfOwnResults finds local inputs among the results of this run's jobs. They
// are copied before those jobs run, so they hold what an earlier run left.
func (r *runner) warnOfOwnResults(spec *job.Spec) {
	into, err := filepath.EvalSymlinks(r.config.ResultsDir)
	if err != nil {
		return // No input lies in a folder that is not there.
	}
	makers := map[string]bool{}
	for i := range r.set.Jobs {
		makers[r.set.Jobs[i].Name] = len(r.set.Jobs[i].Outputs) > 0
	}
	var warned []string
	check := func(source, key string) {
		rest, inside := strings.CutPrefix(source, r.config.ResultsDir+"/")
		if !inside {
			rest, inside = strings.CutPrefix(source, into+"/")
		}
		if maker, _, _ := strings.Cut(rest, "/"); inside && makers[maker] && !slices.Contains(warned, maker) {
			warned = append(warned, maker)
			advice := ""
			if maker != spec.Name {
				advice = "; for this run's outputs, write " + fmt.Sprintf(key, "{job: "+maker+"}")
			}
			warn(fmt.Sprintf("job %s reads %s, which holds what an earlier run of job %s left%s", spec.Name, filepath.Join(r.Into, rest), maker, advice))
		}
	}
	for _, file := range spec.Files {
		source, _ := filepath.EvalSymlinks(file.Source)
		if source == into {
			warn(fmt.Sprintf("job %s gets nothing from %s, where this run's results go; for the outputs of a job, write files: [{job: NAME}]", spec.Name, r.Into))
		}
		check(file.Source, "files: [%s]")
		check(source, "files: [%s]")
	}
	if rows := spec.LocalRows(); rows != nil {
		check(spec.Table.Source, "each_file: %s")
		for row := range rows { // Whoever stores the table reports its errors.
			for _, file := range row.Files {
				check(file.Source, "each_file: %s")
			}
		}
	}
}

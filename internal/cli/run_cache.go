package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os/user"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/cache"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/internal/run"
	"example.com/mesos-scheduler/internal/secrets"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const (
	// reasonsInLine is how many reasons for running a summary names.
	reasonsInLine = 3
	// dryRunTasks is how many tasks of each job a dry run lists, unless it prints JSON.
	dryRunTasks = 20
)

type runCacheFlags struct {
	Cache         bool `xor:"cache" help:"Treat every batch job as if it had cache: true."`
	NoCache       bool `xor:"cache" help:"Run every task. For jobs with cache: true, the new results replace the cached ones."`
	DryRun        bool `xor:"dry" help:"Say which tasks would run and why, and run none."`
	cacheSizeFlag `embed:""`
}

// prepareCache needs no folder for a run that caches nothing.
func (r *runner) prepareCache() error {
	limit, err := r.cacheBytes()
	if err != nil {
		return err
	}
	folder, err := runCacheFolder()
	r.config.Cache = scheduler.CacheConfig{Dir: string(folder), MaxBytes: limit, Refresh: r.NoCache}
	for i := range r.set.Jobs {
		spec := &r.set.Jobs[i]
		if r.Cache && spec.Executor != nil {
			warn(fmt.Sprintf("job %s is not cached, since it has an executor", spec.Name))
		} else if r.Cache && spec.Service == nil {
			spec.Cache = true
		}
		if spec.Cache && err != nil {
			return err
		}
	}
	return nil
}

// cacheLine reads "399 cached, 1 ran (texts/a.txt changed)". It is empty for a job that did not ask the cache.
func cacheLine(j *status.Job) string {
	if j.Tasks.Cached == 0 && len(j.RanBecause) == 0 {
		return ""
	}
	missed := 0
	for _, group := range j.RanBecause {
		missed += group.Count
	}
	if ran := j.Tasks.Succeeded - j.Tasks.Cached + j.Tasks.Failed; j.State == status.Succeeded || ran == missed {
		return describeMisses(j.Tasks.Cached, ran, "ran", j.RanBecause)
	}
	return describeMisses(j.Tasks.Cached, missed, "not cached", j.RanBecause)
}

// describeMisses takes the reasons with the commonest first.
func describeMisses(cached, missed int, verb string, reasons []status.Failure) string {
	line := fmt.Sprintf("%s cached, %s %s", humanize.Comma(int64(cached)), humanize.Comma(int64(missed)), verb)
	var texts []string
	for _, reason := range reasons[:min(len(reasons), reasonsInLine)] {
		text := reason.Cause
		if reason.Count > 1 && len(reasons) > 1 {
			text = humanize.Comma(int64(reason.Count)) + " × " + text
		}
		texts, missed = append(texts, text), missed-reason.Count
	}
	if len(reasons) > reasonsInLine {
		texts = append(texts, humanize.Comma(int64(missed))+" more")
	}
	if len(texts) == 0 {
		return line
	}
	return line + " (" + strings.Join(texts, "; ") + ")"
}

// forecast is the JSON of a dry run, for one job.
type forecast struct {
	cache.Forecast
	Tasks []forecastTask `json:"tasks,omitempty"`

	reasons map[string]int
}

type forecastTask struct {
	Index int    `json:"index"`
	Item  string `json:"item,omitempty"`
	Why   string `json:"why"`
}

func (r *runner) dryRun(ctx context.Context) error {
	byName := map[string]*forecast{}
	for i := range r.set.Jobs {
		byName[r.set.Jobs[i].Name] = &forecast{reasons: map[string]int{}}
	}
	dry := cache.DryRun{Folder: cache.Folder(r.config.Cache.Dir), Refresh: r.NoCache, User: r.config.User, Hasher: artifacts.Hasher{IndexDir: r.config.HashIndexDir}}
	dry.ScheduledTime = r.config.ScheduledTime
	dry.Secrets = secrets.NewEnvironment(r.config.Secrets.LookUp)
	dry.WouldRun = func(jobName string, index int, item, why string) {
		f := byName[jobName]
		if f.reasons[why]++; r.JSON || len(f.Tasks) < dryRunTasks {
			f.Tasks = append(f.Tasks, forecastTask{index, item, why})
		}
	}
	if dry.User == "" {
		current, err := user.Current()
		if err != nil {
			return usagef("cannot tell which user tasks would run as; give --user: %w", err)
		}
		dry.User = current.Username
	}
	jobs, err := dry.Forecast(ctx, run.ParentsFirst(r.set.Jobs))
	if err != nil {
		return usageError{err}
	}
	all := make([]*forecast, len(jobs))
	for i, j := range jobs {
		all[i] = byName[j.Job]
		if all[i].Forecast = j; !r.JSON {
			all[i].print()
		}
	}
	if !r.JSON {
		return nil
	}
	return printJSON(all)
}

func (f *forecast) print() {
	var reasons []status.Failure
	for _, why := range slices.Sorted(maps.Keys(f.reasons)) {
		reasons = append(reasons, status.Failure{Cause: why, Count: f.reasons[why]})
	}
	slices.SortStableFunc(reasons, func(a, b status.Failure) int { return b.Count - a.Count })
	fmt.Println(plain.Line(f.Job + ": " + cmp.Or(f.Unknown, describeMisses(f.Cached, f.Run, "would run", reasons))))
	if f.Cached == 0 && len(reasons) == 1 {
		return // that line has said it all
	}
	for _, task := range f.Tasks {
		line := fmt.Sprintf("  task %d", task.Index)
		if task.Item != "" {
			line += " (" + shorten(task.Item) + ")"
		}
		fmt.Println(plain.Line(line + ": " + task.Why))
	}
	if more := f.Run - len(f.Tasks); more > 0 {
		fmt.Printf("  and %s more; --json lists all\n", humanize.Comma(int64(more)))
	}
}

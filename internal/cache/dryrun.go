package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/internal/secrets"
	"example.com/mesos-scheduler/job"
)

// DryRun finds out which tasks of a run would come from the cache. It changes nothing there.
type DryRun struct {
	Folder  Folder
	Refresh bool
	User    string
	Hasher  artifacts.Hasher
	Secrets secrets.Source
	// ScheduledTime is set if the run would be a firing.
	ScheduledTime time.Time
	// WouldRun hears of each task that would not.
	WouldRun func(jobName string, index int, item, why string)

	jobs   *imaginedJobs
	keys   *Keys
	tables *artifacts.Store
}

// Forecast is what would become of a job.
type Forecast struct {
	Job    string `json:"name"`
	Cached int    `json:"cached"`
	Run    int    `json:"would_run"`
	// Unknown, if set, says why its tasks cannot be told.
	Unknown string `json:"unknown,omitempty"`
}

// Forecast takes normalized specs with local inputs, each after its parents.
func (d *DryRun) Forecast(ctx context.Context, specs []*job.Spec) ([]Forecast, error) {
	dir, err := os.MkdirTemp("", "scheduler-dry-run")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if d.tables, err = artifacts.Open(dir); err != nil {
		return nil, err
	}
	d.jobs = &imaginedJobs{folder: d.Folder, sources: map[string]job.File{}, entryOf: map[string]string{}}
	d.keys = &Keys{Finder: inputs.NewFinder(d.tables, d.jobs), User: d.User, Secrets: d.Secrets, OpenInput: d.jobs.openInput, OpenOutput: d.jobs.openOutput}
	var forecasts []Forecast
	for _, spec := range specs {
		j := d.jobs.add(spec)
		j.stored.Inputs.ScheduledTime = d.ScheduledTime
		err := d.findTasks(ctx, j, dir)
		if err == nil && j.Unknown == "" {
			err = d.lookUpTasks(ctx, j)
		}
		if err != nil {
			return nil, fmt.Errorf("job %s: %w", spec.Name, err)
		}
		forecasts = append(forecasts, j.Forecast)
	}
	return forecasts, nil
}

// findTasks does for a job what a submission and the core would.
func (d *DryRun) findTasks(ctx context.Context, j *imaginedJob, tempDir string) (err error) {
	spec, in := &j.version.Spec, j.stored.Inputs
	if j.Unknown = d.whyUnknown(spec); j.Unknown != "" {
		return nil
	}
	for i := 0; i < len(spec.Files) && spec.Cache; i++ {
		if err := d.Hasher.Hash(ctx, &spec.Files[i]); err != nil {
			return err
		}
	}
	_ = d.jobs.noteSources(spec.Files)
	if !slices.ContainsFunc(spec.JobFiles, func(f job.OutputsOf) bool { return !d.jobs.named(f.Job).allCached() }) {
		if err := d.keys.Finder.CheckPatterns(spec, in); errors.As(err, new(inputs.NoMatchError)) {
			j.Unknown = "it would fail: " + err.Error()
			return nil
		}
	}
	switch {
	case spec.EachTask != "":
		parent := d.jobs.named(spec.EachTask)
		j.items, j.stored.Total = parent.items, parent.stored.Total
		in.Table, in.CopiedItems = parent.stored.Inputs.Table, parent.items != nil
	case spec.EachOutput != nil:
		if in.Table, j.stored.Total, err = d.keys.Finder.ListOutputs(ctx, spec, in); errors.As(err, new(inputs.NoMatchError)) {
			j.Unknown, err = "it would fail: "+err.Error(), nil
		}
	case spec.Table != nil:
		err = d.storeTable(ctx, spec, tempDir)
		in.Table, j.stored.Total = spec.Table.SHA256, spec.Table.Rows
	default:
		j.items, j.version.HasItems, j.stored.Total = spec.Each, spec.Each != nil, spec.Tasks()
	}
	return err
}

func (d *DryRun) whyUnknown(spec *job.Spec) string {
	for _, name := range spec.After {
		if spec.When[name] == job.WhenFailed {
			return "it would run only if " + name + " fails"
		}
	}
	switch {
	case spec.Service != nil:
		return "it is a service, and would run"
	case spec.EachTask != "" && d.jobs.named(spec.EachTask).Unknown != "":
		return "its tasks are known once those of " + spec.EachTask + " are"
	case spec.EachOutput != nil && !d.jobs.named(spec.EachOutput.Job).allCached():
		return "its tasks are known once " + spec.EachOutput.Job + " has run"
	}
	return ""
}

func (d *DryRun) storeTable(ctx context.Context, spec *job.Spec, tempDir string) error {
	file, err := os.CreateTemp(tempDir, "")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := d.Hasher.WriteTable(ctx, file, spec, d.jobs.noteSources); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return d.tables.Put(spec.Table.SHA256, file)
}

func (d *DryRun) lookUpTasks(ctx context.Context, j *imaginedJob) error {
	j.hits = map[int]string{}
	for index := range j.stored.Total {
		t := Task{&j.version, j.stored.Inputs, index}
		own, err := d.keys.Finder.Task(t.Version, t.Inputs, index)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		why := d.whyWithoutKey(t, own.Item)
		if why == "" {
			k, err := d.keys.of(t)
			if err != nil {
				return err
			}
			if why = d.Folder.check(k, t); why == "" {
				j.hits[index] = k.hash
				j.Cached++
				continue
			}
		}
		j.Run++
		d.WouldRun(j.Job, index, own.Item, why)
	}
	return nil
}

// whyWithoutKey explains a task that would not be looked up, or whose inputs have yet to be made.
func (d *DryRun) whyWithoutKey(t Task, item string) string {
	spec, waitsFor := &t.Version.Spec, ""
	if spec.EachTask != "" && d.jobs.named(spec.EachTask).hits[t.Index] == "" {
		waitsFor = spec.EachTask
	}
	if i := slices.IndexFunc(spec.JobFiles, func(f job.OutputsOf) bool { return !d.jobs.named(f.Job).allCached() }); i >= 0 {
		waitsFor = cmp.Or(waitsFor, spec.JobFiles[i].Job)
	}
	switch {
	case !spec.Cache:
		return "the cache is off"
	case d.Refresh:
		return whyRefresh
	case waitsFor == "":
		return ""
	case len(d.Folder.history(historyOf(t, item))) == 0:
		return whyNew
	}
	return "unless " + waitsFor + " makes the same outputs again"
}

// check returns why a lookup would miss, or "".
func (f Folder) check(k key, t Task) string {
	e, why := f.find(k, t)
	if e == nil {
		return why
	}
	defer e.close()
	spans := []span{e.Logs["stdout"], e.Logs["stderr"]}
	for _, output := range e.Outputs {
		if output.IsFile() {
			spans = append(spans, e.spanOf(output.Output))
		}
	}
	for _, s := range spans {
		if err := e.read(s, discard); err != nil {
			return whyUnreadable(err)
		}
	}
	return ""
}

func discard(r io.Reader) error {
	_, err := io.Copy(io.Discard, r)
	return err
}

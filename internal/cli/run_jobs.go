package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"example.com/mesos-scheduler/job"
)

// jobFlags describe a job on the command line. Each is the job file's key of that name.
type jobFlags struct {
	Name        string           `placeholder:"NAME" help:"The job's name (default: job)."`
	Count       *int             `xor:"tasks" placeholder:"N" help:"Run N tasks, told apart by $$TASK_INDEX."`
	EachLine    string           `xor:"tasks" placeholder:"FILE" help:"Run a task for each line, which it gets in $$TASK_ITEM."`
	EachFile    string           `xor:"tasks" placeholder:"GLOB" help:"Run a task for each file that the quoted pattern matches. It gets that file, and its path in $$TASK_ITEM."`
	EachRow     string           `xor:"tasks" placeholder:"FILE" help:"Run a task for each row of a CSV table, with its cells in $$ITEM_<COLUMN>."`
	CPUs        *float64         `name:"cpus" placeholder:"X" help:"CPUs per task (default: 1)."`
	Mem         string           `placeholder:"SIZE" help:"Memory per task (default: 128MiB)."`
	Disk        string           `placeholder:"SIZE" help:"Disk per task."`
	GPUs        int              `name:"gpus" placeholder:"N" help:"GPUs per task."`
	Retries     int              `placeholder:"N" help:"How often a task that fails runs again."`
	Timeout     job.Duration     `placeholder:"TIME" help:"The limit on one attempt, such as 10m."`
	MaxRunning  int              `placeholder:"N" help:"Run at most N tasks at once."`
	OnLost      string           `placeholder:"retry|fail" help:"With fail, work that may have started is never started again."`
	Files       []string         `name:"file" sep:"none" placeholder:"PATH" help:"An input file, folder or URL. Repeatable."`
	Outputs     []string         `name:"output" sep:"none" placeholder:"GLOB" help:"Files to bring back. Repeatable."`
	Env         []string         `sep:"none" placeholder:"NAME=VALUE" help:"A variable for the tasks. Repeatable."`
	Constraints []job.Constraint `name:"constraint" sep:"none" placeholder:"RULE" help:"Such as 'rack == a'. Repeatable."`
	Image       string           `placeholder:"IMAGE" help:"The container image to run in. With no command, its own runs."`
	Executor    string           `placeholder:"PATH" help:"A custom executor."`
}

// loadedJobs are the jobs of a run, from a file or from flags.
type loadedJobs struct {
	set job.Set
	// identity is the same for the same command, even after its inputs have been edited.
	identity string
	// locate adds the place of a job's key to an error.
	locate func(jobName, key string, err error) error
}

func (c *runCmd) loadJobs(command taskCommand) (loadedJobs, error) {
	switch {
	case c.File != "" && c.EachFile != "":
		return loadedJobs{}, usagef("put quotes around the pattern of --each-file, so that the shell leaves it alone")
	case c.File != "" && command != nil:
		return loadedJobs{}, usagef("give either the job file %s or a command after --, not both", c.File)
	case c.File != "" && !reflect.ValueOf(c.jobFlags).IsZero():
		return loadedJobs{}, usagef("flags such as --count and --cpus describe a job without a file; put these settings in %s", c.File)
	case c.File != "":
		return jobsOfFile(c.File)
	case len(command) == 0 && c.Executor == "" && c.Image == "":
		return loadedJobs{}, usagef("give a job file, or a command after --, such as: scheduler run -- echo hello")
	}
	loaded, err := c.jobs(command, c.Into)
	if err != nil {
		return loaded, usageError{err}
	}
	return loaded, nil
}

func jobsOfFile(path string) (loadedJobs, error) {
	if path == "-" {
		return loadedJobs{}, usagef("run needs a file, by whose path it finds an earlier run; save standard input in one, or use submit")
	}
	document, err := loadJobFile(path)
	if err != nil {
		return loadedJobs{}, err
	}
	if err := document.SelfContained(); err != nil {
		return loadedJobs{}, usageError{err}
	}
	if len(document.Routes) > 0 {
		warn("routes have no effect in a run; the gateway is part of: scheduler serve --gateway ADDR")
	}
	absolute, err := filepath.Abs(path)
	locate := func(jobName, key string, err error) error { return document.Errorf(jobName, key, "%v", err) }
	return loadedJobs{document.Set, absolute, locate}, err
}

func (f *jobFlags) jobs(command taskCommand, into string) (loadedJobs, error) {
	folder, err := os.Getwd()
	if err != nil {
		return loadedJobs{}, err
	}
	spec, err := f.spec(command, folder)
	if err != nil {
		return loadedJobs{}, err
	}
	identity, _ := json.Marshal(spec) // it fails only on a number that Normalize refuses
	if f.EachLine != "" {
		if spec.Each, err = job.ReadItems(f.EachLine); err != nil {
			return loadedJobs{}, err
		}
		if len(spec.Each) == 0 {
			warn(f.EachLine + " has no items, so the job has no tasks")
		} else if warning := job.ItemsWarning(spec.Each); warning != "" {
			warn(f.EachLine + ": " + warning)
		}
	}
	tableFlag := ""
	switch {
	case f.EachFile != "":
		spec.Table, err = job.EachFile(folder, f.EachFile)
		tableFlag = "--each-file " + f.EachFile
	case f.EachRow != "":
		spec.Table, err = job.EachRow(".", f.EachRow)
		tableFlag = "--each-row " + f.EachRow
	}
	set := job.Set{Jobs: []job.Spec{spec}}
	if err == nil {
		err = set.Normalize()
	}
	if err == nil {
		err = set.Jobs[0].CountRows()
	}
	if err == nil && f.EachRow != "" && spec.Table.Rows == 0 {
		warn(f.EachRow + " has no rows below its header, so the job has no tasks")
	}
	parts := append([]string{folder, string(identity), f.EachLine + tableFlag, into, f.Executor}, f.Files...)
	return loadedJobs{set, strings.Join(parts, "\x00"), func(_, _ string, err error) error { return err }}, err
}

func (f *jobFlags) spec(command taskCommand, folder string) (spec job.Spec, err error) {
	spec = job.Spec{Name: "job", Retries: f.Retries, Timeout: f.Timeout, MaxRunning: f.MaxRunning, OnLost: job.OnLost(f.OnLost),
		Outputs: f.Outputs, Constraints: f.Constraints, Image: f.Image}
	if f.Name != "" {
		spec.Name = f.Name
	}
	if len(command) == 1 {
		spec.Command.Shell = command[0]
	} else {
		spec.Command.Argv = command
	}
	if f.Count != nil {
		if spec.Count = *f.Count; spec.Count == 0 {
			spec.Each = []string{}
			warn("--count 0 makes a job of no tasks")
		}
	}
	if spec.Resources, err = f.resources(); err != nil {
		return spec, err
	}
	for _, variable := range f.Env {
		name, value, ok := strings.Cut(variable, "=")
		if !ok {
			return spec, usagef("--env %s: write it as NAME=VALUE", variable)
		}
		if spec.Env == nil {
			spec.Env = map[string]string{}
		}
		spec.Env[name] = value
	}
	for _, path := range f.Files {
		file, err := job.ParseFile(folder, path)
		if err != nil {
			return spec, usagef("--file: %w", err)
		}
		spec.Files = append(spec.Files, file)
	}
	if f.Executor != "" {
		executor, err := job.ParseFile(folder, f.Executor)
		if err != nil {
			return spec, usagef("--executor: %w", err)
		}
		spec.Executor = &executor
	}
	return spec, nil
}

// resources refuses a zero, which a Spec would take as "the default".
func (f *jobFlags) resources() (resources job.Resources, err error) {
	resources.GPUs = f.GPUs
	if f.CPUs != nil {
		if resources.CPUs = *f.CPUs; resources.CPUs == 0 {
			return resources, usagef("--cpus must be above 0")
		}
	}
	if resources.MemMiB, err = sizeFlag("--mem", f.Mem); err != nil {
		return resources, err
	}
	resources.DiskMiB, err = sizeFlag("--disk", f.Disk)
	return resources, err
}

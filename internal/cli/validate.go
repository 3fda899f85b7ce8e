package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/job"
)

type validateCmd struct {
	File string `arg:"" name:"JOB.yaml" help:"The job file."`
}

func (*validateCmd) Help() string {
	return `It reads the file with its lists and tables, and checks that every input file exists. It runs nothing.

Example:

  scheduler validate examples/wordcount/job.yaml`
}

func (c *validateCmd) Run() error {
	document, err := loadJobFile(c.File)
	if err != nil {
		return err
	}
	if err := document.SelfContained(); err != nil {
		return usageError{err}
	}
	for i := range document.Jobs {
		spec, noun := &document.Jobs[i], "task"
		if spec.Service != nil {
			noun = "instance"
		}
		size := count(spec.Tasks(), noun)
		switch {
		case spec.EachTask != "":
			size = "a task for each task of " + spec.EachTask
		case spec.EachOutput != nil:
			size = "a task for each output file of " + spec.EachOutput.Job
		case spec.Table != nil:
			size += itemVariables(spec)
		}
		fmt.Printf("%s: %s\n", spec.Name, size)
	}
	for _, route := range document.Routes {
		fmt.Printf("%s: a route to %s\n", plain.Line(route.Model), count(len(route.Targets), "model"))
	}
	return nil
}

// itemVariables shows what the names of columns have become.
func itemVariables(spec *job.Spec) string {
	for row := range spec.LocalRows() {
		if len(row.Env) == 0 {
			break
		}
		return ", with " + strings.Join(slices.Sorted(maps.Keys(row.Env)), ", ")
	}
	return ""
}

// loadJobFile reads a job file and shows its warnings.
func loadJobFile(path string) (*job.Document, error) {
	document, err := job.Load(path)
	if err != nil {
		return nil, usageError{err}
	}
	for _, warning := range document.Warnings {
		warn(warning)
	}
	return document, nil
}

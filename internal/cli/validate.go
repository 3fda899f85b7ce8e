package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/job"
)

type validateCmd struct {
	File string `arg:"" name:"JOB.yaml" help:"The job file, or - for standard input."`
	Now  string `placeholder:"TIME" help:"Count a schedule's next times from this one, such as 2030-03-30T12:00:00Z."`
}

func (*validateCmd) Help() string {
	return `It reads the file with its lists and tables, and checks that every input file exists. It prints the next three times of each schedule. It runs nothing.

Example:

  scheduler validate examples/wordcount/job.yaml`
}

func (c *validateCmd) Run() error {
	now, err := c.now()
	if err != nil {
		return err
	}
	document, err := loadJobFile(c.File)
	if err != nil {
		return err
	}
	if err := document.SelfContained(); err != nil {
		return usageError{err}
	}
	scheduleOf := document.Scheduled()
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
		if spec.Schedule != nil {
			size += fmt.Sprintf(", at %s in %s; next:", spec.Schedule.Cron, spec.Schedule.Zone)
			times, _ := spec.Schedule.Next(now, 3) // Load has read it
			for _, at := range times {
				size += "\n  " + at.Format(time.RFC3339)
			}
		} else if name := scheduleOf[spec.Name]; name != "" {
			size += "; fires with " + name
		} else if len(scheduleOf) > 0 && spec.Service == nil {
			size += "; runs once, when it is submitted"
		}
		fmt.Printf("%s: %s\n", spec.Name, size)
	}
	for _, route := range document.Routes {
		fmt.Printf("%s: a route to %s\n", plain.Line(route.Model), count(len(route.Targets), "model"))
	}
	return nil
}

func (c *validateCmd) now() (time.Time, error) {
	if c.Now == "" {
		return time.Now(), nil
	}
	now, err := time.Parse(time.RFC3339, strings.ToUpper(strings.Replace(strings.TrimSpace(c.Now), " ", "T", 1)))
	if err != nil || now.Year() < 1980 || now.Year() > 9000 {
		return now, usagef("--now must be a time from 1980 to 9000 with its offset, such as 2030-03-30T12:00:00Z or 2030-03-30T12:00:00+01:00")
	}
	return now, nil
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
func loadJobFile(path string) (document *job.Document, err error) {
	if path == "-" {
		document, err = job.Read(os.Stdin, "stdin")
	} else {
		document, err = job.Load(path)
	}
	if err != nil {
		return nil, usageError{err}
	}
	for _, warning := range document.Warnings {
		warn(warning)
	}
	return document, nil
}

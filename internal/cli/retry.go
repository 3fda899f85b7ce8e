package cli

import (
	"context"
	"fmt"
	"slices"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

type retryCmd struct {
	Job         jobRef `arg:"" name:"JOB" predictor:"job" help:"The name or id of a job."`
	File        string `arg:"" optional:"" name:"JOB.yaml" help:"A mended job file. Its job of that name must have the same items."`
	Tasks       []int  `name:"task" placeholder:"N" help:"Run only this task again. Repeatable, or a list such as 3,17."`
	waitFlags   `embed:""`
	clientFlags `embed:""`
}

func (*retryCmd) Help() string {
	return `Tasks that succeeded do not run again. Jobs that were cancelled because this one failed are revived.

Examples:

  scheduler retry thumbnails
  scheduler retry thumbnails --task 17
  scheduler retry --wait thumbnails thumbnails.yaml`
}

func (c *retryCmd) Run(ctx context.Context) error {
	if c.Tasks != nil && len(c.Tasks) == 0 { // as from an empty variable
		return usagef("--task needs the index of a task")
	}
	client, err := c.client()
	if err != nil {
		return err
	}
	before, err := client.Job(ctx, string(c.Job))
	if err != nil {
		return err
	}
	var mended *job.Spec
	if c.File != "" {
		if mended, err = c.mended(ctx, client, before.Name); err != nil {
			return err
		}
	}
	after, err := client.Retry(ctx, api.Ref(&before), mended, c.Tasks...)
	if err != nil {
		return err
	}
	again := before.Tasks.Failed + before.Tasks.Cancelled
	if len(c.Tasks) > 0 {
		again = len(slices.Compact(slices.Sorted(slices.Values(c.Tasks))))
	}
	if again > 0 {
		fmt.Fprintf(c.notices(), "%s: running %s again\n", after.FullName(), count(again, "task"))
	} else {
		fmt.Fprintf(c.notices(), "%s: no task has failed or been cancelled\n", after.FullName())
	}
	if after.Outdated != "" && !c.Wait { // the verdict has it
		warn(after.FullName() + ": " + after.Outdated)
	}
	jobs := []status.Job{after}
	return finish(ctx, &c.clientFlags, &c.waitFlags, jobs, &jobs[0])
}

func (c *retryCmd) mended(ctx context.Context, client *api.Client, name string) (*job.Spec, error) {
	document, err := loadJobFile(c.File)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(document.Jobs, func(spec job.Spec) bool { return spec.Name == name })
	if i < 0 {
		return nil, usagef("%s has no job named %s; add the line \"name: %[2]s\"", c.File, name)
	}
	uploaded, err := client.Upload(ctx, artifacts.Hasher{IndexDir: hashIndexDir()}, document.Jobs[i:i+1])
	uploaded.Tell(newScreen(false).sayLine, err)
	return &document.Jobs[i], err
}

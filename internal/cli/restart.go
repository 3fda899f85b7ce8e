package cli

import (
	"context"
	"fmt"

	"example.com/mesos-scheduler/status"
)

type restartCmd struct {
	Job         jobRef `arg:"" name:"JOB" predictor:"job" help:"The name or id of a service."`
	waitFlags   `embed:""`
	clientFlags `embed:""`
}

func (*restartCmd) Help() string {
	return `It replaces every instance with a new one of the same version, at the pace of a rollout. If new instances do not get healthy, it stops and keeps the old ones.

Example:

  scheduler restart --wait llama`
}

func (c *restartCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	j, err := client.Restart(ctx, string(c.Job))
	if err != nil {
		return err
	}
	fmt.Fprintf(c.notices(), "%s: restarting %s of version %d\n", j.FullName(), count(j.Service.Wanted, "instance"), j.Service.Version)
	jobs := []status.Job{j}
	return finish(ctx, &c.clientFlags, &c.waitFlags, jobs, &jobs[0])
}

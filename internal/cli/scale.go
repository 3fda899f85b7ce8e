package cli

import (
	"context"
	"fmt"

	"example.com/mesos-scheduler/status"
)

type scaleCmd struct {
	Job         jobRef `arg:"" name:"JOB" predictor:"job" help:"The name or id of a service."`
	Instances   int    `arg:"" name:"N" help:"How many instances to keep. It may be 0."`
	waitFlags   `embed:""`
	clientFlags `embed:""`
}

func (*scaleCmd) Help() string {
	return `An instance that is no longer wanted is drained before it is stopped. Submitting the service's file again sets the number to the file's. A service with autoscale goes on from N, which must be within its limits.

Example:

  scheduler scale --wait llama 5`
}

func (c *scaleCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	j, err := client.Scale(ctx, string(c.Job), c.Instances)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.notices(), "%s: keeping %s\n", j.FullName(), count(c.Instances, "instance"))
	jobs := []status.Job{j}
	return finish(ctx, &c.clientFlags, &c.waitFlags, jobs, &jobs[0])
}

package cli

import (
	"context"
	"fmt"
	"strings"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/status"
)

type cancelCmd struct {
	Job           jobRef `arg:"" name:"JOB" predictor:"job" help:"The name or id of a job."`
	Wait          bool   `short:"w" help:"Wait until its tasks have ended."`
	JSON          bool   `help:"Print the job's status as JSON."`
	patienceFlags `embed:""`
	clientFlags   `embed:""`
}

func (*cancelCmd) Help() string {
	return `It kills the job's running tasks and starts no more. What has succeeded is kept, and retry goes on from there. Jobs that wait for this one are cancelled too.

Example:

  scheduler cancel --wait thumbnails`
}

func (c *cancelCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	before, err := client.Job(ctx, string(c.Job))
	if err != nil {
		return err
	}
	jobs := make([]status.Job, 1)
	j := &jobs[0]
	if *j, err = client.Cancel(ctx, api.Ref(&before)); err != nil {
		return err
	}
	if c.Wait {
		if err := c.settle(ctx, &c.clientFlags, jobs); err != nil {
			return err
		}
	}
	switch {
	case c.JSON:
		return printJSON(j)
	case j.State.Ended():
		fmt.Println(plain.Line(verdict(j)))
	default:
		fmt.Printf("%s: cancelled; stopping %s\n", j.FullName(), count(j.Tasks.Running, "task"))
	}
	if len(before.CancelsToo) > 0 {
		fmt.Println("stopped with it:", strings.Join(before.CancelsToo, ", "))
	}
	if len(before.UsedBy) > 0 {
		fmt.Println("unable to start tasks without it:", strings.Join(before.UsedBy, ", "))
	}
	return nil
}

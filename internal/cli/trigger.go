package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/status"
)

// scheduleArgument names a schedule.
type scheduleArgument struct {
	Name jobRef `arg:"" name:"NAME" predictor:"job" help:"The name of the job that has the schedule."`
}

type triggerCmd struct {
	scheduleArgument `embed:""`
	waitFlags        `embed:""`
	clientFlags      `embed:""`
}

func (*triggerCmd) Help() string {
	return `It fires even a paused schedule, and does not move the next time. If the last firing has not ended, overlap decides.

Example:

  scheduler trigger --wait nightly`
}

func (c *triggerCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	schedule, err := client.Trigger(ctx, string(c.Name))
	if err != nil {
		return err
	}
	firing := schedule.Firings[0]
	if firing.State == status.Pending {
		var cancel context.CancelFunc
		ctx, cancel = c.limit(ctx)
		defer cancel()
		fmt.Fprintf(c.notices(), "%s: the firing waits, since %s\n", schedule.FullName(), firing.Reason)
		if firing, err = c.awaitStart(ctx, client, firing); err != nil {
			return timedOutOr(ctx, err)
		}
	}
	if firing.State == status.Skipped {
		return fmt.Errorf("the firing of %s was skipped: %s", schedule.FullName(), firing.Reason)
	}
	jobs := []status.Job{}
	for id := firing.FirstJob; id != 0 && id <= firing.LastJob; id++ {
		j, err := client.Job(ctx, strconv.FormatUint(id, 10))
		if err != nil {
			return err
		}
		fmt.Fprintf(c.notices(), "%s: job %d, %s\n", j.FullName(), j.ID, j.State)
		jobs = append(jobs, j)
	}
	return finish(ctx, &c.clientFlags, &c.waitFlags, jobs, jobs)
}

// awaitStart follows a firing that waits for the one before it, if --wait asks for that.
func (c *triggerCmd) awaitStart(ctx context.Context, client *api.Client, firing status.Firing) (status.Firing, error) {
	for c.waits() && firing.State == status.Pending {
		select {
		case <-ctx.Done():
			return firing, ctx.Err()
		case <-time.After(refreshEvery):
		}
		schedule, err := client.Schedule(ctx, string(c.Name))
		if err != nil {
			return firing, err
		}
		i := slices.IndexFunc(schedule.Firings, func(f status.Firing) bool { return f.Triggered && f.Time.Equal(firing.Time) })
		if i < 0 {
			return firing, fmt.Errorf("the schedule %s no longer has a record of the firing", schedule.FullName())
		}
		firing = schedule.Firings[i]
	}
	return firing, nil
}

package cli

import (
	"context"
	"fmt"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/status"
)

type pauseCmd struct{ pauseFlags }

type resumeCmd struct{ pauseFlags }

type pauseFlags struct {
	scheduleArgument `embed:""`
	JSON             bool `help:"Print the schedule as JSON."`
	clientFlags      `embed:""`
}

func (*pauseCmd) Help() string {
	return `What runs goes on. The pause lasts through a restart and through a new submit, and trigger still works.

Example:

  scheduler pause nightly`
}

func (*resumeCmd) Help() string {
	return `The times of the pause are not made up for.

Example:

  scheduler resume nightly`
}

func (c *pauseCmd) Run(ctx context.Context) error  { return c.send(ctx, (*api.Client).Pause) }
func (c *resumeCmd) Run(ctx context.Context) error { return c.send(ctx, (*api.Client).Resume) }

func (f *pauseFlags) send(ctx context.Context, command func(*api.Client, context.Context, string) (status.Schedule, error)) error {
	client, err := f.client()
	if err != nil {
		return err
	}
	schedule, err := command(client, ctx, string(f.Name))
	switch {
	case err != nil:
		return err
	case f.JSON:
		return printJSON(schedule)
	}
	fmt.Printf("%s: %s\n", schedule.FullName(), nextText(&schedule))
	return nil
}

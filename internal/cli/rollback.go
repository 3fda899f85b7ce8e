package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/status"
)

type rollbackCmd struct {
	Job         jobRef        `arg:"" name:"JOB" predictor:"job" help:"The name or id of a service."`
	Version     versionNumber `arg:"" optional:"" name:"VERSION" help:"One that history lists (default: the newest good one before the current)."`
	waitFlags   `embed:""`
	clientFlags `embed:""`
}

// versionNumber is a version of a service, as an argument. It is zero only if none is given.
type versionNumber int

// UnmarshalText takes "3" and "v3".
func (v *versionNumber) UnmarshalText(text []byte) error {
	number, err := strconv.ParseInt(strings.TrimPrefix(strings.ToLower(string(text)), "v"), 10, 32)
	if err != nil || number < 1 {
		return fmt.Errorf("%q is not a version: those are numbers from 1, which scheduler history lists", text)
	}
	*v = versionNumber(number)
	return nil
}

func (*rollbackCmd) Help() string {
	return `It rolls out an earlier version, with the input files and env that it had. The number of instances stays as it is.

Examples:

  scheduler rollback --wait llama
  scheduler rollback llama 3`
}

func (c *rollbackCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	before, err := client.Job(ctx, string(c.Job))
	if err != nil {
		return err
	}
	j, err := client.Rollback(ctx, api.Ref(&before), int(c.Version))
	if err != nil {
		return err
	}
	switch from, to := before.Service, j.Service; {
	case from.Version != to.Version:
		fmt.Fprintf(c.notices(), "%s: going from version %d to version %d\n", j.FullName(), from.Version, to.Version)
	case from.Rollout == status.RolloutStopped:
		fmt.Fprintf(c.notices(), "%s: trying version %d again\n", j.FullName(), to.Version)
	default:
		fmt.Fprintf(c.notices(), "%s: version %d is the current one already\n", j.FullName(), to.Version)
	}
	jobs := []status.Job{j}
	return finish(ctx, &c.clientFlags, &c.waitFlags, jobs, &jobs[0])
}

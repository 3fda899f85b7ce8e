package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
)

// serverTeardownTime allows for the time that a server gives its tasks to end.
const serverTeardownTime = 2 * time.Minute

type teardownCmd struct {
	clientFlags `embed:""`

	State       string       `placeholder:"DIR" group:"With no scheduler running" help:"The state directory of a server or a run that has stopped."`
	Timeout     job.Duration `default:"10s" placeholder:"TIME" group:"With no scheduler running" help:"How long to try to reach the master (default: ${default})."`
	accessFlags `embed:"" group:"With no scheduler running"`
}

func (*teardownCmd) Help() string {
	return `A server cancels its unfinished jobs, removes the framework and exits. With --state, the framework is removed, which kills its tasks, and unfinished jobs go on at the next start. The master and the principal are then the stored ones, unless given.

Examples:

  scheduler teardown --server http://127.0.0.1:64009
  scheduler teardown --state /var/lib/scheduler --secret-file secret.txt`
}

func (c *teardownCmd) Run(ctx context.Context) error {
	if c.State != "" {
		return c.fromState(ctx)
	}
	client, err := c.client()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, serverTeardownTime,
		&api.UnreachableError{URL: client.URL(), Cause: errors.New("it has not finished the teardown; see its log")})
	defer cancel()
	if err := client.Teardown(ctx); err != nil {
		return err
	}
	fmt.Printf("the framework is torn down, and the server at %s is stopping\n", client.URL())
	return nil
}

func (c *teardownCmd) fromState(ctx context.Context) (err error) {
	config, err := scheduler.StoredConfig(c.State)
	if err != nil {
		return err
	}
	if config.Master == "" {
		fmt.Println("there is nothing to tear down: this state's tasks ran on the embedded cluster, and ended with it")
		return nil
	}
	config.Master = cmp.Or(strings.TrimSpace(c.Master), config.Master)
	c.Principal = cmp.Or(c.Principal, config.MasterAccess.Principal)
	if err = c.readMasterAccess(&config); err != nil {
		return err
	}
	s, err := scheduler.Open(config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	ctx, cancel := context.WithTimeout(ctx, time.Duration(c.Timeout))
	defer cancel()
	if err := s.Teardown(ctx); err != nil {
		return err
	}
	fmt.Println("the framework is torn down")
	return nil
}

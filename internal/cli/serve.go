package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/scheduler"
)

const defaultListen = "127.0.0.1:64009"

type serveCmd struct {
	State     string       `env:"SCHEDULER_STATE" placeholder:"DIR" help:"Where jobs, outputs and the token are kept (default: ~/.local/state/mesos-scheduler/serve)."`
	Retention job.Duration `env:"SCHEDULER_RETENTION" default:"7d" placeholder:"TIME" help:"How long ended jobs and their outputs are kept; 0 is until deleted (default: ${default})."`

	httpFlags    `embed:"" group:"Dashboard and API"`
	clusterFlags `embed:"" group:"Cluster"`
	gatewayFlags `embed:"" group:"Inference gateway"`
}

func (*serveCmd) Help() string {
	return `It prints a link that opens the dashboard. Your other commands on this machine find it with no flag. On SIGTERM or Ctrl-C it stops and leaves tasks running on Mesos, and the next start adopts them.

Examples:

  scheduler serve
  scheduler serve --master zk://zk1:2181/mesos --listen :64009 --state /var/lib/scheduler`
}

func (c *serveCmd) Run(ctx context.Context) (err error) {
	keepHeapSmall()
	config, err := c.serverConfig()
	if err != nil {
		return err
	}
	door, err := c.open(defaultListen, filepath.Join(config.StateDir, "token"))
	if err != nil {
		return err
	}
	defer door.close()
	registry := newRegistry()
	config.Metrics, config.WebURL = metrics.NewScheduler(registry), door.url()
	s, err := scheduler.Open(config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	stopGateway, err := c.start(s, registry, config.Logger)
	if err != nil {
		return err
	}
	defer stopGateway()

	if removeNote, err := leaveNote(ctx, door); err != nil {
		config.Logger.Warn("commands on this machine will need --server and --token-file", "cause", err)
	} else {
		defer removeNote()
	}
	door.serve(s, registry, config.Logger)
	config.Metrics.WorkerStarted("api-server")
	greet(door, &config)
	return stayUp(ctx, s, &config)
}

func (c *serveCmd) serverConfig() (scheduler.Config, error) {
	config, err := c.config()
	if err != nil {
		return config, err
	}
	config.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: c.logLevel()}))
	config.Retention, config.StateDir = time.Duration(c.Retention), c.State
	if c.State == "" {
		home, err := stateHome()
		config.StateDir = filepath.Join(home, "serve")
		return config, err
	}
	return config, nil
}

func greet(door *frontDoor, config *scheduler.Config) {
	if door.tls == nil && !door.isLoopback() {
		config.Logger.Warn("the token crosses the network in the clear; --tls-cert and --tls-key prevent that")
	}
	if config.Master == "" {
		fmt.Fprintln(os.Stderr, "tasks run on this machine; --master names a Mesos cluster")
	}
	fmt.Fprintln(os.Stderr, "state:", config.StateDir)
	fmt.Fprintln(os.Stderr, "dashboard:", door.link())
}

// stayUp returns nil after a signal or a teardown, and otherwise why the scheduler had to stop.
func stayUp(ctx context.Context, s *scheduler.Scheduler, config *scheduler.Config) error {
	switch err := s.Connect(ctx); {
	case err == nil && config.Master != "":
		config.Logger.Info("subscribed to the master")
	case errors.Is(err, scheduler.ErrUnreachable):
		config.Logger.Warn("taking jobs, which wait until the master answers", "cause", err)
	case err != nil && ctx.Err() == nil && s.Err() == nil:
		return err
	}
	select {
	case <-ctx.Done():
		if config.Master == "" {
			config.Logger.Info("stopping; unfinished tasks run again at the next start")
		} else {
			config.Logger.Info("stopping; tasks keep running, and the next start adopts them")
		}
		return nil
	case <-s.Done():
	}
	if errors.Is(s.Err(), scheduler.ErrClosed) {
		config.Logger.Info("stopping; the framework has been torn down")
		return nil
	}
	return s.Err()
}

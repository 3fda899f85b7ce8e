package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"example.com/mesos-scheduler/internal/follow"
	"example.com/mesos-scheduler/internal/secrets"
	"example.com/mesos-scheduler/internal/server"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
)

const (
	defaultListen = "127.0.0.1:64009"
	networkPoll   = 2 * time.Second
)

type serveCmd struct {
	State     string       `env:"SCHEDULER_STATE" placeholder:"DIR" help:"Where jobs, outputs and the token are kept (default: ~/.local/state/mesos-scheduler/serve)."`
	Blobs     string       `env:"SCHEDULER_BLOBS" placeholder:"DIR|s3://BUCKET/PREFIX" help:"Keep inputs, outputs and logs there, and not in the state."`
	Retention job.Duration `env:"SCHEDULER_RETENTION" default:"7d" placeholder:"TIME" help:"How long ended jobs and their outputs are kept; 0 is until deleted (default: ${default})."`

	WebhookFile string `env:"SCHEDULER_WEBHOOK_FILE" placeholder:"FILE" help:"Post failed jobs, stopped rollouts and crash loops to the URL in this file."`

	WaitForNetwork bool `env:"SCHEDULER_WAIT_FOR_NETWORK" help:"If the master's name does not resolve or has no route at the start, keep trying in place of exiting with 3."`

	AllowUser   []string `env:"SCHEDULER_ALLOW_USER" placeholder:"USER" help:"Unix users that a job may name, besides that of --user."`
	AllowVolume []string `env:"SCHEDULER_ALLOW_VOLUME" placeholder:"PATH[:ro]" help:"Paths on agents that users who are no admins may mount, with :ro only read-only."`
	AllowDocker []string `env:"SCHEDULER_ALLOW_DOCKER" placeholder:"NAME[=VALUE]" help:"Docker parameters that a job may set, such as shm-size or cap-add=NET_ADMIN, and the word privileged."`

	SecretsKeyFile    string `env:"SCHEDULER_SECRETS_KEY_FILE" placeholder:"FILE" help:"The key that secrets are encrypted with, created with the first (default: secrets.key in the state)."`
	ForgetLostSecrets bool   `help:"Delete all secrets if their key is missing or wrong, in place of refusing to start."`

	cacheSizeFlag `embed:""`
	httpFlags     `embed:"" group:"Dashboard and API"`
	clusterFlags  `embed:"" group:"Cluster"`
	gatewayFlags  `embed:"" group:"Inference gateway"`
	peerFlags     `embed:"" group:"Peers"`
}

func (*serveCmd) Help() string {
	return `It prints a link that opens the dashboard. Your other commands on this machine find it with no flag. On SIGTERM or Ctrl-C it stops and leaves tasks running on Mesos, and the next start adopts them.

Examples:

  scheduler serve
  scheduler serve --master zk://zk1:2181/mesos --listen :64009 --state /var/lib/scheduler`
}

func (c *serveCmd) Run(ctx context.Context) (err error) {
	paceCollector()
	config := server.Config{Listen: defaultListen}
	if config.Scheduler, err = c.schedulerConfig(); err != nil {
		return err
	}
	if c.Gateway != "" {
		if config.Gateway, err = c.gatewayConfig(); err != nil {
			return err
		}
	}
	s, err := c.start(ctx, config)
	if errors.Is(err, context.Canceled) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if s.Peer != nil {
		return servePeer(ctx, s, &config.Scheduler)
	}
	defer announce(ctx, s, &config.Scheduler)()
	return stayUp(ctx, s.Scheduler, &config.Scheduler)
}

// announce tells the user, and the user's other commands, where the server is. Call withdraw before closing it.
func announce(ctx context.Context, s *startedServer, config *scheduler.Config) (withdraw func()) {
	withdraw, err := leaveNote(ctx, s)
	if err != nil {
		config.Logger.Warn("commands on this machine will need --server and --token-file", "cause", err)
		withdraw = func() {}
	}
	printAddresses(s, config)
	return withdraw
}

// start fails with ErrUnreachable if there is no route to the master, since that
// route decides on which address the agents fetch their inputs.
func (c *serveCmd) start(ctx context.Context, config server.Config) (s *startedServer, err error) {
	for {
		if c.hasPeers() {
			s, err = c.startPeer(config)
		} else {
			s, err = c.startServer(config, filepath.Join(config.Scheduler.StateDir, "token"))
		}
		if !c.WaitForNetwork || !errors.Is(err, scheduler.ErrUnreachable) {
			return s, err
		}
		config.Scheduler.Logger.Warn("waiting for the network", "cause", err)
		if follow.Sleep(ctx, networkPoll) != nil {
			return nil, ctx.Err()
		}
	}
}

func (c *serveCmd) schedulerConfig() (scheduler.Config, error) {
	config, err := c.config()
	if err != nil {
		return config, err
	}
	config.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: c.logLevel()}))
	if config.Cache.MaxBytes, err = c.cacheBytes(); err != nil {
		return config, err
	}
	config.LogEvents = true
	if c.WebhookFile != "" {
		if config.WebhookURL, err = readWebhookURL(c.WebhookFile); err != nil {
			return config, err
		}
	}
	config.Allowed = &scheduler.Allowed{Users: c.AllowUser, Docker: c.AllowDocker, Volumes: c.AllowVolume}
	config.Retention, config.StateDir, config.Blobs = time.Duration(c.Retention), c.State, c.Blobs
	if c.State == "" {
		home, err := stateHome()
		if err != nil {
			return config, err
		}
		config.StateDir = filepath.Join(home, "serve")
	}
	config.Secrets.KeyFile = cmp.Or(c.SecretsKeyFile, filepath.Join(config.StateDir, secrets.KeyInState))
	config.Secrets.ForgetLost = c.ForgetLostSecrets
	return config, nil
}

func printAddresses(s *startedServer, config *scheduler.Config) {
	if url := s.GatewayURL(); url != "" {
		fmt.Fprintln(os.Stderr, "gateway on", url)
	}
	if s.tls == nil && !s.Addr().IP.IsLoopback() {
		config.Logger.Warn("the token crosses the network in the clear; --tls-cert and --tls-key prevent that")
	}
	if config.Master == "" {
		fmt.Fprintln(os.Stderr, "tasks run on this machine; --master names a Mesos cluster")
	}
	fmt.Fprintln(os.Stderr, "state:", config.StateDir)
	fmt.Fprintln(os.Stderr, "dashboard:", s.dashboardLink())
}

// stayUp returns nil after a signal or a teardown, and otherwise why the scheduler had to stop.
func stayUp(ctx context.Context, s *scheduler.Scheduler, config *scheduler.Config) error {
	switch err := s.Connect(ctx); {
	case err == nil && config.Master != "":
		config.Logger.Info("subscribed to the master")
	case errors.Is(err, scheduler.ErrHeld):
		config.Logger.Warn(err.Error())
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

package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/workers/worker"
)

// ClusterCmd is `scheduler cluster`. It is exported so that the scripts that
// test the binary can describe their clusters with its flags.
type ClusterCmd struct {
	Listen      string `default:"127.0.0.1:5050" placeholder:"ADDR" help:"The master's address (default: ${default}). Any but loopback needs --principal and --secret-file."`
	AddressFile string `placeholder:"FILE" help:"Write the master's HOST:PORT to this file once it is ready."`
	Standbys    int    `placeholder:"N" help:"Further masters, on free ports, that redirect to the leader."`
	Principal   string `placeholder:"NAME" help:"Ask for HTTP Basic credentials with this user name."`
	SecretFile  string `placeholder:"FILE" help:"A file that holds the password."`
	WorkDir     string `placeholder:"DIR" help:"Where sandboxes go (default: a temporary folder, removed at the end)."`

	Agents     int      `group:"Agents" default:"1" placeholder:"N" help:"Number of agents (default: ${default})."`
	CPUs       *float64 `group:"Agents" name:"cpus" placeholder:"X" help:"CPUs of each agent (default: this machine's)."`
	Mem        string   `group:"Agents" placeholder:"SIZE" help:"Memory of each agent (default: this machine's)."`
	Disk       string   `group:"Agents" placeholder:"SIZE" help:"Disk of each agent (default: this machine's free space)."`
	GPUs       int      `group:"Agents" name:"gpus" placeholder:"N" help:"GPUs that each agent claims to have."`
	Resources  []string `group:"Agents" sep:"none" placeholder:"TEXT" help:"Resources as Mesos writes them, such as 'cpus(web):2;ports:[9000-9009]'. Repeat it to make agents differ."`
	Attributes []string `group:"Agents" sep:"none" placeholder:"TEXT" help:"Attributes such as 'rack:a;level:2'. Repeat it to make agents differ."`

	EnforceMemory bool `group:"Agents" help:"End a task that uses more than its memory, as Mesos does with cgroups."`

	Simulate  bool          `group:"Simulation" help:"Start no processes: tasks only take time."`
	TaskTime  time.Duration `group:"Simulation" placeholder:"TIME" help:"How long a simulated task takes, unless its SIMULATED_TASK_TIME says otherwise."`
	CallDelay time.Duration `group:"Simulation" placeholder:"TIME" help:"Delay every call, as a network would."`

	AllocationInterval  time.Duration `group:"Timing" default:"1s" help:"Time between rounds of offers."`
	AllocateAtOnce      bool          `group:"Timing" help:"Offer resources as soon as a task frees them, as the embedded cluster does."`
	HeartbeatInterval   time.Duration `group:"Timing" default:"15s" help:"Time between heartbeats."`
	UpdateRetryInterval time.Duration `group:"Timing" default:"10s" help:"Time until an unacknowledged update is first sent again."`
	OfferTimeout        time.Duration `group:"Timing" placeholder:"TIME" help:"Rescind offers that are held this long (default: never)."`
	RegistrationTimeout time.Duration `group:"Timing" default:"1m" help:"Time for a task's files to be fetched and its executor to subscribe; 0 for no limit."`
	SandboxLifetime     time.Duration `group:"Timing" default:"24h" help:"Time for which an ended task's sandbox is kept."`
}

// Help follows the summary in --help.
func (c *ClusterCmd) Help() string {
	return `The local cluster speaks the HTTP APIs of Apache Mesos and runs tasks on this machine, as you. It is not Mesos: it cannot run images, and enforces no limits but with --enforce-memory.

Examples:

  scheduler cluster --agents 3 --cpus 2 --mem 1GiB
  scheduler run --master 127.0.0.1:5050 -- echo hello

  scheduler cluster --simulate --agents 1000 --cpus 32 --task-time 5s`
}

// Run keeps the cluster up until ctx ends.
func (c *ClusterCmd) Run(ctx context.Context) error {
	cfg, err := c.Config()
	if err != nil {
		return usageError{err}
	}
	cluster, err := localcluster.Start(cfg)
	if err != nil {
		return err
	}
	if err := c.announce(cluster); err != nil {
		return errors.Join(err, cluster.Close())
	}
	<-ctx.Done()
	return cluster.Close()
}

// Config returns the cluster that the flags describe.
func (c *ClusterCmd) Config() (cfg localcluster.Config, err error) {
	cfg = localcluster.Config{
		Listen: c.Listen, Standbys: c.Standbys, Principal: c.Principal, WorkDir: c.WorkDir,
		Agents: c.Agents, GPUs: c.GPUs, Resources: c.Resources, Attributes: c.Attributes, EnforceMemory: c.EnforceMemory,
		Simulate: c.Simulate, SimulateWorker: worker.Simulate, TaskTime: c.TaskTime, CallDelay: c.CallDelay,
		AllocationInterval: c.AllocationInterval, AllocateAtOnce: c.AllocateAtOnce, HeartbeatInterval: c.HeartbeatInterval,
		UpdateRetryInterval: c.UpdateRetryInterval, OfferTimeout: c.OfferTimeout, RegistrationTimeout: c.RegistrationTimeout,
		SandboxLifetime: c.SandboxLifetime, Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
	// Refuse a typed zero, which localcluster.Config would replace with its default.
	switch {
	case c.Agents == 0:
		return cfg, errors.New("--agents must be at least 1")
	case c.CPUs != nil && *c.CPUs == 0:
		return cfg, errors.New("--cpus must be above 0")
	case min(c.AllocationInterval, c.HeartbeatInterval, c.UpdateRetryInterval, c.SandboxLifetime) == 0:
		return cfg, errors.New("--allocation-interval, --heartbeat-interval, --update-retry-interval and --sandbox-lifetime must be above 0")
	case c.TaskTime != 0 && !c.Simulate:
		return cfg, errors.New("--task-time needs --simulate")
	case c.EnforceMemory && c.Simulate:
		return cfg, errors.New("--enforce-memory needs real processes: with --simulate, use the fault exceed_memory")
	case (c.Principal == "") != (c.SecretFile == ""):
		return cfg, errors.New("give both --principal and --secret-file, or neither")
	case c.CPUs != nil:
		cfg.CPUs = *c.CPUs
	}
	if cfg.MemMiB, err = sizeFlag("--mem", c.Mem); err != nil {
		return cfg, err
	}
	if cfg.DiskMiB, err = sizeFlag("--disk", c.Disk); err != nil {
		return cfg, err
	}
	if c.SecretFile != "" {
		if cfg.Secret, err = readSecret("--secret-file", c.SecretFile); err != nil {
			return cfg, err
		}
	}
	return cfg, cfg.Validate()
}

func (c *ClusterCmd) announce(cluster *localcluster.Cluster) error {
	if c.AddressFile != "" {
		if err := os.WriteFile(c.AddressFile, []byte(cluster.Addr()+"\n"), 0o644); err != nil {
			return usageError{fmt.Errorf("--address-file: %w", err)}
		}
	}
	fmt.Println("listening on", cluster.Addr())
	for _, standby := range cluster.Addrs()[1:] {
		fmt.Println("standby on", standby)
	}
	return nil
}

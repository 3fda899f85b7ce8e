package scheduler

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os/user"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/master"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
)

// openCluster prepares the clients of the master and its agents, and starts both if they are embedded.
func (s *Scheduler) openCluster() (err error) {
	address := s.config.Master
	if s.config.embedded() {
		// The secret keeps other users of this machine from running commands as us.
		access := Access{Principal: "embedded", Secret: rand.Text()}
		config := localcluster.Config{Principal: access.Principal, Secret: access.Secret, AllocateAtOnce: true}
		if s.config.Logger.Enabled(s.ctx, slog.LevelDebug) {
			config.Logger = s.config.Logger
		}
		cluster, err := localcluster.Start(config)
		if err != nil {
			return fmt.Errorf("cannot start the embedded cluster: %w", err)
		}
		s.closers = append(s.closers, cluster.Close)
		address, s.config.MasterAccess, s.config.AgentAccess = cluster.Addr(), access, access
		s.config.MasterToken, s.config.AgentToken, s.config.AgentURL = nil, nil, ""
	}
	access := s.config.MasterAccess
	s.master, err = master.New(master.Config{Address: address, Principal: access.Principal, Secret: access.Secret, TLS: access.TLS,
		Token: s.config.MasterToken, Observe: s.config.Metrics.Call, Logger: s.config.Logger})
	if err != nil {
		return invalidf("%v", err)
	}
	agents, err := s.sandboxConfig()
	if err != nil {
		s.master.Close()
		return invalidf("%v", err)
	}
	s.sandboxes = sandbox.New(agents)
	s.closers = append(s.closers, func() error {
		s.master.Close()
		s.sandboxes.Close()
		return nil
	})
	return nil
}

func (s *Scheduler) sandboxConfig() (config sandbox.Config, err error) {
	c := &s.config
	config = sandbox.Config{Principal: c.AgentAccess.Principal, Secret: c.AgentAccess.Secret, Token: c.AgentToken, TLS: c.AgentAccess.TLS}
	if config.Secret != "" && config.Token != nil {
		return config, errors.New("a request has room for only one of --agent-secret-file and --agent-token-file")
	}
	if c.AgentURL == "" {
		return config, nil
	}
	if config.Proxy, err = sandbox.ParseProxy(c.AgentURL); err != nil {
		return config, err
	}
	if s.master.SharesOrigin(config.Proxy) {
		config.TLS = cmp.Or(config.TLS, c.MasterAccess.TLS)
		if config.Secret == "" && config.Token == nil {
			config.Token = c.MasterToken
		}
	}
	return config, nil
}

func (s *Scheduler) masterName() string {
	if s.config.embedded() {
		return ""
	}
	return s.master.String()
}

// Check returns an error if a scheduler with this configuration could never run
// a task of the job, with the key of the job file that is at fault.
func (c *Config) Check(spec *job.Spec) (key string, err error) {
	if key, err := c.checkAllowed(spec); err != nil {
		return key, err
	}
	if key, err := c.checkSecrets(spec); err != nil {
		return key, err
	}
	if !c.embedded() {
		if spec.Resources.GPUs > 0 && !c.GPUs {
			return "resources.gpus", invalidf("job %s needs GPUs, which Mesos offers only to a scheduler started with --gpu-resources", spec.Name)
		}
		return c.checkContainer(spec)
	}
	if current, err := user.Current(); err == nil && spec.User != "" && spec.User != current.Username {
		return "user", invalidf("job %s runs as user %s, but the embedded cluster runs every task as %s; use --master with Apache Mesos", spec.Name, spec.User, current.Username)
	}
	if spec.Image != "" {
		return "image", invalidf("job %s has an image, which the embedded cluster cannot run; use --master with Apache Mesos", spec.Name)
	}
	cpus, mem, disk, err := localcluster.Machine()
	if err != nil {
		return "", err
	}
	machine := offers.ResourcesOf(job.Resources{CPUs: cpus, MemMiB: mem, DiskMiB: disk})
	if spec.Executor != nil {
		machine = machine.Minus(core.ExecutorResources())
	}
	need, err := offers.NeedOf(spec)
	if err != nil {
		return "constraints", invalidf("job %s: %v", spec.Name, err)
	}
	host := &offers.Host{Hostname: "127.0.0.1"}
	shortfall := need.Shortfall(time.Time{})
	shortfall.Add(host, machine, need.Ports)
	if key = "resources"; !need.Allows(host, time.Time{}) {
		key = "constraints"
	}
	if why := shortfall.String(); why != "" {
		return key, invalidf("job %s can never fit the embedded cluster, which is this machine: %s", spec.Name, why)
	}
	if most := spec.Resources.MaxMemMiB; offers.ResourcesOf(job.Resources{MemMiB: most}).Mem > machine.Mem {
		return "resources.max_mem", invalidf("a task of job %s may grow to %v MiB, but the embedded cluster, which is this machine, has %v MiB; lower max_mem", spec.Name, most, mem)
	}
	return "", nil
}

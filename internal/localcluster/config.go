package localcluster

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/localcluster/resource"
)

const (
	maxRealAgents      = 256
	maxSimulatedAgents = 1_000_000
	maxStandbys        = 16
)

// Config describes a cluster. The zero value is one agent that has this
// machine's resources, behind a master on a free loopback port.
type Config struct {
	Listen   string // the master's address; default 127.0.0.1:0
	Standbys int    // further masters, on free ports, that redirect to the leader
	Agents   int    // default 1

	// What each agent has. Zero CPUs, memory or disk means this machine's.
	CPUs, MemMiB, DiskMiB float64
	GPUs                  int

	// Entry i, cycled, describes agent i in the syntax of Mesos's --resources
	// and --attributes. A resource that is named here overrides the field above.
	Resources, Attributes []string

	WorkDir         string        // default: a temporary folder that Close removes
	SandboxLifetime time.Duration // from a sandbox's last use to its deletion; default 24 h

	Principal, Secret string // HTTP Basic credentials for the master and the agents' /files

	AllocateAtOnce      bool          // offer resources as soon as a task frees them
	AllocationInterval  time.Duration // default 1 s
	HeartbeatInterval   time.Duration // default 15 s
	UpdateRetryInterval time.Duration // before the first resend of an update; default 10 s
	OfferTimeout        time.Duration // after which an offer is rescinded; default never
	RegistrationTimeout time.Duration // for fetching, and for an executor to subscribe; default none

	EnforceMemory bool // end any command that uses more than its memory, not only one whose label asks for it

	// Images, if set, are those that tasks may name. See Image.
	Images map[string]Image

	Simulate       bool            // agents start no process
	SimulateWorker WorkerSimulator // without it, a simulated worker never dials its scheduler
	TaskTime       time.Duration   // that a simulated task takes
	CallDelay      time.Duration   // added to every call

	Logger *slog.Logger // default: discard
}

// Validate reports the first setting that Start would refuse.
func (cfg Config) Validate() error {
	limit := maxRealAgents
	if cfg.Simulate {
		limit = maxSimulatedAgents
	}
	switch {
	case cfg.Agents < 0 || cfg.Agents > limit:
		return fmt.Errorf("cannot have %d agents: there can be 1 to %d, or to %d if simulated", cfg.Agents, maxRealAgents, maxSimulatedAgents)
	case cfg.Standbys < 0 || cfg.Standbys > maxStandbys:
		return fmt.Errorf("cannot have %d standby masters: there can be 0 to %d", cfg.Standbys, maxStandbys)
	case min(cfg.SandboxLifetime, cfg.AllocationInterval, cfg.HeartbeatInterval, cfg.UpdateRetryInterval,
		cfg.OfferTimeout, cfg.RegistrationTimeout, cfg.TaskTime, cfg.CallDelay) < 0:
		return errors.New("an interval, timeout or other duration cannot be negative")
	case (cfg.Principal == "") != (cfg.Secret == ""):
		return errors.New("give both a principal and a secret, or neither")
	case strings.Contains(cfg.Principal+cfg.Secret, ":"):
		return errors.New("a principal or secret that holds a colon never matches on Mesos: choose another")
	}
	for name, amount := range map[string]float64{"cpus": cfg.CPUs, "mem": cfg.MemMiB, "disk": cfg.DiskMiB, "gpus": float64(cfg.GPUs)} {
		if amount != 0 && !(amount >= 0.001 && amount <= resource.MaxScalar) {
			return fmt.Errorf("%s is %v: give a number from 0.001 to %v", name, amount, resource.MaxScalar)
		}
	}
	if _, err := parseEach(cfg.Resources, resource.Parse); err != nil {
		return fmt.Errorf("resources: %w", err)
	}
	if _, err := parseEach(cfg.Attributes, resource.ParseAttributes); err != nil {
		return fmt.Errorf("attributes: %w", err)
	}
	return cfg.validateListen()
}

func (cfg Config) validateListen() error {
	if cfg.Listen == "" {
		return nil
	}
	address, err := net.ResolveTCPAddr("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("cannot listen on %q (write HOST:PORT): %w", cfg.Listen, err)
	}
	if !address.IP.IsLoopback() && cfg.Secret == "" {
		return fmt.Errorf("anyone who can reach %s could run commands on this machine: listen on 127.0.0.1, or set a principal and a secret", cfg.Listen)
	}
	return nil
}

func (cfg Config) withDefaults() (Config, error) {
	cfg.Listen = cmp.Or(cfg.Listen, "127.0.0.1:0")
	cfg.Agents = cmp.Or(cfg.Agents, 1)
	cfg.SandboxLifetime = cmp.Or(cfg.SandboxLifetime, 24*time.Hour)
	cfg.AllocationInterval = cmp.Or(cfg.AllocationInterval, time.Second)
	cfg.HeartbeatInterval = cmp.Or(cfg.HeartbeatInterval, 15*time.Second)
	cfg.UpdateRetryInterval = cmp.Or(cfg.UpdateRetryInterval, 10*time.Second)
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	cpus, mem, disk, err := Machine()
	cfg.CPUs, cfg.MemMiB, cfg.DiskMiB = cmp.Or(cfg.CPUs, cpus), cmp.Or(cfg.MemMiB, mem), cmp.Or(cfg.DiskMiB, disk)
	return cfg, err
}

// parseEach parses every text. Having none is the same as having an empty one.
func parseEach[T any](texts []string, parse func(string) (T, error)) ([]T, error) {
	values := make([]T, max(len(texts), 1))
	for i, text := range texts {
		var err error
		if values[i], err = parse(text); err != nil {
			return nil, err
		}
	}
	return values, nil
}

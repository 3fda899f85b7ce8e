package core

import (
	"cmp"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/cron"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
)

// Config holds what users may set. A zero duration takes its default.
type Config struct {
	// UnreachableGrace is how long a task may be unreachable before it counts
	// as lost, and how long the saving of its outputs may keep failing.
	UnreachableGrace time.Duration
	// StagingTimeout is how long a launch may stay in staging before it is replaced.
	StagingTimeout time.Duration
	// RetryDelay is the wait before a task's first retry. It doubles with each further one.
	RetryDelay time.Duration
	// LastAlive is when a scheduler was last at work on the stored state, or zero if that is not known.
	LastAlive time.Time
	// Workers is the mode of the jobs that name none. If it is empty, no job gets workers.
	Workers job.Workers
	// OneUnixUser is set for a cluster that cannot switch users, so that those of owners do not count.
	OneUnixUser bool
	// DiscoveryURL is what tasks are given as SCHEDULER_DISCOVERY_URL. EarlierDiscoveryURL
	// is taken for that of the instances that were stored without theirs.
	DiscoveryURL, EarlierDiscoveryURL string
	// AgentsPerRound and MaxLaunching limit how fast offers are used. Only tests, whose clusters are small, change them.
	AgentsPerRound, MaxLaunching int
	// ExecutorID names the custom executor of a job that runs with the given resources.
	ExecutorID func(*record.Version, []mesos.Resource) string
	// LoadZone finds the time zone of a schedule. The default may read the machine's zone files, once for each zone.
	LoadZone func(name string) (*time.Location, error)
}

func (c Config) withDefaults() Config {
	c.UnreachableGrace = cmp.Or(c.UnreachableGrace, DefaultUnreachableGrace)
	c.StagingTimeout = cmp.Or(c.StagingTimeout, 10*time.Minute)
	c.RetryDelay = cmp.Or(c.RetryDelay, time.Second)
	c.AgentsPerRound, c.MaxLaunching = cmp.Or(c.AgentsPerRound, agentsPerRound), cmp.Or(c.MaxLaunching, maxLaunching)
	if c.LoadZone == nil {
		c.LoadZone = cron.LoadZone
	}
	return c
}

// Limits that tests and documents rely on.
const (
	DefaultUnreachableGrace = 5 * time.Minute
	// MaxLosses is how many attempts the cluster may cost a task before it fails.
	MaxLosses = 10
	// MaxHold is the longest that an offer is ever kept.
	MaxHold = placement.MaxHold
)

// ExecutorResources is what a custom executor takes, once per agent.
func ExecutorResources() offers.Resources { return placement.ExecutorResources() }

package scheduler

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os/user"
	"time"

	"example.com/mesos-scheduler/internal/access"
	"example.com/mesos-scheduler/internal/peers/term"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

// Config sets up a Scheduler. Only StateDir is required.
type Config struct {
	// StateDir holds what survives a crash. One scheduler uses it at a time.
	StateDir string
	// Blobs, if set, is a folder or s3://BUCKET/PREFIX that has the inputs, outputs
	// and kept logs in place of StateDir. Open moves them when it changes.
	Blobs string
	// ResultsDir, if set, gets outputs, in <job name>/<index>/. What an earlier job
	// of the name wrote there is moved aside. StateDir has the outputs in any case,
	// and without a ResultsDir also the end of each failed attempt's logs.
	ResultsDir string
	// FlatResults leaves out the folders <index>/, except for a task with an output whose path another has taken.
	FlatResults bool
	// HashIndexDir, if set, remembers the hashes of large local inputs, so that Submit does not read an unchanged one again.
	HashIndexDir string
	// Retention is how long ended jobs are kept. Zero keeps them until deleted.
	Retention time.Duration
	// Cache is where the results of jobs with Cache are kept for later jobs.
	Cache CacheConfig
	// Secrets says where the values of jobs' secrets come from.
	Secrets SecretsConfig
	// ScheduledTime, if set, is the SCHEDULED_TIME of the jobs that are submitted, as if they were a firing.
	ScheduledTime time.Time

	// Master is host:port, a URL, a comma-separated list of those, or a zk://
	// URL. If it is empty, tasks run on a cluster embedded in this process.
	Master string
	// MasterAccess and AgentAccess are the credentials for each.
	MasterAccess, AgentAccess Access
	// MasterToken and AgentToken, if set, give a bearer token, which takes the place
	// of a Secret. They are called for each request, from many goroutines.
	MasterToken, AgentToken func() string
	// AgentURL, if set, is where a proxy serves each agent, as in
	// "https://dcos.example/agent/{id}"; the path may also hold {host} and {port}.
	// If the master is behind the same proxy, its token and TLS settings are the defaults.
	AgentURL string

	// FrameworkName defaults to "mesos-scheduler", Role to "*", and User, the
	// Unix user of tasks, to the user of this process.
	FrameworkName, Role, User string
	// WebURL is the link to this scheduler in Mesos's own pages.
	WebURL string
	// FailoverTimeout is how long Mesos keeps tasks running without the scheduler. The default is a week.
	FailoverTimeout time.Duration
	// GPUs asks for the agents that have GPUs, which Mesos otherwise withholds.
	GPUs bool
	// Docker runs images with the Docker containerizer instead of Mesos's own, unless a job says which.
	Docker bool
	// Allowed, if set, refuses the jobs that ask for another user, Docker parameters or privileges, unless it lists those.
	Allowed *Allowed

	// Workers is the mode of the jobs that name none. If it is empty, no job gets
	// workers. Otherwise WorkerBinary must be the path of a build of cmd/scheduler for the agents.
	Workers      job.Workers
	WorkerBinary string

	// ArtifactListen is the address for agents to fetch from. The default is a
	// port, kept across restarts, on the address that routes to the master.
	ArtifactListen string
	// Advertise, a host, host:port or URL, is how agents reach that address if it is not directly.
	Advertise string

	// UnreachableGrace is how long a task may be unreachable before it counts as lost. The default is 5 minutes.
	UnreachableGrace time.Duration
	// StagingTimeout is how long a launch may stay in staging before it is replaced. The default is 10 minutes.
	StagingTimeout time.Duration
	// RetryDelay is the wait before a first retry, which doubles with each further one. The default is a second.
	RetryDelay time.Duration

	// Logger and Metrics may be nil.
	Logger  *slog.Logger
	Metrics *metrics.Scheduler
	// LogEvents writes each event to the Logger, once it is stored.
	LogEvents bool
	// WebhookURL, if set, is sent each event that needs a person, at least once, from the first Open that has it.
	WebhookURL string
	// OnAttemptEnd, if set, hears of each attempt's end once it is stored. It is
	// called on the event loop, so it must neither block nor call the Scheduler.
	// A task whose results came from the cache is reported as a success of attempt 0.
	OnAttemptEnd func(status.AttemptEnd)

	// Term is for this module's own server. It is set while a peer leads.
	Term *term.Term

	// userIsDefault is set once User has been filled in.
	userIsDefault bool
}

// CacheConfig sets up the cache of results. All fields are optional.
type CacheConfig struct {
	// Dir may be shared by several schedulers. The default is a folder in StateDir.
	Dir string
	// MaxBytes is the size beyond which the least recently used results go. The default is 10 GiB.
	MaxBytes int64
	// Refresh runs every task, and replaces what the cache has for it.
	Refresh bool
}

// Access is what it takes to talk to a master or an agent.
type Access struct {
	// Principal and Secret are sent by Basic authentication if Secret is set.
	Principal, Secret string
	// TLS, if set, makes the connection https.
	TLS *tls.Config
}

// LegacyCipherSuites returns the CipherSuites that an Access's TLS needs for a Mesos
// with default settings. It adds two without forward secrecy, which Go has turned off.
func LegacyCipherSuites() []uint16 { return access.LegacyCipherSuites() }

func (c *Config) applyDefaults() error {
	if c.StateDir == "" {
		return invalidf("the scheduler needs a state directory")
	}
	if c.Workers != "" {
		var err error
		if c.Workers, err = job.ParseWorkers(string(c.Workers)); err != nil {
			return invalidf("the mode of workers: %v", err)
		}
		if c.WorkerBinary == "" {
			return invalidf("workers need a WorkerBinary, which is a build of cmd/scheduler")
		}
	}
	if c.User == "" {
		current, err := user.Current()
		if err != nil {
			return fmt.Errorf("cannot tell which user to run tasks as; name one: %w", err)
		}
		c.User, c.userIsDefault = current.Username, true
	}
	c.FrameworkName = cmp.Or(c.FrameworkName, "mesos-scheduler")
	c.Role = cmp.Or(c.Role, "*")
	c.FailoverTimeout = cmp.Or(c.FailoverTimeout, 7*24*time.Hour)
	if c.Logger == nil {
		c.Logger = slog.New(slog.DiscardHandler)
	}
	if c.Metrics == nil {
		c.Metrics = metrics.NewScheduler(nil)
	}
	return nil
}

func (c *Config) layout() results.Layout {
	if c.FlatResults {
		return results.Flat
	}
	return results.ByTask
}

func (c *Config) embedded() bool     { return c.Master == "" }
func (c *Config) keepsOutputs() bool { return c.ResultsDir == "" }

// StoredConfig returns the settings that a state directory was last used with,
// which are enough to open it and tear its framework down. Secrets and TLS
// settings are never stored.
func StoredConfig(stateDir string) (Config, error) {
	if !store.Exists(stateDir) {
		return Config{}, invalidf("%s is not a state directory", stateDir)
	}
	s, err := store.Open(stateDir)
	if err != nil {
		return Config{}, invalidf("%v", err)
	}
	defer s.Close()
	identity, err := s.Identity()
	if err != nil {
		return Config{}, invalidf("%v", err)
	}
	home, err := s.BlobHome()
	if err != nil {
		return Config{}, invalidf("%v", err)
	}
	return Config{
		StateDir: stateDir, Blobs: home.Location, ResultsDir: identity.ResultsDir, Master: identity.Master, MasterAccess: Access{Principal: identity.Principal},
		FrameworkName: identity.FrameworkName, Role: identity.Role, User: identity.User, GPUs: identity.GPUs,
	}, nil
}

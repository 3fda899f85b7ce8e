package cli

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
)

// clusterFlags are those of every command that runs tasks.
type clusterFlags struct {
	accessFlags `embed:""`

	Role            string       `env:"SCHEDULER_ROLE" placeholder:"ROLE" help:"The Mesos role to take offers for (default: *)."`
	User            string       `env:"SCHEDULER_USER" placeholder:"USER" help:"The Unix user of tasks (default: you)."`
	FrameworkName   string       `env:"SCHEDULER_FRAMEWORK_NAME" placeholder:"NAME" help:"The name in Mesos's pages (default: mesos-scheduler)."`
	FailoverTimeout job.Duration `env:"SCHEDULER_FAILOVER_TIMEOUT" placeholder:"TIME" help:"How long Mesos keeps tasks running without the scheduler (default: a week)."`
	GPUResources    bool         `name:"gpu-resources" env:"SCHEDULER_GPU_RESOURCES" help:"Take offers from agents that have GPUs."`
	Containerizer   string       `env:"SCHEDULER_CONTAINERIZER" enum:"mesos,docker" default:"mesos" help:"What runs the image of a job that does not say: mesos or docker."`

	Workers      string `env:"SCHEDULER_WORKERS" default:"auto" placeholder:"MODE" help:"Whether tasks run in workers, unless their job says: auto, always or never (default: auto)."`
	WorkerBinary string `env:"SCHEDULER_WORKER_BINARY" placeholder:"FILE" help:"This program as built for the agents' platform (default: this file)."`

	ArtifactListen string `env:"SCHEDULER_ARTIFACT_LISTEN" placeholder:"ADDR" help:"Where agents fetch input files (default: a port on the address that routes to the master)."`
	Advertise      string `env:"SCHEDULER_ADVERTISE" placeholder:"HOST[:PORT]" help:"How agents reach that address, if not directly."`

	agentFlags `embed:""`

	UnreachableGrace job.Duration `env:"SCHEDULER_UNREACHABLE_GRACE" placeholder:"TIME" help:"How long a task may be unreachable before it counts as lost (default: 5m)."`
	StagingTimeout   job.Duration `env:"SCHEDULER_STAGING_TIMEOUT" placeholder:"TIME" help:"How long a launch may stay in staging before it is replaced (default: 10m)."`
	RetryDelay       job.Duration `env:"SCHEDULER_RETRY_DELAY" placeholder:"TIME" help:"The wait before a first retry; it doubles (default: 1s)."`
	Verbose          bool         `short:"v" env:"SCHEDULER_VERBOSE" help:"Log more."`
}

// config leaves the directories, the logger and the metrics to the command.
func (f *clusterFlags) config() (config scheduler.Config, err error) {
	config = scheduler.Config{
		Master: strings.TrimSpace(f.Master), Role: f.Role, User: f.User, FrameworkName: f.FrameworkName, FailoverTimeout: time.Duration(f.FailoverTimeout),
		GPUs: f.GPUResources, Docker: f.Containerizer == "docker", ArtifactListen: f.ArtifactListen, Advertise: f.Advertise,
		UnreachableGrace: time.Duration(f.UnreachableGrace), StagingTimeout: time.Duration(f.StagingTimeout), RetryDelay: time.Duration(f.RetryDelay),
	}
	if config.Workers, err = job.ParseWorkers(cmp.Or(f.Workers, "auto")); err != nil {
		return config, usagef("--workers: %w", err)
	}
	if config.WorkerBinary = f.WorkerBinary; f.WorkerBinary == "" {
		// A program may run that cannot be read, or has been deleted. It only has no workers to launch.
		if config.WorkerBinary, err = os.Executable(); err != nil || unix.Access(config.WorkerBinary, unix.R_OK) != nil {
			config.Workers, config.WorkerBinary = "", ""
		}
	}
	if err = f.readMasterAccess(&config); err == nil {
		err = f.readAgentAccess(&config)
	}
	return config, err
}

func (f *clusterFlags) logLevel() slog.Level {
	if f.Verbose {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

// readSecret reads a password or token as an editor saves it.
func readSecret(flag, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", usagef("%s: %w", flag, err)
	}
	defer file.Close()
	const limit = 64 << 10
	content, err := io.ReadAll(transform.NewReader(io.LimitReader(file, limit), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", usagef("%s: %w", flag, err)
	}
	secret := strings.TrimSpace(string(content))
	if secret == "" || strings.ContainsAny(secret, "\r\n") {
		return "", usagef("%s: %s must hold exactly one line", flag, path)
	}
	return secret, nil
}

// sizeFlag returns 0, which means the default, if the flag was not given.
func sizeFlag(flag, text string) (mib float64, err error) {
	if text == "" {
		return 0, nil
	}
	if mib, err = job.ParseSize(text); err != nil {
		return 0, fmt.Errorf("%s: %w", flag, err)
	}
	if mib == 0 {
		return 0, fmt.Errorf("%s must be above 0", flag)
	}
	return mib, nil
}

// trust returns a TLS configuration that trusts the authorities in a PEM file, and no others.
func trust(flag, path string) (*tls.Config, error) {
	roots, err := readAuthorities(flag, path)
	if err != nil {
		return nil, err
	}
	return &tls.Config{RootCAs: roots}, nil
}

// stateHome is the folder under which state is kept by default.
func stateHome() (string, error) {
	home, err := os.UserHomeDir()
	base := os.Getenv("XDG_STATE_HOME")
	if base == "" && err != nil {
		return "", usagef("there is nowhere to keep the state; give --state or set XDG_STATE_HOME: %w", err)
	}
	return filepath.Join(cmp.Or(base, filepath.Join(home, ".local", "state")), "mesos-scheduler"), nil
}

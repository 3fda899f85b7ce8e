package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// load is tasks of one CPU, and the simulated cluster that they run on.
type load struct {
	tasks, agents       int
	cpus                float64 // of each agent
	taskTime, callDelay time.Duration
}

func (l load) clusterFlags() []string {
	return []string{"--simulate", "--agents", strconv.Itoa(l.agents), "--cpus", fmt.Sprint(l.cpus), "--mem", "128GiB",
		"--task-time", l.taskTime.String(), "--call-delay", l.callDelay.String()}
}

// contender returns the command that runs tasks on a master.
type contender func(ctx context.Context, dir, master, tasks string) *exec.Cmd

func (b *build) run(ctx context.Context, dir, master, tasks string) *exec.Cmd {
	return b.command(ctx, dir, "run", "--master", master, "--count", tasks, "--", "true")
}

func (b *bench) peer(ctx context.Context, _, master, tasks string) *exec.Cmd {
	return exec.CommandContext(ctx, b.program("example-scheduler"), "-url", "http://"+master+"/api/v1/scheduler", "-tasks", tasks,
		"-executor", b.program("example-executor"), "-server.address", "127.0.0.1", "-metrics.port", "0")
}

func (b *bench) floor(ctx context.Context, _, master, tasks string) *exec.Cmd {
	return exec.CommandContext(ctx, b.program("floor"), "-master", master, "-tasks", tasks)
}

func (b *bench) program(name string) string { return filepath.Join(b.dir, name) }

// command keeps its state in dir, and takes no settings from our environment.
func (b *build) command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.binary, args...)
	cmd.Dir, cmd.Env = dir, []string{"XDG_STATE_HOME=" + dir, "HOME=" + dir, "PATH=" + os.Getenv("PATH"), "SCHEDULER_WORKERS=never"}
	return cmd
}

// simulated gives each run a new master, as the peer leaves its executors behind.
func (b *bench) simulated(command contender, l load) trial {
	return func(ctx context.Context, dir string) (s sample, err error) {
		master, err := startCluster(b.dir, l.clusterFlags()...)
		if err != nil {
			return s, err
		}
		defer func() { err = errors.Join(err, master.stop()) }()
		cmd := command(ctx, dir, master.address, strconv.Itoa(l.tasks))
		if s, err = measure(cmd, master); err != nil {
			return s, err
		}
		account, err := master.summary()
		if err == nil && (account.Launched != l.tasks || account.finished() != l.tasks) {
			err = fmt.Errorf("%s launched %d tasks and %d finished, not %d", cmd, account.Launched, account.finished(), l.tasks)
		}
		s.callsPerTask, s.revives = float64(account.calls())/float64(l.tasks), float64(account.Calls["REVIVE"])
		return s, err
	}
}

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const peers = "github.com/mesos/mesos-go/api/v1/cmd/"

func buildPrograms(ctx context.Context, into string) error {
	if err := buildScheduler(ctx, "..", filepath.Join(into, "scheduler")); err != nil {
		return err
	}
	_, err := goCommand(ctx, ".", "build", "-o", into+"/", "./floor", peers+"example-scheduler", peers+"example-executor", peers+"msh")
	return err
}

// buildScheduler builds without cgo, as the README does. The peers need it.
func buildScheduler(ctx context.Context, module, binary string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-o", binary, "./cmd/scheduler")
	cmd.Dir, cmd.Env = module, append(os.Environ(), "CGO_ENABLED=0")
	_, err := outputOf(cmd)
	return err
}

func goCommand(ctx context.Context, module string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = module
	return outputOf(cmd)
}

func outputOf(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return string(output), nil
}

// cluster is `scheduler cluster`, in a process of its own.
type cluster struct {
	address string
	process *exec.Cmd
}

func startCluster(programs string, flags ...string) (*cluster, error) {
	cmd := exec.Command(filepath.Join(programs, "scheduler"), append([]string{"cluster", "--listen", "127.0.0.1:0"}, flags...)...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	stdout, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		return nil, err
	}
	c := &cluster{process: cmd}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	var ready bool
	if c.address, ready = strings.CutPrefix(strings.TrimSpace(line), "listening on "); !ready {
		err := c.stop()
		return nil, errors.Join(fmt.Errorf("the cluster did not start: %s", &complaints), err)
	}
	return c, nil
}

func (c *cluster) stop() error {
	return errors.Join(c.process.Process.Signal(os.Interrupt), c.process.Wait())
}

// summary is the master's own account, so that no contender is taken at its word.
type summary struct {
	Launched     int
	Ended, Calls map[string]int
	Frameworks   []struct {
		Suppressed bool
		Offers     int
	}
}

func (s summary) finished() int { return s.Ended["TASK_FINISHED"] }

func (s summary) calls() (total int) {
	for _, count := range s.Calls {
		total += count
	}
	return total
}

func (c *cluster) summary() (s summary, err error) {
	response, err := http.Get("http://" + c.address + "/summary")
	if err != nil {
		return s, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&s)
	return s, err
}

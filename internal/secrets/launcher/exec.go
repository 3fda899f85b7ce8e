package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// pidFile names the task's first process, once that has its secrets.
	pidFile  = Folder + "/pid"
	taskPoll = 50 * time.Millisecond
)

// Task replaces this process with a task's command, which has the secrets. It returns only if it fails.
func Task(ctx context.Context, argv []string) error {
	err := Load(ctx)
	if err == nil {
		err = writeFile(inSandbox(pidFile), strconv.Itoa(os.Getpid()))
	}
	if err != nil {
		return err
	}
	return become(argv)
}

// HealthCheck replaces this process with a check, which has some of the task's variables. It copies
// them from the running task, so it agrees with that, and an absent scheduler fails no check.
func HealthCheck(ctx context.Context, argv, variables []string) error {
	environment, err := taskEnvironment(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil && runtime.GOOS == "linux" { // most checks need no secret, so this one may still pass
		fmt.Fprintln(os.Stderr, "scheduler: the health check runs without the job's secrets:", err)
	}
	for entry := range strings.SplitSeq(environment, "\x00") {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(variables, name) {
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
	}
	return become(argv)
}

// taskEnvironment waits until the launcher has become the command, since the first check starts along with it.
func taskEnvironment(ctx context.Context) (string, error) {
	for ; ctx.Err() == nil; time.Sleep(taskPoll) {
		pid, _ := os.ReadFile(inSandbox(pidFile))
		if len(pid) == 0 {
			continue
		}
		environment, err := os.ReadFile("/proc/" + string(pid) + "/environ")
		if err != nil || (len(environment) > 0 && !strings.Contains(string(environment), URLVariable+"=")) {
			return string(environment), err
		}
	}
	return "", ctx.Err()
}

// become runs a program as execvp does, which Mesos uses.
func become(argv []string) error {
	if len(argv) == 0 {
		return errors.New("there is no command after --")
	}
	program, err := exec.LookPath(argv[0])
	if err == nil || errors.Is(err, exec.ErrDot) {
		err = syscall.Exec(program, argv, os.Environ())
	}
	if errors.Is(err, syscall.ENOEXEC) { // a script without a "#!" line
		err = syscall.Exec("/bin/sh", append([]string{"sh", program}, argv[1:]...), os.Environ())
	}
	return fmt.Errorf("cannot start the command: %w", err)
}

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
)

// pidFile names the task's first process, once that has its secrets.
const pidFile = Folder + "/pid"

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
func HealthCheck(argv, variables []string) error {
	pid, err := os.ReadFile(inSandbox(pidFile))
	if err != nil {
		return errors.New("the task does not have its secrets yet")
	}
	environment, err := os.ReadFile("/proc/" + string(pid) + "/environ")
	if err != nil && runtime.GOOS == "linux" { // most checks need no secret, so this one may still pass
		fmt.Fprintln(os.Stderr, "scheduler: the health check runs without the job's secrets:", err)
	}
	for entry := range strings.SplitSeq(string(environment), "\x00") {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(variables, name) {
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
	}
	return become(argv)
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

package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// guardScript waits in the background for a pipe to close, and then kills the group that a file names.
const guardScript = `trap '' HUP INT TERM
{ read -r _ <&3; read -r group <&4; [ "$group" -gt 1 ] && kill -s KILL -- "-$group"; } &`

// guard is a shell that kills the running task's group if the worker is killed,
// which not every launcher of Mesos does. It sleeps until then, so a task costs it nothing.
type guard struct {
	// lifeline closes with the worker.
	lifeline, current *os.File
}

// startGuard must come before adoptOrphans, or the shell would count as a task's process.
func startGuard(dir string) (*guard, error) {
	current, err := os.Create(filepath.Join(dir, "running-group"))
	if err != nil {
		return nil, err
	}
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, current.Close())
	}
	defer watched.Close()
	shell := exec.Command("/bin/sh", "-c", guardScript, "worker-guard")
	shell.ExtraFiles, shell.Env, shell.SysProcAttr = []*os.File{watched, current}, []string{}, &syscall.SysProcAttr{Setsid: true}
	// Only an image lacks a shell, and the end of its container kills all that is in it.
	if err := shell.Run(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, current.Close(), lifeline.Close())
	}
	return &guard{lifeline, current}, nil
}

// watch names the group to kill, or with 0 none.
func (g *guard) watch(group int) {
	_, _ = g.current.WriteAt(fmt.Appendf(nil, "%-10d\n", group), 0) // the task runs all the same
}

func (g *guard) close() { _, _ = g.current.Close(), g.lifeline.Close() }

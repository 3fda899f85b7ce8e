// Package process starts commands in process groups of their own, and sees to
// it that none outlives this program, even if it is killed with SIGKILL.
//
// A reaper, which is a shell reading a pipe, keeps the list of live groups and
// kills them when the pipe closes. A new process inherits the pipe and enters
// itself in the list before it lets go, so the pipe cannot close while there is
// a group that the reaper has not heard of.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	shell = "/bin/sh"

	// enlist shares a line with the command, whose line numbers so stay right.
	enlist = `echo + $$ >&3 || exit; exec 3>&-; `

	reaperScript = `trap '' HUP INT TERM
while read -r change id; do
	case $id in '' | *[!0-9]* | 0* | 1) continue ;; esac
	if [ "$change" = + ]; then eval "group_$id=live"; else unset "group_$id"; fi
done
set | while IFS== read -r name _; do
	case $name in group_*) kill -s KILL -- "-${name#group_}" ;; esac
done`

	// Waiting for a process takes a thread, and Go ends a program at 10,000.
	maxRunning = 8000
)

// ErrNoProgram means that a command's program is missing or cannot be executed.
var ErrNoProgram = errors.New("no such program, or it is not executable")

// Reaper starts processes and kills those that are left.
type Reaper struct {
	cmd     *exec.Cmd
	pipe    *os.File
	null    *os.File
	forking sync.RWMutex // held for reading from fork to exec
	running atomic.Int32
}

// NewReaper starts a reaper, in a session of its own so that Ctrl-C misses it.
func NewReaper() (*Reaper, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer read.Close()
	r := &Reaper{pipe: write, cmd: exec.Command(shell, "-c", reaperScript, "reaper")}
	r.cmd.Stdin, r.cmd.Dir, r.cmd.Env = read, "/", []string{}
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if r.null, err = os.OpenFile(os.DevNull, os.O_RDWR, 0); err == nil {
		err = r.cmd.Start()
	}
	if err != nil {
		_, _ = write.Close(), r.null.Close()
		return nil, fmt.Errorf("starting the process that cleans up after tasks: %w", err)
	}
	return r, nil
}

// Close kills the groups that are left and waits for the reaper to end.
func (r *Reaper) Close() error {
	return errors.Join(r.pipe.Close(), r.null.Close(), r.cmd.Wait())
}

// Settle waits until no half-started process holds a copy of a file that has
// been closed. Until then, executing that file fails with "text file busy".
func (r *Reaper) Settle() {
	r.forking.Lock()
	defer r.forking.Unlock()
}

// Command is what to run.
type Command struct {
	Shell          bool // whether Value is a shell line rather than a program
	Value          string
	Args           []string // a program's arguments, without its name
	Dir            string
	Env            map[string]string
	Stdout, Stderr *os.File // discarded if nil
}

// Group is a running command and its descendants.
type Group struct {
	reaper *Reaper
	leader *os.Process
	id     int

	mu       sync.Mutex
	released bool // the id may belong to someone else by now
}

// Start runs a command. The caller must Wait for the group and then Release it.
func (r *Reaper) Start(c Command) (*Group, error) {
	argv := []string{"sh", "-c", enlist + c.Value}
	if !c.Shell {
		program, err := c.program()
		if err != nil {
			return nil, err
		}
		argv = append([]string{"sh", "-c", enlist + `exec "$0" "$@"`, program}, c.Args...)
	}
	attr := &os.ProcAttr{
		Dir:   c.Dir,
		Env:   make([]string, 0, len(c.Env)),
		Files: []*os.File{r.null, r.null, r.null, r.pipe},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	}
	if c.Stdout != nil {
		attr.Files[1], attr.Files[2] = c.Stdout, c.Stderr
	}
	for name, value := range c.Env {
		attr.Env = append(attr.Env, name+"="+value)
	}
	if r.running.Add(1) > maxRunning {
		r.running.Add(-1)
		return nil, fmt.Errorf("the local cluster runs at most %d commands at once", maxRunning)
	}
	r.forking.RLock()
	defer r.forking.RUnlock()
	leader, err := os.StartProcess(shell, argv, attr)
	if err != nil {
		r.running.Add(-1)
		return nil, err
	}
	return &Group{reaper: r, leader: leader, id: leader.Pid}, nil
}

// program finds the program by the command's own PATH and folder.
func (c *Command) program() (string, error) {
	folders := filepath.SplitList(c.Env["PATH"])
	if strings.Contains(c.Value, "/") {
		folders = []string{""}
	}
	for _, folder := range folders {
		path := filepath.Join(folder, c.Value)
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Dir, path)
		}
		if _, err := exec.LookPath(path); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%q: %w", c.Value, ErrNoProgram)
}

// ID returns the id of the group, which is that of its first process.
func (g *Group) ID() int { return g.id }

// Signal signals every process of the group, and reports whether there was any.
func (g *Group) Signal(signal syscall.Signal) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.released && g.id > 1 && syscall.Kill(-g.id, signal) == nil
}

// Wait waits for the group's first process.
func (g *Group) Wait() (syscall.WaitStatus, error) {
	state, err := g.leader.Wait()
	if err != nil {
		return 0, err
	}
	status, _ := state.Sys().(syscall.WaitStatus)
	return status, nil
}

// Release kills what is left of the group, once patient returns false or
// nothing is left, and takes it off the reaper's list.
func (g *Group) Release(patient func() bool) {
	for patient != nil && patient() && g.Signal(0) {
		time.Sleep(5 * time.Millisecond)
	}
	g.Signal(syscall.SIGKILL)
	g.mu.Lock()
	g.released = true
	g.mu.Unlock()
	_, _ = fmt.Fprintf(g.reaper.pipe, "- %d\n", g.id) // Fails only if there is no reaper to tell.
	g.reaper.running.Add(-1)
}

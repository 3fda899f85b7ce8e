// Package process starts commands in process groups of their own, and sees to
// it that none outlives this program, even if it is killed with SIGKILL.
//
// A reaper, which is a shell reading a pipe, keeps the list of live groups and
// kills them when the pipe closes. A new process inherits the pipe and enters
// itself in the list before it lets go, so the pipe cannot close while there is
// a group that the reaper has not heard of.
//
// Descendants that leave their group are found by a tag: see tag.go.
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
done
` + killTagged

	// Waiting for a process takes a thread, and Go ends a program at 10,000.
	maxRunning = 8000
)

// ErrNoProgram means that a command's program is missing or cannot be executed.
var ErrNoProgram = errors.New("no such program, or it is not executable")

// ErrFull means that no more commands can start until some have ended.
var ErrFull = errors.New("too many commands are running")

// Reaper starts processes and kills those that are left.
type Reaper struct {
	cmd     *exec.Cmd
	pipe    *os.File
	null    *os.File
	forking sync.RWMutex // held for reading from fork to exec
	running atomic.Int32
	tags    *tags
}

// NewReaper starts a reaper, in a session of its own so that Ctrl-C misses it.
func NewReaper() (*Reaper, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer read.Close()
	r := &Reaper{pipe: write, tags: newTags()}
	r.cmd = exec.Command(shell, "-c", reaperScript, "reaper", r.tags.pattern())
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
	r.tags.stop()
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
	id     int
	tag    tag

	mu       sync.Mutex
	status   *syscall.WaitStatus // of the first process, once it has been waited for
	released bool                // the id may belong to someone else by now
}

// Start runs a command. The caller must Wait for the group and then Release it.
func (r *Reaper) Start(c Command) (*Group, error) {
	tag := r.tags.next()
	argv, err := c.underShell(enlist + tag.adopt())
	if err != nil {
		return nil, err
	}
	attr := &syscall.ProcAttr{
		Dir:   c.Dir,
		Env:   make([]string, 0, len(c.Env)),
		Files: []uintptr{r.null.Fd(), r.null.Fd(), r.null.Fd(), r.pipe.Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	}
	if c.Stdout != nil {
		attr.Files[1], attr.Files[2] = c.Stdout.Fd(), c.Stderr.Fd()
	}
	for name, value := range c.Env {
		attr.Env = append(attr.Env, name+"="+value)
	}
	if r.running.Add(1) > maxRunning {
		r.running.Add(-1)
		return nil, ErrFull
	}
	r.forking.RLock()
	defer r.forking.RUnlock()
	// os.StartProcess would keep a file descriptor for as long as the command runs.
	id, err := syscall.ForkExec(shell, argv, attr)
	if err != nil {
		r.running.Add(-1)
		return nil, err
	}
	return &Group{reaper: r, id: id, tag: tag}, nil
}

// underShell returns the arguments of a shell that runs prelude and then the command.
func (c *Command) underShell(prelude string) ([]string, error) {
	switch {
	case c.Shell:
		return []string{"sh", "-c", prelude + c.Value}, nil
	case c.Value == shell && len(c.Args) > 1 && c.Args[0] == "-c" && !strings.HasPrefix(c.Args[1], "-"):
		// One shell does for both.
		return append([]string{"sh", "-c", prelude + c.Args[1]}, c.Args[2:]...), nil
	}
	program, err := c.program()
	return append([]string{"sh", "-c", prelude + `exec "$0" "$@"`, program}, c.Args...), err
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

// Signal signals every process of the group now, and those that have left it soon.
func (g *Group) Signal(signal syscall.Signal) {
	g.signalMembers(signal)
	g.reaper.tags.signalStrays(g.tag, g.id, signal)
}

// signalMembers reports whether the group had any.
func (g *Group) signalMembers(signal syscall.Signal) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.released && g.id > 1 && syscall.Kill(-g.id, signal) == nil
}

// Wait waits for the group's first process.
func (g *Group) Wait() (status syscall.WaitStatus, err error) {
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		_, err = syscall.Wait4(g.id, &status, 0, nil)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.status != nil { // Ended was first
		return *g.status, nil
	}
	g.status = &status
	return status, err
}

// Ended asks the system whether the first process has ended, which Wait may not have seen yet.
func (g *Group) Ended() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.status != nil {
		return true
	}
	var status syscall.WaitStatus
	id, err := syscall.Wait4(g.id, &status, syscall.WNOHANG, nil)
	if id == g.id {
		g.status = &status
	}
	return id == g.id || errors.Is(err, syscall.ECHILD)
}

// Release kills what is left of the group, once patient returns false or
// nothing is left, and takes it off the reaper's list.
func (g *Group) Release(patient func() bool) {
	for patient != nil && patient() && g.signalMembers(0) {
		time.Sleep(5 * time.Millisecond)
	}
	g.Signal(syscall.SIGKILL)
	g.mu.Lock()
	g.released = true
	g.mu.Unlock()
	_, _ = fmt.Fprintf(g.reaper.pipe, "- %d\n", g.id) // Fails only if there is no reaper to tell.
	g.reaper.running.Add(-1)
}

package worker

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"example.com/mesos-scheduler/internal/workers/channel"
)

const (
	// leftoverPoll is how often processes that outlive their command are looked for.
	leftoverPoll = 2 * time.Millisecond
	// deathLimit is how long a group may take to go after SIGKILL.
	deathLimit = 5 * time.Second
	// A task that dies of SIGTERM or SIGKILL may be the first of its container to
	// go, in a kill or for memory. These are how long the worker waits for its own turn.
	terminatedDoubt = 100 * time.Millisecond
	killedDoubt     = time.Second
)

// group is the process group of a task.
type group struct {
	id    int
	grace time.Duration

	mu sync.Mutex
	// stoppedAs is set once we have begun to end the task.
	stoppedAs channel.End
	// escalation follows the SIGTERM with a SIGKILL.
	escalation *time.Timer
	// gone is set once the group is empty, as its id may then be given to another.
	gone bool
}

// outcome is how a task's processes ended.
type outcome struct {
	channel.Result
	// killedLeftovers is set if processes that might have been writing outputs were cut short.
	killedLeftovers bool
	// strays is set if processes have left the group, and live on.
	strays bool
}

// supervise waits for all of a task's processes, and ends them if ctx ends or the job's timeout passes.
func supervise(ctx context.Context, leader int, job *channel.Job) (o outcome) {
	g := &group{id: leader, grace: job.KillGrace}
	defer context.AfterFunc(ctx, func() { g.stop(channel.Killed) })()
	if job.Timeout > 0 {
		defer time.AfterFunc(job.Timeout, func() { g.stop(channel.TimedOut) }).Stop()
	}
	status := awaitLeader(leader, &o.Result)
	if g.stopped() == "" {
		awaitOwnSignal(ctx, status)
	}
	if g.stopped() != "" || len(job.Outputs) > 0 {
		deadline := time.Now().Add(g.grace)
		o.killedLeftovers = !await(deadline, func() bool { return !reapChildren(&o.Result) && !g.signal(0) }) && g.stopped() == ""
	}
	await(time.Now().Add(deathLimit), func() bool {
		o.strays = reapChildren(&o.Result)
		return !g.signal(syscall.SIGKILL)
	})
	o.strays = o.strays && reapChildren(&o.Result)
	g.release()

	o.End, o.Message = g.stopped(), describe(status)
	switch {
	case o.End != "":
	case ctx.Err() != nil:
		o.End = channel.Killed
	case status == 0:
		o.End = channel.Succeeded
	default:
		o.End = channel.Failed
	}
	return o
}

func await(deadline time.Time, done func() bool) bool {
	for !done() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(leftoverPoll)
	}
	return true
}

// awaitOwnSignal gives a signal that was meant for the whole container the time to end ctx.
func awaitOwnSignal(ctx context.Context, status syscall.WaitStatus) {
	diedOf := func(s syscall.Signal) bool { return status.Signal() == s || status.ExitStatus() == 128+int(s) }
	switch {
	case diedOf(syscall.SIGKILL):
		pause(ctx, killedDoubt)
	case diedOf(syscall.SIGTERM):
		pause(ctx, terminatedDoubt)
	default:
		// The task may have caught it. Stop returns once signals that have arrived are passed on.
		flush := make(chan os.Signal, 1)
		signal.Notify(flush, syscall.SIGTERM)
		signal.Stop(flush)
		runtime.Gosched()
	}
}

func (g *group) stop(as channel.End) {
	g.mu.Lock()
	first := g.stoppedAs == "" && !g.gone
	if first {
		g.stoppedAs, g.escalation = as, time.AfterFunc(g.grace, func() { g.signal(syscall.SIGKILL) })
	}
	g.mu.Unlock()
	if first {
		g.signal(syscall.SIGTERM)
	}
}

func (g *group) stopped() channel.End {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.stoppedAs
}

// signal reports whether the group had any process.
func (g *group) signal(s syscall.Signal) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.gone = g.gone || g.id <= 1 || syscall.Kill(-g.id, s) != nil
	return !g.gone
}

func (g *group) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.gone = true; g.escalation != nil {
		g.escalation.Stop()
	}
}

// awaitLeader also reaps the orphans that end meanwhile. A worker has no children but those of its task.
func awaitLeader(leader int, used *channel.Result) syscall.WaitStatus {
	for {
		pid, status, err := reap(0, used)
		if pid == leader || err != nil {
			return status
		}
	}
}

// reapChildren reports whether any child is still alive.
func reapChildren(used *channel.Result) bool {
	for {
		if pid, _, err := reap(syscall.WNOHANG, used); pid <= 0 {
			return err == nil
		}
	}
}

// reap waits for any child, and adds what it used to a result.
func reap(options int, used *channel.Result) (pid int, status syscall.WaitStatus, err error) {
	var usage syscall.Rusage
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		pid, err = syscall.Wait4(-1, &status, options, &usage)
	}
	used.CPU += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	used.PeakMemory = max(used.PeakMemory, int64(usage.Maxrss)*maxrssUnit) //nolint:unconvert // It has 32 bits on some systems.
	return pid, status, err
}

// describe words a wait status as Mesos's executor does.
func describe(status syscall.WaitStatus) string {
	if _, underDocker := os.LookupEnv("MESOS_CONTAINER_NAME"); underDocker {
		if status.Signaled() {
			return "Container exited with status " + strconv.Itoa(128+int(status.Signal()))
		}
		return "Container exited with status " + strconv.Itoa(status.ExitStatus())
	}
	if status.Exited() {
		return "Command exited with status " + strconv.Itoa(status.ExitStatus())
	}
	name := status.Signal().String()
	return "Command terminated with signal " + strings.ToUpper(name[:1]) + name[1:]
}

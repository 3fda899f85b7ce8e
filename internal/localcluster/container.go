package localcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/google/uuid"
	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/localcluster/process"
	"example.com/mesos-scheduler/internal/localcluster/sandboxes"
	"example.com/mesos-scheduler/internal/localcluster/wire"
)

const (
	defaultShutdownGrace = 5 * time.Second
	defaultPath          = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	terminatedMessage    = "Command terminated with signal Terminated"

	// linger is how long the children of a terminated command outlast it, as
	// they do on Mesos while the executor exits.
	linger = time.Second
)

// container is a sandbox with one process group: a task's command, or a custom executor.
type container struct {
	agent   *agent
	info    *mesos.CommandInfo
	image   *mesos.ContainerInfo // nil without one
	user    string
	sandbox sandboxes.Sandbox
	env     map[string]string
	status  *mesos.ContainerStatus

	ctx     context.Context
	destroy context.CancelFunc // stops the fetcher, and kills the processes

	group      *process.Group // nil until it has started
	terminated atomic.Bool
	escalation *timer
}

// ending is how a container ended.
type ending struct {
	status  syscall.WaitStatus
	failure *update // if it never started
}

// newContainer prepares a container, which runContainer then runs.
func (c *Cluster) newContainer(t *task, executorID string, info *mesos.CommandInfo, shutdownGrace time.Duration) *container {
	a, f, id := t.agent, t.client.framework, uuid.NewString()
	k := &container{
		agent: a, info: info, user: cmp.Or(info.GetUser(), f.info.User),
		sandbox: c.sandboxes.Locate(sandboxes.Executor{Agent: a.id.Value, Framework: f.id, ID: executorID}, id),
		status: &mesos.ContainerStatus{
			ContainerID:  &mesos.ContainerID{Value: id},
			NetworkInfos: []mesos.NetworkInfo{{IPAddresses: []mesos.NetworkInfo_IPAddress{{Protocol: mesos.IPv4.Enum(), IPAddress: new(a.localIP())}}}},
		},
	}
	k.ctx, k.destroy = context.WithCancel(c.ctx)
	endpoint := net.JoinHostPort(a.localIP(), strconv.Itoa(a.address.Port))
	k.env = map[string]string{
		"PATH":                                 cmp.Or(os.Getenv("PATH"), defaultPath),
		"HOME":                                 cmp.Or(os.Getenv("HOME"), k.sandbox.Dir),
		"LIBPROCESS_IP":                        a.localIP(),
		"LIBPROCESS_PORT":                      "0",
		"MESOS_AGENT_ENDPOINT":                 endpoint,
		"MESOS_ALLOCATION_ROLE":                t.client.role,
		"MESOS_CHECKPOINT":                     "0",
		"MESOS_DIRECTORY":                      k.sandbox.Dir,
		"MESOS_EXECUTOR_ID":                    executorID,
		"MESOS_EXECUTOR_SHUTDOWN_GRACE_PERIOD": strconv.FormatFloat(shutdownGrace.Seconds(), 'f', -1, 64) + "secs",
		"MESOS_FRAMEWORK_ID":                   f.id,
		"MESOS_HTTP_COMMAND_EXECUTOR":          "0",
		"MESOS_SANDBOX":                        k.sandbox.Dir,
		"MESOS_SLAVE_ID":                       a.id.Value,
		"MESOS_SLAVE_PID":                      "slave(1)@" + endpoint,
	}
	if f.info.GetCheckpoint() {
		k.env["MESOS_CHECKPOINT"], k.env["MESOS_RECOVERY_TIMEOUT"], k.env["MESOS_SUBSCRIPTION_BACKOFF_MAX"] = "1", "15mins", "2secs"
	}
	addVariables(k.env, info)
	return k
}

func addVariables(env map[string]string, info *mesos.CommandInfo) {
	for _, v := range info.GetEnvironment().GetVariables() {
		env[v.Name] = v.GetValue() + string(v.Secret.GetValue().GetData())
	}
}

// processOf returns info as a command in the container's sandbox and environment.
func (k *container) processOf(info *mesos.CommandInfo) process.Command {
	command := process.Command{Shell: info.GetShell(), Value: info.GetValue(), Dir: k.sandbox.Dir, Env: k.env}
	if len(info.Arguments) > 0 {
		command.Args = info.Arguments[1:]
	}
	if info != k.info {
		command.Env = maps.Clone(k.env)
		addVariables(command.Env, info)
	}
	return command
}

// runContainer calls started and ended with the lock held, the first only if the command ran.
func (c *Cluster) runContainer(k *container, started func(), ended func(ending)) {
	defer k.destroy()
	defer c.sandboxes.Retire(k.sandbox)
	group, err := c.runLaunchWhenPossible(k)
	if errors.Is(err, process.ErrNoProgram) {
		// Mesos finds this out in the child, which then exits with status 1.
		c.locked(func() {
			started()
			ended(ending{status: 1 << 8})
		})
		return
	}
	if err != nil {
		c.locked(func() { ended(ending{failure: new(launchFailure(err))}) })
		return
	}
	defer context.AfterFunc(k.ctx, func() { group.Signal(syscall.SIGKILL) })()
	c.locked(func() {
		k.group, k.status.ExecutorPID = group, new(uint32(group.ID()))
		started()
	})
	var end ending
	if end.status, err = group.Wait(); err != nil {
		end.failure = new(launchFailure(err))
	}
	lastMoment := time.Now().Add(linger)
	group.Release(func() bool { return k.terminated.Load() && k.ctx.Err() == nil && time.Now().Before(lastMoment) })
	c.locked(func() {
		c.timers.cancel(k.escalation)
		ended(end)
	})
}

// runLaunch makes the sandbox, fetches into it and starts the command.
func (c *Cluster) runLaunch(k *container) (*process.Group, error) {
	if err := c.findUser(k.user); isShortage(err) {
		return nil, err
	} else if err != nil {
		return nil, noSuchUser{k.user, k.sandbox.Dir}
	}
	if k.info.Value == nil && k.image == nil {
		return nil, errNoCommand
	}
	stdout, stderr, err := c.sandboxes.Create(k.sandbox)
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	defer stderr.Close()
	if len(k.info.URIs) > 0 {
		if err := k.agent.fetcher.Fetch(k.ctx, k.info.URIs, k.user, k.sandbox.Dir); isShortage(err) {
			return nil, err
		} else if err != nil {
			fmt.Fprintln(stderr, err)
			return nil, wire.Refusef("Failed to fetch all URIs for container '%s': exited with status 1", k.status.ContainerID.Value)
		}
		c.reaper.Settle()
	}
	if err := k.ctx.Err(); err != nil {
		return nil, err
	}
	command := k.processOf(k.info)
	command.Stdout, command.Stderr = stdout, stderr
	if k.image != nil {
		if err := c.enterImage(k, &command, stderr); err != nil {
			return nil, err
		}
	}
	group, err := c.reaper.Start(command)
	if err != nil && !isShortage(err) {
		fmt.Fprintln(stderr, "Failed to execute command:", err)
	}
	return group, err
}

// findUser is only a check: every task runs as the user who runs the cluster.
func (c *Cluster) findUser(name string) error {
	if _, known := c.users.Load(name); known || name == "" {
		return nil
	}
	// The cluster's own user may be in no database that Go can read.
	if name != os.Getenv("USER") && name != strconv.Itoa(os.Getuid()) {
		if _, err := user.Lookup(name); err != nil {
			return err
		}
	}
	c.users.Store(name, true)
	return nil
}

var errNoCommand = wire.Refusef("Executor terminated: the command has no value")

type noSuchUser struct{ name, sandbox string }

func (e noSuchUser) Error() string {
	return fmt.Sprintf("Failed to create executor directory '%s': Failed to chown directory to '%s': No such user '%[2]s'", e.sandbox, e.name)
}

func launchFailure(err error) update {
	if errors.Is(err, errDockerRun) {
		return update{state: mesos.TASK_FAILED, message: "Container exited with status 125"}
	}
	u := update{state: mesos.TASK_FAILED, fromAgent: true, reason: mesos.REASON_EXECUTOR_TERMINATED.Enum(), message: err.Error()}
	if _, ok := errors.AsType[noSuchUser](err); ok {
		u.state = mesos.TASK_DROPPED
	} else if !errors.Is(err, errNoCommand) {
		u.reason, u.message = mesos.REASON_CONTAINER_LAUNCH_FAILED.Enum(), "Failed to launch container: "+u.message
	}
	return u
}

func (c *Cluster) registrationTimedOut() update {
	return update{
		state: mesos.TASK_FAILED, fromAgent: true, reason: mesos.REASON_EXECUTOR_REGISTRATION_TIMEOUT.Enum(),
		message: fmt.Sprintf("Executor did not register within %v", c.cfg.RegistrationTimeout),
	}
}

// destroyAfter sets the time left to a container, which can only be shortened.
func (c *Cluster) destroyAfter(k *container, grace time.Duration) {
	if !k.escalation.pending() || k.escalation.at-c.timers.now() > grace {
		c.timers.cancel(k.escalation)
		k.escalation = c.timers.after(grace, k.destroy)
	}
}

// describe words a wait status as Mesos does, with the C library's names for signals.
func describe(status syscall.WaitStatus) string {
	if status.Exited() {
		return "Command exited with status " + strconv.Itoa(status.ExitStatus())
	}
	name := status.Signal().String()
	message := "Command terminated with signal " + strings.ToUpper(name[:1]) + name[1:]
	if status.CoreDump() {
		message += " (core dumped)"
	}
	return message
}

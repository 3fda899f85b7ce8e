package localcluster

import (
	"cmp"
	"context"
	"syscall"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/localcluster/health"
	"example.com/mesos-scheduler/internal/localcluster/process"
)

const (
	defaultKillGrace = 3 * time.Second

	// overtimeGrace is no grace, only the time for SIGTERM to land before SIGKILL.
	overtimeGrace = 50 * time.Millisecond
)

// command does for one task what Mesos's command executor does.
type command struct {
	*container
	killPolicy *mesos.KillPolicy
	stopChecks context.CancelFunc
	unhealthy  bool // it was killed for that
	overtime   bool
	limitation *update // if the agent ended it for its memory
}

func (c *Cluster) launchCommand(t *task, info *mesos.TaskInfo) {
	k := c.newContainer(t, t.id, info.Command, defaultShutdownGrace)
	if imageName(info.Container) != "" {
		k.image = info.Container
	}
	t.command = &command{container: k, killPolicy: info.KillPolicy, stopChecks: func() {}}
	if c.cfg.RegistrationTimeout > 0 {
		t.deadline = c.timers.after(c.cfg.RegistrationTimeout, func() {
			c.report(t, c.registrationTimedOut())
			k.destroy()
		})
	}
	c.goroutines.Go(func() {
		c.runContainer(k, func() { c.commandStarted(t, info) }, func(end ending) { c.commandEnded(t, end) })
	})
}

func (c *Cluster) commandStarted(t *task, info *mesos.TaskInfo) {
	c.timers.cancel(t.deadline)
	c.report(t, update{state: mesos.TASK_STARTING})
	c.report(t, update{state: mesos.TASK_RUNNING})
	if limit := info.MaxCompletionTime; limit != nil {
		t.deadline = c.timers.after(time.Duration(limit.Nanoseconds), func() {
			if t.command.group.Ended() {
				return // in time, perhaps, while this program was suspended
			}
			t.command.overtime = !t.command.terminated.Load()
			c.terminate(t, overtimeGrace)
		})
	}
	c.limitMemory(t, info)
	if info.HealthCheck != nil {
		c.checkHealth(t, info.HealthCheck)
	}
}

func (c *Cluster) commandEnded(t *task, end ending) {
	delete(c.memoryLimited, t)
	docker := t.command.underDocker()
	if docker {
		t.command.limitation = nil // only the kernel knows why it killed
	}
	if verdict := cmp.Or(t.command.limitation, end.failure); verdict != nil {
		if docker && verdict.reason == nil {
			c.report(t, update{state: mesos.TASK_STARTING}) // the executor says so before it runs Docker
		}
		c.report(t, *verdict)
		return
	}
	u := update{state: mesos.TASK_FAILED, message: describe(end.status)}
	if docker {
		u.message = describeContainer(end.status)
	}
	switch {
	case t.command.overtime:
		u.reason = mesos.REASON_MAX_COMPLETION_TIME_REACHED.Enum()
	case t.command.unhealthy:
		u.state, u.healthy = mesos.TASK_KILLED, new(false)
	case t.command.terminated.Load():
		u.state = mesos.TASK_KILLED
	case end.status == 0:
		u.state = mesos.TASK_FINISHED
	}
	c.report(t, u)
}

func (c *Cluster) killCommand(t *task, policy *mesos.KillPolicy) {
	grace := defaultKillGrace
	if t.command.underDocker() {
		grace = defaultShutdownGrace
	}
	if period := cmp.Or(policy.GetGracePeriod(), t.command.killPolicy.GetGracePeriod()); period != nil {
		grace = time.Duration(period.Nanoseconds)
	}
	if t.command.group == nil {
		c.report(t, killedDuringLaunch())
	} else if !t.command.overtime {
		c.reportKilling(t)
	}
	c.terminate(t, grace)
}

// terminate sends SIGTERM to a task's command, if it has one, and SIGKILL after grace.
func (c *Cluster) terminate(t *task, grace time.Duration) {
	switch cmd := t.command; {
	case cmd == nil:
	case cmd.group == nil:
		cmd.destroy()
	case !terminal(t.state):
		if cmd.stopChecks(); !cmd.terminated.Swap(true) {
			cmd.group.Signal(syscall.SIGTERM)
		}
		c.destroyAfter(cmd.container, grace)
	}
}

func (c *Cluster) checkHealth(t *task, check *mesos.HealthCheck) {
	cmd := t.command
	ctx, stop := context.WithCancel(cmd.ctx)
	cmd.stopChecks = stop
	checker := health.Checker{
		Check: check,
		Run:   func(ctx context.Context, info *mesos.CommandInfo) bool { return c.runCheck(ctx, cmd.container, info) },
		Report: func(healthy, kill bool) {
			c.locked(func() {
				if ctx.Err() != nil || cmd.group.Ended() {
					return
				}
				c.report(t, update{state: mesos.TASK_RUNNING, healthy: &healthy, reason: mesos.REASON_TASK_HEALTH_CHECK_STATUS_UPDATED.Enum()})
				if cmd.unhealthy = kill; kill {
					c.killTask(t, nil)
				}
			})
		},
	}
	c.goroutines.Go(func() { checker.Watch(ctx) })
}

func (c *Cluster) runCheck(ctx context.Context, k *container, info *mesos.CommandInfo) bool {
	group, err := whenPossible(ctx, func() (*process.Group, error) { return c.reaper.Start(k.processOf(info)) })
	if err != nil {
		return false
	}
	defer group.Release(nil)
	defer context.AfterFunc(ctx, func() { group.Signal(syscall.SIGKILL) })()
	status, err := group.Wait()
	return err == nil && status == 0
}

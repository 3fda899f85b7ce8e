package localcluster

import (
	"context"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
)

// taskTimeVariable, in a simulated task's environment, overrides Config.TaskTime.
const taskTimeVariable = "SIMULATED_TASK_TIME"

// ticketVariable marks a task as a worker.
const ticketVariable = "SCHEDULER_WORKER_TICKET"

// simulate reports a task as running, and as finished when its time has passed.
func (c *Cluster) simulate(t *task, info *mesos.TaskInfo) {
	c.report(t, update{state: mesos.TASK_RUNNING})
	if ticket := variable(info.Command, ticketVariable); ticket != "" && c.cfg.SimulateWorker != nil {
		c.simulateWorker(t, ticket)
		return
	}
	end := update{state: mesos.TASK_FINISHED}
	duration, err := c.taskTime(info)
	if t.executor == nil {
		end.message = "Command exited with status 0"
		switch check := info.HealthCheck; {
		case check == nil:
		case check.Command.GetValue() != "false":
			c.report(t, update{state: mesos.TASK_RUNNING, healthy: new(true), reason: mesos.REASON_TASK_HEALTH_CHECK_STATUS_UPDATED.Enum()})
		case seconds(check.GetDelaySeconds()) < duration:
			duration = seconds(check.GetDelaySeconds())
			end = update{state: mesos.TASK_KILLED, healthy: new(false), message: terminatedMessage}
		}
		if limit := info.MaxCompletionTime; limit != nil && time.Duration(limit.Nanoseconds) < duration {
			duration = time.Duration(limit.Nanoseconds)
			end = update{state: mesos.TASK_FAILED, reason: mesos.REASON_MAX_COMPLETION_TIME_REACHED.Enum(), message: terminatedMessage}
		}
	}
	switch {
	case err != nil:
		c.report(t, update{state: mesos.TASK_FAILED, message: taskTimeVariable + " must be a duration such as 1.5s: " + err.Error()})
	case duration <= 0:
		c.report(t, end)
	default:
		t.deadline = c.timers.after(duration, func() { c.report(t, end) })
	}
}

func (c *Cluster) taskTime(info *mesos.TaskInfo) (time.Duration, error) {
	command := info.Command
	if command == nil {
		command = info.Executor.Command
	}
	return c.parseTaskTime(variable(command, taskTimeVariable))
}

func (c *Cluster) parseTaskTime(text string) (time.Duration, error) {
	if text == "" {
		return c.cfg.TaskTime, nil
	}
	return time.ParseDuration(text)
}

func variable(command *mesos.CommandInfo, name string) string {
	for _, v := range command.GetEnvironment().GetVariables() {
		if v.Name == name {
			return v.GetValue()
		}
	}
	return ""
}

// WorkerSimulator stands in for the process of a scheduler's worker until ctx ends.
// taskTime tells it how long a task takes, given a way to look up that task's variables.
type WorkerSimulator func(ctx context.Context, ticket string, taskTime func(variable func(name string) string) (time.Duration, error)) error

func (c *Cluster) simulateWorker(t *task, ticket string) {
	ctx, stop := context.WithCancel(c.ctx)
	t.stopWorker = stop
	c.goroutines.Go(func() {
		defer stop()
		end := update{state: mesos.TASK_FINISHED, message: "Command exited with status 0"}
		taskTime := func(variable func(string) string) (time.Duration, error) {
			return c.parseTaskTime(variable(taskTimeVariable))
		}
		if err := c.cfg.SimulateWorker(ctx, ticket, taskTime); err != nil {
			end = update{state: mesos.TASK_FAILED, message: err.Error()}
		}
		c.locked(func() { c.report(t, end) })
	})
}

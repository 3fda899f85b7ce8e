package localcluster

import (
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
)

// taskTimeVariable, in a simulated task's environment, overrides Config.TaskTime.
const taskTimeVariable = "SIMULATED_TASK_TIME"

// simulate reports a task as running, and as finished when its time has passed.
func (c *Cluster) simulate(t *task, info *mesos.TaskInfo) {
	c.report(t, update{state: mesos.TASK_RUNNING})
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
	for _, v := range command.GetEnvironment().GetVariables() {
		if v.Name == taskTimeVariable {
			return time.ParseDuration(v.GetValue())
		}
	}
	return c.cfg.TaskTime, nil
}

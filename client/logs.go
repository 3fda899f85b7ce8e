package client

import (
	"context"
	"fmt"
	"io"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/follow"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// Logs copies the log of a task to w, byte for byte. With Follow it goes on where it stopped after an
// absence of the server or the agent, and unless options name an attempt, through retries until the task has ended.
func (c *Client) Logs(ctx context.Context, w io.Writer, j *status.Job, index int, options scheduler.LogOptions) error {
	ref := api.Ref(j)
	if !options.Follow || options.Attempt != 0 {
		return c.patient.Logs(ctx, w, ref, index, options)
	}
	return follow.Attempts(ctx, c.patient, ref, index, follow.LatestAttempt, func(task *status.Task, attempt *status.Attempt) error {
		if options.Attempt != 0 {
			c.notify(fmt.Sprintf("==> %s[%d], attempt %d <==", j.Name, index, attempt.Number))
			options.Tail = 0
		}
		options.Attempt = attempt.Number
		err := c.patient.Logs(ctx, w, ref, index, options)
		if follow.LogIsUnreadable(err) && !task.State.Ended() {
			c.notify("warning: " + err.Error()) // a later attempt may yet have a log
			return nil
		}
		return err
	})
}

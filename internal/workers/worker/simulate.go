package worker

import (
	"context"
	"time"

	"example.com/mesos-scheduler/internal/workers/channel"
)

// Simulate is a worker inside this process, whose tasks run nothing: each succeeds
// after the time that taskTime gives for its variables. The channel is the real one.
func Simulate(ctx context.Context, ticket string, taskTime func(variable func(name string) string) (time.Duration, error)) error {
	w, err := newWorker(ticket, simulated(taskTime))
	if err != nil {
		return err
	}
	return w.work(ctx)
}

type simulated func(variable func(name string) string) (time.Duration, error)

func (taskTime simulated) run(ctx context.Context, t *task, starting func()) (channel.Result, bool) {
	starting()
	d, err := taskTime(func(name string) string {
		value, _ := lookUp(t.Env, name)
		return value
	})
	if err != nil {
		return channel.Result{End: channel.Failed, Message: err.Error()}, true
	}
	result := channel.Result{End: channel.Succeeded, Message: describe(0)}
	if limit := t.job.Timeout; limit > 0 && limit < d {
		result, d = channel.Result{End: channel.TimedOut}, limit
	}
	if d > 0 && !pause(ctx, d) {
		result = channel.Result{End: channel.Killed}
	}
	return result, true
}

func (simulated) read(r channel.Read) channel.Chunk { return channel.Chunk{Number: r.Number} }
func (simulated) discard(*channel.Result)           {}

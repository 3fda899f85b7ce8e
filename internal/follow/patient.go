package follow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const (
	// longestWait is how long a server may hold back its answer to a Wait.
	longestWait = time.Second
	// reconnectEvery is the time between tries to reach a server, or to read a log that broke off.
	reconnectEvery = 250 * time.Millisecond
	// triesAfterEnd is how often in a row the log of an attempt that has ended may fail to be read.
	triesAfterEnd = 3
)

// Patient is the Source of a server's clients. It waits for a server that has gone away.
type Patient struct {
	*api.Client
	Patience job.Duration
	// Say is told of an outage.
	Say func(string)
	// waiters counts the calls that wait for the server, so that only the first says so.
	waiters atomic.Int32
}

// PollInterval is long enough to spare the server.
func (*Patient) PollInterval() time.Duration { return 200 * time.Millisecond }

// Wait returns after a second at the latest, unless the server is away.
func (c *Patient) Wait(ctx context.Context, ref string) (status.Job, error) {
	return UntilReached(ctx, c, func() (status.Job, error) { return c.Client.Wait(ctx, ref, longestWait) })
}

// Job outlasts an absence of the server.
func (c *Patient) Job(ctx context.Context, ref string) (status.Job, error) {
	return UntilReached(ctx, c, func() (status.Job, error) { return c.Client.Job(ctx, ref) })
}

// Task outlasts an absence of the server.
func (c *Patient) Task(ctx context.Context, ref string, index int) (status.Task, error) {
	return UntilReached(ctx, c, func() (status.Task, error) { return c.Client.Task(ctx, ref, index) })
}

// UntilReached repeats a request while the server is away, for as long as the client's patience.
func UntilReached[T any](ctx context.Context, c *Patient, ask func() (T, error)) (T, error) {
	value, err := ask()
	if !errors.Is(err, scheduler.ErrUnreachable) {
		return value, err
	}
	if c.waiters.Add(1) == 1 {
		c.Say(fmt.Sprintf("%v; waiting up to %v for it to come back", err, c.Patience))
	}
	defer c.waiters.Add(-1)
	for lost := time.Now(); errors.Is(err, scheduler.ErrUnreachable) && time.Since(lost) < time.Duration(c.Patience); value, err = ask() {
		if err := Sleep(ctx, reconnectEvery); err != nil {
			return value, err
		}
	}
	return value, err
}

// Logs follows a log across outages of the server and of the agent, and goes on
// at the byte where it broke off. With Follow, options must name the attempt.
func (c *Patient) Logs(ctx context.Context, w io.Writer, ref string, index int, options scheduler.LogOptions) error {
	if !options.Follow {
		return c.Client.Logs(ctx, w, ref, index, options)
	}
	log := &resumableLog{client: c.Client, to: w, ref: ref, index: index, options: options}
	for failures, warned := 0, false; ; {
		ended, err := c.attemptHasEnded(ctx, ref, index, options.Attempt)
		if err != nil {
			return err
		}
		before := log.options.From
		if err = log.copyRest(ctx, ended); !mayRecover(err) {
			return err
		}
		if log.options.From > before {
			failures, warned = 0, false
		}
		// There is no limit while the attempt runs, since the server ends it if its agent stays away.
		if ended {
			if failures++; failures == triesAfterEnd || errors.Is(err, scheduler.ErrNotFound) {
				return err
			}
		} else if !warned && !errors.Is(err, scheduler.ErrUnreachable) {
			warned = true
			c.Say(fmt.Sprintf("warning: %v; trying again while the attempt runs", err))
		}
		if err := Sleep(ctx, reconnectEvery); err != nil {
			return err
		}
	}
}

func (c *Patient) attemptHasEnded(ctx context.Context, ref string, index, number int) (bool, error) {
	task, err := c.Task(ctx, ref, index)
	if i := slices.IndexFunc(task.Attempts, func(a status.Attempt) bool { return a.Number == number }); i >= 0 {
		return !task.Attempts[i].Ended.IsZero(), err
	}
	// It is either not launched yet, or so old that the task no longer lists it.
	return task.State.Ended() || slices.ContainsFunc(task.Attempts, func(a status.Attempt) bool { return a.Number > number }), err
}

// mayRecover is true if the server is away, or cannot get the log from the agent.
func mayRecover(err error) bool {
	return errors.Is(err, scheduler.ErrUnreachable) || LogIsUnreadable(err)
}

// LogIsUnreadable is true if the server has answered, but cannot get the log from the agent.
func LogIsUnreadable(err error) bool {
	problem, answered := errors.AsType[*api.Problem](err)
	return answered && (problem.Status == http.StatusNotFound || problem.Status == http.StatusInternalServerError)
}

// resumableLog is a log that is being copied. options.From is the first byte that has not been.
type resumableLog struct {
	client  *api.Client
	to      io.Writer
	ref     string
	index   int
	options scheduler.LogOptions
}

func (l *resumableLog) copyRest(ctx context.Context, ended bool) error {
	switch {
	case l.options.Tail > 0 && ended: // it no longer moves, so a next try can start over
		var tail bytes.Buffer
		err := l.client.Logs(ctx, &tail, l.ref, l.index, l.options)
		if err == nil {
			_, err = tail.WriteTo(l.to)
		}
		return err
	case l.options.Tail > 0: // a next try must start at the same byte, however the log has grown
		size, err := l.client.LogSize(ctx, l.ref, l.index, l.options)
		if err != nil {
			return err
		}
		l.options.From, l.options.Tail = max(0, size-int64(l.options.Tail)), 0
	}
	return l.client.Logs(ctx, l, l.ref, l.index, l.options)
}

func (l *resumableLog) Write(p []byte) (int, error) {
	n, err := l.to.Write(p)
	l.options.From += int64(n)
	return n, err
}

package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// submitPatience is how long a submission whose fate is unknown is repeated.
const submitPatience = time.Minute

// Submit adds jobs whose inputs have been uploaded, and routes. If the request
// may have arrived but its answer has not, it is repeated, which the key makes safe.
func (c *Client) Submit(ctx context.Context, key string, set job.Set) ([]status.Job, error) {
	outcomeUnknown := false
	list, err := backoff.Retry(ctx, func() (jobList, error) {
		list, err := post[jobList](ctx, c, request{path: "/jobs", query: c.ownerQuery(), idempotencyKey: key}, set)
		outcomeUnknown = errors.Is(err, scheduler.ErrUnreachable) && (outcomeUnknown || mayHaveArrived(err))
		if err != nil && !outcomeUnknown {
			return list, backoff.Permanent(err)
		}
		return list, err
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, MaxInterval: 2 * time.Second}),
		backoff.WithMaxElapsedTime(submitPatience))
	if err != nil && outcomeUnknown {
		return nil, fmt.Errorf("%w; the jobs may have been submitted, and a repeat with the idempotency key %s is safe", err, key)
	}
	return list.Jobs, err
}

// mayHaveArrived is true of a connection that broke or went silent, and of a server or proxy that lost the answer.
func mayHaveArrived(err error) bool {
	if problem, answered := errors.AsType[*Problem](err); answered {
		return problem.Status >= http.StatusInternalServerError
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op == "read" || op.Op == "write"
	}
	timeout, ok := errors.AsType[net.Error](err)
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || (ok && timeout.Timeout())
}

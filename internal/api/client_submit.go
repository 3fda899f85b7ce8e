package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const (
	// hashesPerRequest keeps a request for missing inputs within maxOtherJSON.
	hashesPerRequest = 10_000
	uploadsAtOnce    = 4
	// submitPatience is how long a submission whose fate is unknown is repeated.
	submitPatience = time.Minute
)

// Uploaded counts the distinct local inputs of some jobs.
type Uploaded struct {
	// Sent were missing, and Skipped were on the server already.
	Sent, Skipped int
	// Warnings are those of artifacts.Split.
	Warnings []string
}

// Upload fills in the hashes of the jobs' local inputs, and sends those that the server lacks.
func (c *Client) Upload(ctx context.Context, specs []job.Spec) (done Uploaded, _ error) {
	inputs := map[string]job.File{}
	for i := range specs {
		warnings, err := hashInputs(ctx, &specs[i], inputs)
		if err != nil {
			return done, inputFault(ctx, fmt.Errorf("job %s: %w", specs[i].Name, err))
		}
		done.Warnings = append(done.Warnings, warnings...)
	}
	var missing []string
	for hashes := range slices.Chunk(slices.Sorted(maps.Keys(inputs)), hashesPerRequest) {
		list, err := post[hashList](ctx, c, request{path: "/artifacts/missing"}, hashList{hashes})
		if err != nil {
			return done, err
		}
		missing = append(missing, list.SHA256...)
	}
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(uploadsAtOnce)
	for _, sha := range missing {
		if file, ours := inputs[sha]; ours {
			done.Sent++
			uploads.Go(func() error { return c.upload(ctx, file) })
		}
	}
	done.Skipped = len(inputs) - done.Sent
	return done, uploads.Wait()
}

func hashInputs(ctx context.Context, spec *job.Spec, byHash map[string]job.File) (warnings []string, err error) {
	if warnings, err = artifacts.Split(ctx, spec); err != nil {
		return nil, err
	}
	files := []*job.File{spec.Executor}
	for i := range spec.Files {
		files = append(files, &spec.Files[i])
	}
	for _, file := range files {
		if file == nil || file.Source == "" {
			continue
		}
		if err := artifacts.Hash(ctx, file); err != nil {
			return nil, err
		}
		byHash[file.SHA256] = *file
	}
	return warnings, nil
}

// inputFault reports an input that cannot be read as scheduler.ErrInvalid, as the scheduler itself does.
func inputFault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return badRequest("%v", err)
}

// upload streams a file, or a folder as it is archived.
func (c *Client) upload(ctx context.Context, file job.File) error {
	body, pipe := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := artifacts.WriteContent(pipe, file)
		pipe.CloseWithError(err)
		written <- err
	}()
	err := c.copyTo(ctx, io.Discard, request{method: http.MethodPut, path: "/artifacts/" + file.SHA256, body: body, waits: true})
	body.Close()
	if readErr := <-written; readErr != nil && !errors.Is(readErr, io.ErrClosedPipe) {
		return inputFault(ctx, readErr)
	}
	return err
}

// Submit adds jobs whose inputs have been uploaded, and routes. If the request
// may have arrived but its answer has not, it is repeated, which the key makes safe.
func (c *Client) Submit(ctx context.Context, key string, set job.Set) ([]status.Job, error) {
	outcomeUnknown := false
	list, err := backoff.Retry(ctx, func() (jobList, error) {
		list, err := post[jobList](ctx, c, request{path: "/jobs", idempotencyKey: key}, set)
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

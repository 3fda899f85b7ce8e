package master

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// lastingStream is the age at which a stream resets the back-off. Otherwise a
// master that takes each subscription and drops it would be hammered.
const lastingStream = 2 * time.Second

// Handler hears what Run does. Its methods are called one at a time, on Run's
// goroutine.
type Handler interface {
	// Framework is asked before each pass over the masters.
	Framework() *mesos.FrameworkInfo
	// Subscribed is given each new stream, to send calls on.
	Subscribed(*Stream)
	// Event is given every later event, HEARTBEAT and ERROR too. It may block.
	Event(*sched.Event)
	// Disconnected follows the end of each stream, and each failed pass.
	Disconnected(err error)
	// Removed follows Disconnected when the master has removed the framework.
	// The next Framework must have no id.
	Removed()
}

// Run keeps a subscription up until ctx ends or the client is closed, when it
// returns the context's error, or until a *RefusedError or ErrTakenOver comes.
// Once a TEARDOWN has been accepted it subscribes no more, and waits for ctx.
func (c *Client) Run(ctx context.Context, handler Handler) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()

	// With the jitter, pauses start at 25 to 75 ms and end at 5 to 15 s.
	pauses := backoff.ExponentialBackOff{
		InitialInterval:     50 * time.Millisecond,
		MaxInterval:         10 * time.Second,
		Multiplier:          2,
		RandomizationFactor: 0.5,
	}
	for ctx.Err() == nil {
		stream, err := c.Subscribe(ctx, handler.Framework())
		if err == nil {
			start := time.Now()
			err = c.deliver(stream, handler)
			if time.Since(start) >= lastingStream {
				pauses.Reset()
			}
		}
		handler.Disconnected(err)
		switch {
		case isFatal(err):
			return err
		case stream != nil && stream.wasTornDown():
			<-ctx.Done()
		case errors.Is(err, ErrRemoved):
			handler.Removed()
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// deliver hands over a stream's events, and returns why it ended.
func (c *Client) deliver(stream *Stream, handler Handler) error {
	var watch sync.WaitGroup
	defer watch.Wait()
	defer stream.Close()
	if c.address.zookeeper != nil {
		watch.Go(func() { c.endOnElection(stream) })
	}
	handler.Subscribed(stream)
	for {
		event, err := stream.Next()
		if err != nil {
			return err
		}
		handler.Event(event)
	}
}

func isFatal(err error) bool {
	return errors.Is(err, ErrTakenOver) || errors.As(err, new(*RefusedError))
}

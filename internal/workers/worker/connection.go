package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"example.com/mesos-scheduler/internal/workers/channel"
)

// patience is how long a worker tries to reach its scheduler.
type patience struct {
	// first applies until it has been answered once.
	first time.Duration
	// firstWithPeers also outlasts an election.
	firstWithPeers time.Duration
	// idle counts from when it has neither a connection nor a task to run.
	idle time.Duration
	// farewell is the time to hand in results after a SIGTERM.
	farewell time.Duration
}

func usualPatience() patience {
	return patience{first: 10 * time.Second, firstWithPeers: time.Minute, idle: 30 * time.Minute, farewell: time.Second}
}

// dismissal ends the worker. It is empty if nothing is wrong.
type dismissal string

func (d dismissal) Error() string { return "the scheduler has dismissed this worker: " + string(d) }

// stayConnected dials again after each failure, until the worker is to end.
func (w *worker) stayConnected(ctx context.Context) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 1.5, MaxInterval: 2 * time.Second}
	patience, since := w.patience.first, time.Now()
	if len(w.ticket.Peers) > 0 {
		patience = w.patience.firstWithPeers
	}
	for {
		answered, err := w.converse(ctx)
		if why, dismissed := errors.AsType[dismissal](err); dismissed && why == "" {
			return nil
		} else if dismissed {
			return err
		}
		if answered || w.ledger.isBusy() {
			patience, since = w.patience.idle, time.Now()
		}
		if time.Since(since) > patience {
			return fmt.Errorf("the worker cannot reach its scheduler at %s: %w", w.ticket.URL, err)
		}
		w.route.tryNext()
		if !pause(ctx, pauses.NextBackOff()) {
			return nil
		}
	}
}

// converse lasts for one connection, and reports whether the scheduler said anything.
func (w *worker) converse(ctx context.Context) (answered bool, err error) {
	ticket := w.ticket
	ticket.URL = w.route.url()
	conn, err := channel.Dial(ctx, ticket, w.credential)
	if err != nil {
		return false, err
	}
	ctx, hangUp := context.WithCancel(ctx)
	context.AfterFunc(ctx, conn.Close)
	defer w.ledger.hungUp()
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer hangUp()
	if err := conn.Send(w.ledger.everything()); err != nil {
		return false, err
	}
	helpers.Go(func() {
		defer hangUp()
		w.keepReporting(ctx, conn)
	})
	for lastEnv := new(channel.LastEnv); ; answered = true {
		orders, err := conn.Receive()
		if err != nil {
			return answered, err
		}
		for i := range orders.Assign {
			lastEnv.Restore(orders.Assign[i].Env)
		}
		for _, result := range w.ledger.obey(orders) {
			w.runner.discard(&result)
		}
		for _, read := range orders.Reads {
			if err := conn.Send(&channel.Report{Chunk: new(w.runner.read(read))}); err != nil {
				return true, err
			}
		}
		if orders.Exit || orders.Dismissed != "" {
			return true, dismissal(orders.Dismissed)
		}
	}
}

func (w *worker) keepReporting(ctx context.Context, conn *channel.ToScheduler) {
	for heartbeat := time.Tick(channel.Heartbeat); ; {
		select {
		case <-w.ledger.due:
		case <-heartbeat:
		case <-ctx.Done():
			return
		}
		if conn.Send(w.ledger.news()) != nil {
			return
		}
	}
}

package scheduler

// This file joins package workers to the loop.

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/internal/workers"
	"example.com/mesos-scheduler/status"
)

func (s *Scheduler) openHub() (err error) {
	s.hub, err = workers.Open(s.ctx, workers.Config{
		Binary: s.config.WorkerBinary, Local: s.config.embedded(), SavingGrace: cmp.Or(s.config.UnreachableGrace, core.DefaultUnreachableGrace),
		Store: s.store, Results: s.results, Builder: &s.builder, Logger: s.config.Logger,
		Cache: s.keepInCache,
		Connect: func(input core.WorkerConnected) (core.Launch, error) {
			return ask(s.ctx, s, func(c *core.Core) (core.Launch, error) {
				launch := c.WorkerLaunch(input.Worker)
				_, err := s.try(input)
				return launch, err
			})
		},
		Step: func(input core.Input, collections []*results.Collection) {
			s.post(func() {
				s.step(input)
				s.loop.collections = append(s.loop.collections, collections...)
			})
		},
	})
	if err != nil {
		return invalidf("%v", err)
	}
	s.builder.WorkerStart, s.builder.StaticBinary = s.hub.Start, sync.OnceValue(s.hub.StaticBinary)
	s.closers = append(s.closers, s.hub.Close)
	return nil
}

// workerLog returns a log of an attempt in a worker. It is with the worker until
// the result is stored, and stays in the worker's sandbox if that never happens.
func (s *Scheduler) workerLog(id record.AttemptID, attempt *record.Attempt, stream string) sandbox.Pages {
	worker, _ := record.ParseAttemptID(attempt.Worker)
	at, outcome := core.SandboxOf(id, attempt), attempt.Outcome
	return func(ctx context.Context, offset int64) ([]byte, int64, error) {
		if outcome == "" {
			piece, size, liveErr := s.hub.LiveLog(worker, id, stream)(ctx, offset)
			if liveErr == nil {
				return piece, size, nil
			}
			_, latest, err := s.findAttempt(ctx, idRef(id.Job), id.Index, id.Number)
			if outcome = latest.Outcome; err != nil || (outcome == "" && !errors.Is(liveErr, workers.ErrAway)) {
				return nil, 0, cmp.Or(err, liveErr)
			}
		}
		switch whole, err := s.results.WholeLog(id, stream); {
		case whole != nil:
			return whole(ctx, offset)
		case err != nil || outcome == status.OutcomeSucceeded: // an empty log is not stored
			return nil, 0, err
		case s.isFromEarlierCluster(at):
			return nil, 0, sandbox.ErrGone
		}
		return s.sandboxes.Pages(s.locate(at), stream)(ctx, offset)
	}
}

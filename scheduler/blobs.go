package scheduler

import (
	"context"
	"errors"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/inputs"
)

// openBlobs opens the place of inputs and outputs, and brings them there if the state has had another.
func (s *Scheduler) openBlobs() (err error) {
	if s.blobs, err = blobs.OpenPlace(blobs.Config{Location: s.config.Blobs, StateDir: s.config.StateDir, MayRemove: s.store.IsLatest}); err != nil {
		return invalidf("%v", err)
	}
	s.closers = append(s.closers, s.blobs.Close)
	context.AfterFunc(s.ctx, s.blobs.Abort) // a slow bucket must not delay the stop
	if err := s.blobs.MakeHome(s.ctx, s.store, s.config.Logger); errors.Is(err, blobs.ErrUnavailable) {
		return core.Refuse(ErrUnreachable, "%v", err)
	} else if err != nil {
		return invalidf("%v", err)
	}
	s.artifacts = artifacts.OnShelf(s.blobs.Inputs)
	s.artifacts.Hasher.IndexDir = s.config.HashIndexDir
	s.inputs = inputs.NewFinder(s.artifacts, s.store)
	return nil
}

// Package scheduler runs batch jobs and services on Apache Mesos, or on a
// cluster embedded in the process.
//
// [Open] a state directory, [Scheduler.Connect], and [Scheduler.Submit] jobs.
// After a crash, opening the same directory goes on with them.
//
// Inside, one goroutine owns a pure state machine, and never waits for the
// network or the disk: loop.go is the place to start reading.
package scheduler

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/cache"
	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/calls"
	"example.com/mesos-scheduler/internal/events"
	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/internal/master"
	"example.com/mesos-scheduler/internal/reach"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/internal/tokens"
	"example.com/mesos-scheduler/internal/workers"
	"example.com/mesos-scheduler/internal/workqueue"
	"example.com/mesos-scheduler/status"
)

// Scheduler is a Mesos framework. Its methods are safe for concurrent use.
// Those that take a job accept its name, meaning the latest job of that name, or its id.
// OWNER/NAME names the job of another user of a server.
type Scheduler struct {
	config    Config
	store     *store.Store
	blobs     *blobs.Place
	artifacts *artifacts.Store
	inputs    *inputs.Finder
	results   *results.Keeper
	cache     *cache.Cache
	events    *events.Log
	secrets   Secrets
	master    *master.Client
	sandboxes *sandbox.Client
	builder   calls.Builder
	hub       *workers.Hub
	loop      loop
	hold      hold
	reach     reach.Watcher
	tokens    tokens.Ring

	calls     *workqueue.Queue[outgoing]
	downloads *workqueue.Fair

	directory atomic.Pointer[status.Directory]
	ready     atomic.Bool
	// frameworkID is that of the latest subscription.
	frameworkID atomic.Pointer[string]
	// unprovenIdentity is stored once a master has accepted it. After Open only the connection touches it.
	unprovenIdentity *store.Identity
	// submitting orders the commands that read the store before they step the core.
	submitting  sync.Mutex
	connectOnce sync.Once
	tearingDown atomic.Bool

	// ctx ends when the scheduler stops. Its cause is why.
	ctx       context.Context
	stop      context.CancelCauseFunc
	workers   sync.WaitGroup
	closers   []func() error
	closeOnce sync.Once
}

// Open loads the state and starts to take commands. It launches nothing before Connect.
func Open(config Config) (_ *Scheduler, err error) {
	if err := config.applyDefaults(); err != nil {
		return nil, err
	}
	s := &Scheduler{config: config, calls: workqueue.New[outgoing](), downloads: workqueue.NewFair(downloadsAtOnce, downloadsPerAgent)}
	// What the scheduler does by itself is no command of a user, so its context names none.
	s.ctx, s.stop = context.WithCancelCause(caller.With(config.lifetime(), caller.Caller{Admin: true}))
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	snapshot, before, err := s.openState()
	if err != nil {
		return nil, invalidf("%v", err)
	}
	if err := s.checkIdentity(before, snapshot); err != nil {
		return nil, err
	}
	if err := s.openBlobs(); err != nil {
		return nil, err
	}
	if err := s.openHold(before, &snapshot); err != nil {
		return nil, err
	}
	if err := s.openSecrets(); err != nil {
		return nil, err
	}
	if err := s.openCluster(); err != nil {
		return nil, err
	}
	if err := s.openResults(&snapshot, before.ResultsDir); err != nil {
		return nil, err
	}
	s.openCache()
	if err := s.openEvents(); err != nil {
		return nil, err
	}
	s.config.Metrics.WatchRoom(func() bool { return s.checkRoom() != nil })
	port, err := s.listenForAgents(before.ArtifactPort)
	if err != nil {
		return nil, err
	}
	if err := s.openHub(); err != nil {
		return nil, err
	}
	identity, earlierURL := s.identity(port.Number()), earlierURL(port, before.ArtifactPort)
	if before.Master != "" && snapshot.Meta.FrameworkID != "" && identity != before {
		// A mistyped master or principal must not erase the way to the framework.
		s.unprovenIdentity = new(identity)
		before.ArtifactPort, before.ResultsDir = identity.ArtifactPort, identity.ResultsDir
		identity = before
	}
	if err := s.store.SetIdentity(identity); err != nil {
		return nil, err
	}
	if err := s.startLoop(snapshot, before.Master == "", earlierURL); err != nil {
		return nil, err
	}
	s.serveAgents(port)
	s.startWorkers()
	return s, nil
}

func (s *Scheduler) openState() (snapshot record.Snapshot, identity store.Identity, err error) {
	if err := s.openStore(); err != nil {
		return snapshot, identity, err
	}
	if snapshot, err = s.store.Load(); err != nil {
		return snapshot, identity, err
	}
	identity, err = s.store.Identity()
	return snapshot, identity, err
}

func (s *Scheduler) openResults(snapshot *record.Snapshot, oldResultsDir string) (err error) {
	s.results, err = results.Open(results.Config{StateDir: s.config.StateDir, Place: s.blobs, ResultsDir: s.config.ResultsDir, OldResultsDir: oldResultsDir,
		Layout: s.config.layout(), Store: s.store, Sandboxes: s.sandboxes, Logger: s.config.Logger}, snapshot)
	if err == nil {
		s.closers = append(s.closers, s.results.Close)
	}
	return err
}

func (s *Scheduler) identity(artifactPort int) store.Identity {
	c := &s.config
	return store.Identity{Master: s.masterName(), FrameworkName: c.FrameworkName, Role: c.Role, User: c.User,
		Principal: c.MasterAccess.Principal, GPUs: c.GPUs, ArtifactPort: artifactPort, ResultsDir: c.ResultsDir, Origin: s.hold.origin}
}

// checkIdentity refuses the changes of use that would lose jobs or strand tasks.
func (s *Scheduler) checkIdentity(before store.Identity, snapshot record.Snapshot) error {
	dir := s.config.StateDir
	switch {
	case before.Master != "" && s.config.embedded() && snapshot.Meta.FrameworkID != "":
		return invalidf("the state in %s has a framework on %s; name that master, or end it with: scheduler teardown --state %s", dir, before.Master, dir)
	case len(snapshot.Jobs)+len(snapshot.Plans) == 0 || (before.ResultsDir == "") == s.config.keepsOutputs():
		return nil
	case s.config.keepsOutputs():
		return invalidf("the state in %s is that of a run, not of a server; use another directory", dir)
	}
	return invalidf("the state in %s is that of a server, not of a run; use another directory", dir)
}

func (s *Scheduler) startWorkers() {
	context.AfterFunc(s.ctx, s.calls.Abort)
	for range master.Connections {
		s.workers.Go(func() { s.calls.Serve(s.send) })
	}
	s.workers.Go(s.keepHouse)
	s.workers.Go(func() { s.store.MarkAlive(s.ctx) })
	s.workers.Go(func() { s.reach.Run(s.ctx, s.Directory, s.config.Logger) })
}

// Done is closed when the scheduler has stopped, by Close or by a fault.
func (s *Scheduler) Done() <-chan struct{} { return s.ctx.Done() }

// Err returns why the scheduler has stopped, or nil if it has not.
func (s *Scheduler) Err() error { return context.Cause(s.ctx) }

// Close stops the scheduler. Tasks on Mesos keep running, and the next Open
// adopts them. Those on the embedded cluster end with it, and run again.
func (s *Scheduler) Close() (err error) {
	s.closeOnce.Do(func() {
		if s.loop.core != nil {
			s.awaitLogs(s.ctx, 0)
		}
		s.stop(ErrClosed)
		s.workers.Wait()
		s.downloads.Stop()
		if s.loop.core != nil && s.config.Retention == 0 && s.blobs.Location() == "" && errors.Is(s.Err(), ErrClosed) {
			err = s.pruneInputs(time.Now())
		}
		for i := len(s.closers) - 1; i >= 0; i-- {
			err = errors.Join(err, s.closers[i]())
		}
	})
	if err != nil {
		return fmt.Errorf("closing the scheduler: %w", err)
	}
	return nil
}

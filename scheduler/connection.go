package scheduler

import (
	"context"
	"errors"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/master"
	"example.com/mesos-scheduler/status"
)

// connectPatience is how long Connect waits for any master to answer.
const connectPatience = 7 * time.Second

// launchPause keeps a launch that cannot be written out from being tried again at once.
const launchPause = time.Second

// Connect starts to subscribe, and waits for the first subscription. If no
// master answers within a few seconds it returns ErrUnreachable, though the
// scheduler keeps trying. It waits through an election. It returns ErrHeld for a state that is held.
func (s *Scheduler) Connect(ctx context.Context) error {
	if err := s.prepareUnfinishedFolders(ctx); err != nil {
		return err
	}
	if err := s.startConnection(ctx); err != nil {
		return err
	}
	for {
		patience, cancel := context.WithTimeout(ctx, connectPatience)
		lastError, err := await(patience, s, func(*core.Core) (error, bool, error) {
			return s.loop.connectError, s.loop.subscription > 0, s.checkNotHeld()
		})
		cancel()
		if err == nil || errors.Is(err, ErrHeld) || ctx.Err() != nil || s.Err() != nil {
			return err
		}
		if lastError == nil {
			return core.Refuse(ErrUnreachable, "cannot reach the master at %s: no answer within %v; check --master, and that the master is running", s.master, connectPatience)
		}
		if !errors.Is(lastError, master.ErrUnavailable) {
			return core.Refuse(ErrUnreachable, "%v", lastError) // it names the address
		}
	}
}

func (s *Scheduler) startConnection(ctx context.Context) error {
	_, err := ask(ctx, s, func(c *core.Core) (struct{}, error) {
		s.connectOnce.Do(func() {
			handler := &connection{Scheduler: s, registeredAs: c.FrameworkID()}
			handler.ctx, handler.hangUp = context.WithCancel(s.ctx)
			s.workers.Go(handler.run)
		})
		return struct{}{}, nil
	})
	return err
}

// connection passes what the master says on to the loop.
type connection struct {
	*Scheduler
	registeredAs string
	ctx          context.Context
	hangUp       context.CancelFunc
}

func (c *connection) run() {
	defer c.hangUp()
	if !c.awaitTurn() {
		return
	}
	err := c.master.Run(c.ctx, c)
	for c.outlastsEviction(err) {
		err = c.master.Run(c.ctx, c)
	}
	if c.ctx.Err() == nil {
		if errors.Is(err, master.ErrTakenOver) && c.config.Term == nil {
			err = errors.Join(err, c.noteEviction())
		}
		c.stop(core.Refuse(ErrRefused, "%v", err))
	}
}

func (c *connection) Framework() *mesos.FrameworkInfo {
	c.stillLeads() // or else no SUBSCRIBE leaves
	config := &c.config
	info := &mesos.FrameworkInfo{
		Name: config.FrameworkName, User: config.User, Roles: []string{config.Role},
		// Without these two, a restart of the agent or of the scheduler would kill every task.
		Checkpoint: new(true), FailoverTimeout: new(config.FailoverTimeout.Seconds()),
		Capabilities: []mesos.FrameworkInfo_Capability{
			{Type: mesos.FrameworkInfo_Capability_MULTI_ROLE},
			{Type: mesos.FrameworkInfo_Capability_PARTITION_AWARE},
			{Type: mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT},
			{Type: mesos.FrameworkInfo_Capability_TASK_KILLING_STATE},
		},
	}
	if config.GPUs {
		info.Capabilities = append(info.Capabilities, mesos.FrameworkInfo_Capability{Type: mesos.FrameworkInfo_Capability_GPU_RESOURCES})
	}
	if c.registeredAs != "" {
		info.ID = &mesos.FrameworkID{Value: c.registeredAs}
	}
	if config.MasterAccess.Principal != "" {
		info.Principal = &config.MasterAccess.Principal
	}
	if config.WebURL != "" {
		info.WebUiURL = &config.WebURL
	}
	return info
}

func (c *connection) Subscribed(stream *master.Stream) {
	// A peer that was frozen meanwhile has evicted its successor, and must not act on what that one has launched.
	if !c.stillLeads() {
		return
	}
	id := stream.Subscribed.GetFrameworkID().GetValue()
	c.registeredAs = id
	c.frameworkID.Store(&id)
	if identity := c.unprovenIdentity; identity != nil {
		c.unprovenIdentity = nil
		if err := c.store.SetIdentity(*identity); err != nil {
			c.stop(err)
		}
	}
	c.post(func() {
		l := &c.loop
		if l.subscription > 0 || l.connectError != nil {
			c.config.Logger.Info("connected to the master", "leader", stream.Leader, "framework", id)
		}
		l.stream, l.connectError = stream, nil
		l.subscription++
		l.connection = status.Connection{Connected: true, Since: now(), Leader: stream.Leader, Version: stream.Subscribed.GetMasterInfo().GetVersion()}
		c.handle(&sched.Event{Type: sched.Event_SUBSCRIBED, Subscribed: stream.Subscribed})
		l.announce()
	})
}

func (c *connection) Event(event *sched.Event) {
	if c.ctx.Err() == nil {
		c.post(func() { c.handle(event) })
	}
}

func (s *Scheduler) handle(event *sched.Event) {
	if s.keepsBack(event) {
		return
	}
	began := time.Now()
	launched, err := s.try(core.Event{Event: event})
	s.config.Metrics.Event(event.Type, time.Since(began), err)
	if event.Offers != nil {
		s.config.Metrics.Offers(began, event.Offers.Offers, launched)
	}
	if err != nil && event.Type != sched.Event_ERROR { // that one ends the stream, and is reported then
		s.config.Logger.Warn("cannot handle an event", "error", err)
	}
}

func (c *connection) Disconnected(err error) {
	c.post(func() {
		l := &c.loop
		switch {
		case c.tearingDown.Load():
		case l.connection.Connected:
			c.config.Logger.Warn("lost the connection to the master; tasks keep running", "cause", err)
		case errors.Is(err, master.ErrUnavailable) && !errors.Is(l.connectError, master.ErrUnavailable):
			c.config.Logger.Info("waiting for a leading master", "cause", err)
		}
		if l.connection.Connected || l.connection.Since.IsZero() {
			l.connection = status.Connection{Since: now()}
		}
		l.stream, l.connectError, l.connection.Error = nil, err, err.Error()
		c.step(core.Disconnected{})
		l.announce()
	})
}

func (c *connection) Removed() {
	c.registeredAs = ""
	if c.tearingDown.Load() {
		c.hangUp() // that is what we asked for, so no new framework must take its place
	} else {
		c.config.Logger.Warn("the master has removed the framework and killed its tasks; registering anew")
	}
	c.post(func() { c.step(core.FrameworkRemoved{Why: "the master removed the framework"}) })
}

// outgoing is a call with the stream that it was decided on, or nil if that has ended.
type outgoing struct {
	*core.Call
	stream *master.Stream
}

// send runs on one of the workers, each of which has a connection to itself.
func (s *Scheduler) send(call outgoing) {
	fate := core.NotApplied
	if call.stream != nil {
		fate = s.deliver(call)
	}
	if fate == core.Applied {
		for i := range call.Launches {
			s.config.Metrics.Launched(call.Launches[i].Waited)
		}
		if call.Type == sched.Call_DECLINE {
			s.config.Metrics.Declined(len(call.OfferIDs))
		}
	}
	if call.WantsAnswer() {
		s.post(func() { s.step(core.Answered{Call: call.Call, Fate: fate}) })
	}
}

func (s *Scheduler) deliver(call outgoing) core.Fate {
	message, err := s.builder.Message(call.Call)
	if errors.Is(err, blobs.ErrUnavailable) || errors.Is(err, ErrNoRoom) { // the job's table could not be fetched
		s.config.Logger.Warn("cannot launch a task yet", "cause", err)
		select {
		case <-time.After(launchPause):
		case <-s.ctx.Done():
		}
		return core.NotApplied
	} else if err != nil {
		s.stop(err) // only a damaged store can cause this
		return core.NotApplied
	}
	if err = call.stream.Call(s.ctx, message); err == nil {
		return core.Applied
	}
	s.config.Logger.Debug("a call failed", "type", call.Type, "error", err)
	if master.NotApplied(err) {
		return core.NotApplied
	}
	return core.Unknown
}

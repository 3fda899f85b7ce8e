package scheduler

// This file keeps a state that was restored or copied from acting on what may be out of date.

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/master"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/internal/takeover"
	"example.com/mesos-scheduler/status"
)

const (
	lookUpPause = 250 * time.Millisecond
	// disconnectLookUps give the master a moment to notice that a server has stopped.
	disconnectLookUps = 4
)

// hold is in one of three states. A state that may be a copy is in doubt until the master
// has been asked. A held one has a reason. Only a free one subscribes, prunes and posts to the webhook.
type hold struct {
	// origin is that of the state directory. It is empty for a peer, whose state is meant to be a copy.
	origin string
	// elsewhere is set if the state is known to have run in another directory.
	elsewhere bool
	reason    atomic.Pointer[string]
	// free is closed by setFree.
	free    chan struct{}
	setFree func()
	// lifting orders the calls of TakeOver.
	lifting sync.Mutex
	// straysRemain is set from the end of a hold until the tasks that the state does not know are gone.
	straysRemain atomic.Bool
}

func (h *hold) why() string {
	if reason := h.reason.Load(); reason != nil {
		return *reason
	}
	return ""
}

func (h *hold) isFree() bool {
	select {
	case <-h.free:
		return true
	default:
		return false
	}
}

// awaitFree returns false if ctx ends first.
func (h *hold) awaitFree(ctx context.Context) bool {
	select {
	case <-h.free:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Scheduler) openHold(before store.Identity, snapshot *record.Snapshot) error {
	h, release := &s.hold, s.blobs.KeepAll()
	h.free = make(chan struct{})
	h.setFree = sync.OnceFunc(func() {
		release()
		h.reason.Store(nil)
		close(h.free)
	})
	stored, err := s.store.Hold()
	if err == nil {
		h.origin, err = takeover.Origin(s.config.StateDir)
	}
	if err != nil {
		return invalidf("%v", err)
	}
	mayBeCopy := h.origin != before.Origin
	h.elsewhere = mayBeCopy && before.Origin != ""
	if store.IsReplica(s.config.StateDir) { // only a state that a single server has left to the group is in doubt
		h.origin, mayBeCopy = "", h.elsewhere
	}
	switch {
	case stored.Lifted:
		h.straysRemain.Store(true)
		h.setFree()
	case stored != record.Hold{}:
		h.reason.Store(new(describeHold(stored)))
	case mayBeCopy && before.Master != "" && snapshot.Meta.FrameworkID != "": // settleDoubt decides
	case h.elsewhere && s.blobs.Location() != "": // there is no master to ask, and the original's files are at stake
		return s.holdAsCopy()
	default:
		h.setFree()
	}
	return nil
}

func describeHold(stored record.Hold) string {
	if stored.Copied {
		return "this state is a copy of one that another scheduler may be using"
	}
	return "this state was restored from a backup of " + stored.Restored.Format("2006-01-02 15:04:05 MST")
}

// holdAsCopy lasts through restarts, or the copy would take over if it were started while the original restarts.
// A run has no admin to end a hold, so it asks the master at each start.
func (s *Scheduler) holdAsCopy() (err error) {
	stored := record.Hold{Copied: true}
	if s.config.keepsOutputs() {
		err = s.store.SetHold(stored)
	}
	s.hold.reason.Store(new(describeHold(stored)))
	return err
}

// awaitTurn returns true once the scheduler may subscribe.
func (c *connection) awaitTurn() bool {
	if !c.hold.isFree() && c.hold.why() == "" {
		if err := c.settleDoubt(); err != nil {
			c.stop(err)
		}
		c.post(c.loop.announce)
	}
	if !c.hold.awaitFree(c.ctx) {
		return false
	}
	if c.hold.straysRemain.Load() {
		c.workers.Go(c.outwaitStrays)
	}
	return true
}

// settleDoubt tells a copy from a state that was moved, by whether another scheduler has its framework.
func (c *connection) settleDoubt() error {
	for connected := 0; c.ctx.Err() == nil; sleep(c.ctx, lookUpPause) {
		framework, err := c.master.LookUp(c.ctx, c.registeredAs)
		switch silent := errors.Is(err, master.ErrWillNotSay); {
		case silent && c.hold.elsewhere:
			c.hold.reason.Store(new(fmt.Sprintf("this state has been moved or copied, and the master does not say whether another scheduler has its framework (%v)", err)))
			return nil
		case err == nil && framework.ID == "" && c.hold.elsewhere && c.blobs.Location() != "":
			return c.holdAsCopy() // it may be on trial with another master, and would prune the original's files
		case silent, err == nil && !framework.Connected:
			c.hold.setFree()
			return nil
		case errors.As(err, new(*master.RefusedError)):
			return core.Refuse(ErrRefused, "%v", err)
		case err != nil:
			c.Disconnected(err)
			sleep(c.ctx, 4*lookUpPause)
		case connected == disconnectLookUps:
			return c.holdAsCopy()
		default:
			connected++
		}
	}
	return nil
}

// noteEviction has the next start ask the master first, or a reboot would evict the successor in turn.
func (c *connection) noteEviction() error {
	identity, err := c.store.Identity()
	if err != nil {
		return err
	}
	identity.Origin = "evicted"
	return c.store.SetIdentity(identity)
}

// explainWait names the hold, of which the core knows only that it is not connected.
func (h *hold) explainWait(j *status.Job) {
	if why := h.why(); why != "" && j.Waiting != "" {
		j.Waiting = "the server is held, since " + why
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// checkNotHeld refuses new work, a subscription and a teardown.
func (s *Scheduler) checkNotHeld() error {
	why := s.hold.why()
	switch {
	case why == "":
		return nil
	case s.config.keepsOutputs():
		return core.Refuse(ErrHeld, "the server is held, since %s; an admin can see what going on would do with: scheduler take-over", why)
	}
	return core.Refuse(ErrHeld, "%s; stop that scheduler first, or use another state directory", why)
}

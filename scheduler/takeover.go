package scheduler

// This file makes backups, and ends the hold of a state that was restored or copied.

import (
	"context"
	"errors"
	"io"
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/backup"
	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/master"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/takeover"
	"example.com/mesos-scheduler/status"
)

const (
	// strayPatience is the longest that launches wait for strays to end. blindPatience is the wait if the master does not list them.
	strayPatience = 2 * time.Minute
	blindPatience = 15 * time.Second
)

// Backup writes the whole state as one file, for `scheduler restore`. Work goes on meanwhile.
// The file leaves out the key for secrets and the cache of results.
func (s *Scheduler) Backup(ctx context.Context, w io.Writer) error {
	if err := checkAdmin(ctx, "take a backup"); err != nil {
		return err
	}
	if err := s.apply(ctx, core.Mention{Kind: status.EventBackup, Text: "began a backup"}); err != nil {
		return err
	}
	return backup.Write(ctx, w, s.store, s.blobs)
}

func checkAdmin(ctx context.Context, action string) error {
	if !caller.From(ctx).Admin {
		return core.Refuse(ErrForbidden, "only an admin may %s", action)
	}
	return nil
}

func (s *Scheduler) checkMayTakeOver(ctx context.Context) error {
	err := checkAdmin(ctx, "take over")
	if err == nil && s.hold.why() == "" {
		return core.Refuse(ErrConflict, "the server is not held, so there is nothing to take over")
	}
	return err
}

// PlanTakeover asks the master what runs, and says what TakeOver would do. It is ErrConflict unless the scheduler is held.
func (s *Scheduler) PlanTakeover(ctx context.Context) (status.Takeover, error) {
	if err := s.checkMayTakeOver(ctx); err != nil {
		return status.Takeover{}, err
	}
	schedules, err := s.Schedules().List(ctx, status.ScheduleFilter{})
	if err != nil {
		return status.Takeover{}, err
	}
	var frameworkID string
	belief, err := ask(ctx, s, func(c *core.Core) (takeover.Belief, error) {
		frameworkID = c.FrameworkID()
		return takeover.Belief{Jobs: c.Jobs(now(), status.JobFilter{}).Jobs, Attempts: c.AttemptsOnCluster(), Schedules: schedules.Schedules}, nil
	})
	if err != nil {
		return status.Takeover{}, err
	}
	seen := &master.Framework{}
	if frameworkID != "" && !s.config.embedded() {
		seen, err = s.master.LookUp(ctx, frameworkID)
	}
	plan := takeover.Plan(now(), belief, seen)
	if plan.Held, plan.Prunes = s.hold.why(), s.blobs.Location(); err != nil {
		plan.Unknown = err.Error()
	}
	return plan, nil
}

// TakeOver ends the hold. The scheduler then subscribes, which evicts any other that
// has the framework, and kills the tasks that it does not know.
func (s *Scheduler) TakeOver(ctx context.Context) error {
	s.hold.lifting.Lock()
	defer s.hold.lifting.Unlock()
	if err := s.checkMayTakeOver(ctx); err != nil {
		return err
	}
	if err := s.apply(ctx, core.Mention{Kind: status.EventTakeover, Text: "took over, although " + s.hold.why()}); err != nil {
		return err
	}
	if err := s.store.SetHold(record.Hold{Lifted: true}); err != nil {
		return err
	}
	s.hold.straysRemain.Store(true)
	s.hold.setFree()
	return s.apply(context.WithoutCancel(s.ctx), core.Tick{}) // no alarm has rung during the hold
}

// keepsBack runs on the loop. It sets offers aside while a launch could have the id of a stray.
func (s *Scheduler) keepsBack(event *sched.Event) bool {
	switch {
	case !s.hold.straysRemain.Load():
	case event.Type == sched.Event_SUBSCRIBED:
		s.loop.keptBack = nil // offers end with their subscription
	case event.Type == sched.Event_OFFERS || event.Type == sched.Event_RESCIND:
		s.loop.keptBack = append(s.loop.keptBack, event)
		return true
	}
	return false
}

// outwaitStrays lets launches begin once reconciliation has killed the tasks that the state does not know.
func (s *Scheduler) outwaitStrays() {
	id, err := await(s.ctx, s, func(c *core.Core) (string, bool, error) { return c.FrameworkID(), s.loop.stream != nil, nil })
	for began := time.Now(); err == nil && time.Since(began) < strayPatience; sleep(s.ctx, lookUpPause) {
		var attempts []core.AttemptOnCluster
		attempts, err = ask(s.ctx, s, func(c *core.Core) ([]core.AttemptOnCluster, error) { return c.AttemptsOnCluster(), nil })
		seen, failed := s.master.LookUp(s.ctx, id)
		if failed == nil && !takeover.HasStrays(attempts, seen) || errors.Is(failed, master.ErrWillNotSay) && time.Since(began) > blindPatience {
			break
		}
	}
	if err != nil {
		return
	}
	if err := s.store.SetHold(record.Hold{}); err != nil {
		s.stop(err)
	}
	s.post(func() {
		s.hold.straysRemain.Store(false)
		for i := 0; i < len(s.loop.keptBack) && s.loop.stream != nil; i++ {
			s.handle(s.loop.keptBack[i])
		}
		s.loop.keptBack = nil
	})
}

package scheduler

// This file has how a scheduler differs when a peer runs it, for one term.

import (
	"context"
	"errors"
	"time"

	"example.com/mesos-scheduler/internal/master"
	"example.com/mesos-scheduler/internal/store"
)

// evictionPause keeps the leaders of two groups that were given one state from hammering the master.
const evictionPause = 250 * time.Millisecond

func (c *Config) lifetime() context.Context {
	if c.Term != nil {
		return c.Term.Context
	}
	return context.Background()
}

func (s *Scheduler) openStore() (err error) {
	if t := s.config.Term; t != nil {
		s.store = t.Store
	} else if s.store, err = store.Open(s.config.StateDir); err == nil {
		s.closers = append(s.closers, s.store.Close)
	}
	return err
}

func (s *Scheduler) lastAlive() time.Time {
	if t := s.config.Term; t != nil {
		return t.LastAlive
	}
	return s.store.LastAlive()
}

// stillLeads is always true without peers. If it is false, the scheduler has stopped.
func (s *Scheduler) stillLeads() bool { return s.config.Term == nil || s.config.Term.Confirm() == nil }

// outlastsEviction reports whether to subscribe again. Mesos gives the framework to whoever subscribed
// last, and that may be a deposed leader whose SUBSCRIBE was on its way.
func (c *connection) outlastsEviction(err error) bool {
	if c.config.Term == nil || !errors.Is(err, master.ErrTakenOver) {
		return false
	}
	select {
	case <-time.After(evictionPause):
		return c.stillLeads()
	case <-c.ctx.Done():
		return false
	}
}

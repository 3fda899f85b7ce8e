// Package core is the scheduler's state machine: jobs, their tasks, and the
// attempts of those.
//
// It does no I/O and has no goroutine, lock, clock or randomness. Its driver
// gives each thing that happens to [Core.Step], and carries out the [Effects]
// that come back. Whenever the disk is free, the driver calls [Core.Flush],
// commits the batch's writes, and only then carries out the batch's effects.
// That is all it takes for nothing to leave before its cause is on disk.
package core

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/autoscale"
	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/core/schedule"
	"example.com/mesos-scheduler/internal/record"
)

// Core holds all that a scheduler knows. It is not safe for concurrent use.
type Core struct {
	config Config
	clock  clock.Clock

	jobs      jobIndex
	attempts  attemptIndex
	schedules *schedule.Timetable
	routes    map[string]ownedRoute
	users     map[string]*user
	load      autoscale.Load
	// stopping is set by an interrupt or a teardown. Nothing is launched after it.
	stopping bool
	// asker is the user whose command is being applied, or empty.
	asker string

	connection connection
	reconciler reconciler
	offers     offerDesk
	placer     *placement.Placer

	unsettled []*jobState // changed in this step
	effects   Effects     // of this step
	unsaved   unsaved
}

// New returns a core that goes on from what was stored.
func New(config Config, now time.Time, stored record.Snapshot) (*Core, error) {
	c := &Core{config: config.withDefaults(), jobs: newJobIndex(), attempts: newAttemptIndex(), routes: map[string]ownedRoute{}, users: map[string]*user{}}
	c.unsaved.number = 1
	c.clock.MoveTo(now)
	c.connection.start(c)
	c.reconciler.start(c)
	c.offers.start(c)
	c.placer = placement.New(&c.clock, &c.offers)
	c.schedules = schedule.New(&c.clock, firings{c}, c.config.LoadZone)
	return c, c.restore(stored)
}

// Step applies one input and returns what to do at once. An error means that a
// command was refused and changed nothing, or that an event was malformed.
func (c *Core) Step(now time.Time, input Input) (Effects, error) {
	c.clock.MoveTo(now)
	err := input.apply(c)
	c.settle()
	c.offers.runRounds()
	c.settle()
	c.offers.reviveOrSuppress()
	c.reconciler.sendQuestions()
	effects := c.effects
	c.effects = Effects{}
	return effects, err
}

// settle draws the consequences for each job that has changed. Those may change
// further jobs, such as its children.
func (c *Core) settle() {
	for i := 0; i < len(c.unsettled); i++ { //nolint:intrange // the list grows meanwhile
		c.unsettled[i].settle()
	}
	clear(c.unsettled)
	c.unsettled = c.unsettled[:0]
}

// Wake returns when the core next wants a [Tick], or the zero time for never.
func (c *Core) Wake() time.Time { return c.clock.NextAlarm() }

func (Tick) apply(c *Core) error {
	c.clock.Ring()
	return nil
}

// Quiet reports whether nothing runs on the cluster, and no outputs are being saved but those that cannot be.
func (c *Core) Quiet() bool {
	if len(c.attempts.onAgent) > 0 {
		return false
	}
	for a := range c.attempts.saving {
		if !a.savingIsStuck() {
			return false
		}
	}
	return true
}

func (c *Core) notef(level slog.Level, format string, args ...any) {
	c.effects.Notes = append(c.effects.Notes, Note{level, fmt.Sprintf(format, args...)})
}

func without[T comparable](list []T, element T) []T {
	if i := slices.Index(list, element); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}

// Package core is the scheduler's state machine.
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
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

// Core holds all that a scheduler knows. It is not safe for concurrent use.
type Core struct {
	config    Config
	now       time.Time
	alarms    alarms
	alarmsSet uint64

	link     link
	flow     offerFlow
	recovery recovery

	jobs       map[JobID]*jobState
	jobsByAge  []*jobState
	jobsByName map[string][]*jobState // oldest first
	dependents map[string][]*jobState // by a name in their `after`
	services   []*jobState            // those that have not ended
	routes     map[string]job.Route
	lastJobID  JobID

	classes    map[string]*class // only those with work to place
	gpuClasses []*class          // those of them that need GPUs
	bids       []*bid            // that wait for a round, oldest first
	hold       *hold
	portPick   uint64

	agents      map[string]*agent
	agentsByAge []*agent
	avoided     int
	capacity    offers.Resources
	// shareBase follows capacity in jumps, since each move reorders every queue.
	shareBase offers.Resources

	inUse        offers.Resources
	liveAttempts int
	saving       map[*task]bool
	taskTotals   status.Counts
	jobTotals    status.Counts
	interrupted  bool

	touched []*jobState // to settle at the end of this step
	effects Effects     // of this step
	unsaved unsaved
}

// New returns a core that goes on from what was stored.
func New(config Config, now time.Time, stored Snapshot) (*Core, error) {
	c := &Core{
		config:     config.withDefaults(),
		now:        now,
		jobs:       map[JobID]*jobState{},
		jobsByName: map[string][]*jobState{},
		dependents: map[string][]*jobState{},
		routes:     map[string]job.Route{},
		classes:    map[string]*class{},
		agents:     map[string]*agent{},
		saving:     map[*task]bool{},
	}
	c.link.alarm.owner, c.flow.alarm.owner, c.recovery.alarm.owner = &c.link, &c.flow, &c.recovery
	c.recovery.strays = map[string]*stray{}
	return c, c.restore(stored)
}

// Step applies one input and returns what to do at once. An error means that a
// command was refused and changed nothing, or that an event was malformed.
func (c *Core) Step(now time.Time, input Input) (Effects, error) {
	c.now = now
	err := input.apply(c)
	c.settle()
	c.runRounds()
	c.settle()
	c.steerOffers()
	c.sendQuestions()
	effects := c.effects
	c.effects = Effects{}
	return effects, err
}

// settle draws the consequences for each job that changed. Those may change
// further jobs, such as its children.
func (c *Core) settle() {
	for i := 0; i < len(c.touched); i++ { //nolint:intrange // the list grows meanwhile
		j := c.touched[i]
		j.touched = false
		c.settleJob(j)
	}
	clear(c.touched)
	c.touched = c.touched[:0]
}

// Quiet reports whether nothing runs on the cluster and no outputs are being saved.
func (c *Core) Quiet() bool { return c.liveAttempts == 0 && len(c.saving) == 0 }

func (c *Core) notef(level slog.Level, format string, args ...any) {
	c.effects.Notes = append(c.effects.Notes, Note{level, fmt.Sprintf(format, args...)})
}

// backOff doubles first for each earlier try, up to limit.
func backOff(first time.Duration, earlierTries int, limit time.Duration) time.Duration {
	for range earlierTries {
		if first >= limit {
			break
		}
		first *= 2
	}
	return min(first, limit)
}

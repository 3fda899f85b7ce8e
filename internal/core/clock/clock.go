// Package clock is time as the core sees it. The time moves only when the
// core's driver says so, and alarms ring only when it asks.
package clock

import (
	"cmp"
	"time"

	"example.com/mesos-scheduler/internal/core/ranking"
)

// Clock holds the time of the current step, and the alarms that are set.
type Clock struct {
	now       time.Time
	alarms    ranking.Heap[*Alarm]
	alarmsSet uint64
}

// Alarm wakes its owner at a time.
type Alarm struct {
	Owner interface{ Wake() }
	at    Moment
	// order makes alarms of the same instant ring in the order in which they were set.
	order uint64
	place int
}

// Before orders alarms for the heap.
func (a *Alarm) Before(other *Alarm) bool {
	return cmp.Or(cmp.Compare(a.at, other.at), cmp.Compare(a.order, other.order)) < 0
}

// Place belongs to the heap.
func (a *Alarm) Place() *int { return &a.place }

// IsSet reports whether the alarm has yet to ring.
func (a *Alarm) IsSet() bool { return a.place > 0 }

// At returns when a set alarm rings.
func (a *Alarm) At() time.Time { return a.at.Time() }

// MoveTo sets the time.
func (c *Clock) MoveTo(now time.Time) { c.now = now }

// Now returns the time.
func (c *Clock) Now() time.Time { return c.now }

// In returns the time after a delay.
func (c *Clock) In(delay time.Duration) time.Time { return c.now.Add(delay) }

// Since returns how long ago a time was.
func (c *Clock) Since(then time.Time) time.Duration { return c.now.Sub(then) }

// Due reports whether a time is set and has come.
func (c *Clock) Due(at time.Time) bool { return !at.IsZero() && !at.After(c.now) }

// Set sets or moves an alarm. The zero time clears it.
func (c *Clock) Set(a *Alarm, at time.Time) {
	if at.IsZero() {
		c.Clear(a)
	} else if !a.IsSet() || a.at != MomentOf(at) {
		c.alarmsSet++
		a.at, a.order = MomentOf(at), c.alarmsSet
		c.alarms.Put(a)
	}
}

// Clear keeps an alarm from ringing.
func (c *Clock) Clear(a *Alarm) { c.alarms.Remove(a) }

// NextAlarm returns when the next alarm is due, or the zero time if none is set.
func (c *Clock) NextAlarm() time.Time {
	if len(c.alarms) == 0 {
		return time.Time{}
	}
	return c.alarms[0].At()
}

// Ring wakes the owners of all alarms that are due.
func (c *Clock) Ring() {
	for len(c.alarms) > 0 && c.alarms[0].at <= MomentOf(c.now) {
		due := c.alarms[0]
		c.Clear(due)
		due.Owner.Wake()
	}
}

// BackOff doubles first for each earlier try, up to limit.
func BackOff(first time.Duration, earlierTries int, limit time.Duration) time.Duration {
	for range earlierTries {
		if first >= limit {
			break
		}
		first *= 2
	}
	return min(first, limit)
}

package core

import (
	"cmp"
	"time"
)

// alarm wakes its owner at a time. A task that simply runs has none set.
type alarm struct {
	at moment
	// order makes alarms of one instant ring as they were set.
	order uint64
	slot  int
	owner interface{ wake(*Core) }
}

type alarms = ranking[*alarm]

func (a *alarm) before(other *alarm) bool {
	return cmp.Or(cmp.Compare(a.at, other.at), cmp.Compare(a.order, other.order)) < 0
}

func (a *alarm) place() *int { return &a.slot }
func (a *alarm) isSet() bool { return a.slot > 0 }

// setAlarm sets or moves an alarm. The zero time clears it.
func (c *Core) setAlarm(a *alarm, at time.Time) {
	if at.IsZero() {
		c.alarms.remove(a)
	} else if !a.isSet() || a.at != momentOf(at) {
		c.alarmsSet++
		a.at, a.order = momentOf(at), c.alarmsSet
		c.alarms.put(a)
	}
}

// Wake returns when the core next wants a [Tick], or the zero time for never.
func (c *Core) Wake() time.Time {
	if len(c.alarms) == 0 {
		return time.Time{}
	}
	return c.alarms[0].at.time()
}

func (Tick) apply(c *Core) error {
	for len(c.alarms) > 0 && c.alarms[0].at <= momentOf(c.now) {
		due := c.alarms[0]
		c.alarms.remove(due)
		due.owner.wake(c)
	}
	return nil
}

// earliest returns the earlier of two times, where zero means never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// due reports whether a time is set and has come.
func (c *Core) due(at time.Time) bool { return !at.IsZero() && !at.After(c.now) }

package cron

import (
	"time"

	crontab "github.com/netresearch/go-cron"
)

// Times are the times at which something is due. All are whole seconds.
type Times interface {
	// Next returns the first that is later than a time, in the zone.
	Next(after time.Time) time.Time
	// Latest returns the last that is not later than now, given one that is not.
	Latest(due, now time.Time) time.Time
}

// Every returns times that are an interval apart, whatever the zone's clocks do.
func Every(length time.Duration, zone *time.Location) Times { return interval{length, zone} }

type interval struct {
	length time.Duration
	zone   *time.Location
}

func (i interval) Next(after time.Time) time.Time {
	return after.Truncate(time.Second).Add(i.length).In(i.zone)
}

func (i interval) Latest(due, now time.Time) time.Time {
	return due.Add(now.Sub(due).Truncate(i.length)).In(i.zone)
}

// calendar is an expression in a zone. A reading is what the zone's clocks show, written as a time in UTC.
type calendar struct {
	readings *crontab.SpecSchedule
	zone     *time.Location
}

func (c calendar) offsetAt(t time.Time) time.Duration {
	_, seconds := t.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}

func (c calendar) readingAt(t time.Time) time.Time { return t.UTC().Add(c.offsetAt(t)) }

// lastChange returns when the clocks took the offset that they have at a time.
func (c calendar) lastChange(t time.Time) time.Time {
	start, _ := t.In(c.zone).ZoneBounds()
	return start
}

// timesOfDay is an expression that names hours. Each of its readings is due once,
// even if the clocks skip it or show it twice.
type timesOfDay struct{ calendar }

func (d timesOfDay) Next(after time.Time) time.Time {
	for reading := d.readings.Next(d.readingAt(after)); ; reading = d.readings.Next(reading) {
		if due := d.dueAt(reading); due.After(after) {
			return due.In(d.zone)
		}
	}
}

func (d timesOfDay) Latest(due, now time.Time) time.Time { return searchBack(d, due.In(d.zone), now) }

// dueAt returns when the clocks first show a reading, or else when they jump over it.
func (d timesOfDay) dueAt(reading time.Time) time.Time {
	const day = 24 * time.Hour
	byOldOffset, byNewOffset := reading.Add(-d.offsetAt(reading.Add(-day))), reading.Add(-d.offsetAt(reading.Add(day)))
	for _, t := range []time.Time{byOldOffset, byNewOffset} {
		if d.readingAt(t).Equal(reading) {
			return t
		}
	}
	jump := d.lastChange(byOldOffset)
	if jump.Day() != reading.Day() {
		return jump.Add(-time.Second) // the jump ends the day, as in Greenland
	}
	return jump
}

// everyHour is an expression for all hours. It is due whenever the clocks show
// one of its readings, so it keeps its pace through a change.
type everyHour struct{ calendar }

func (h everyHour) Next(after time.Time) time.Time {
	for from := after.Truncate(time.Second).Add(time.Second); ; {
		offset := h.offsetAt(from)
		due := h.readings.Next(from.UTC().Add(offset - time.Second)).Add(-offset)
		change := h.lastChange(due)
		if !change.After(from) {
			return due.In(h.zone)
		}
		for h.lastChange(change.Add(-time.Second)).After(from) {
			change = h.lastChange(change.Add(-time.Second))
		}
		from = change
	}
}

func (h everyHour) Latest(due, now time.Time) time.Time { return searchBack(h, due.In(h.zone), now) }

// searchBack is Latest in a few steps, however many times lie between due and now.
func searchBack(times Times, due, now time.Time) time.Time {
	for span := time.Minute; span < now.Sub(due)/2; span *= 2 {
		if recent := times.Next(now.Add(-span)); !recent.After(now) {
			due = recent
			break
		}
	}
	for next := times.Next(due); !next.After(now); next = times.Next(due) {
		due = next
	}
	return due
}

package core

import (
	"fmt"
	"time"

	"example.com/mesos-scheduler/status"
)

// This file tells the ends of an instance that still matter from those that it has got over.

const (
	// recentEnds is how far back an instance's ends count as recent.
	recentEnds = time.Hour
	// An instance with this many recent ends is flapping, until it has run for
	// twice as long as any of the last so many, and flappingMargin more.
	flappingEnds   = 2
	flappingMargin = 5 * time.Second
)

// describeEnds fills in how an instance has ended unasked, and returns its trouble or "".
func (t *task) describeEnds(described *status.Instance) (trouble string) {
	clock := &t.job.core.clock
	var longest time.Duration
	for i := len(t.past) - 1; i >= 0; i-- {
		past := &t.past[i]
		if past.Outcome == status.OutcomeKilled {
			continue
		}
		if described.LastEnd == nil {
			described.LastEnd = &status.InstanceEnd{Attempt: past.Number, At: past.Ended, Cause: past.Cause}
		}
		if clock.Since(past.Ended) < recentEnds {
			if described.RecentRestarts++; described.RecentRestarts <= flappingEnds {
				longest = max(longest, past.Ended.Sub(past.Launched))
			}
		}
	}
	if described.LastEnd == nil || described.Health == status.HealthDraining {
		return ""
	}
	outlasted := t.current != nil && clock.Since(t.current.launched.Time()) >= 2*longest+flappingMargin
	described.Flapping = described.RecentRestarts >= flappingEnds && !outlasted
	switch {
	case described.Flapping:
		return fmt.Sprintf("instance %d keeps ending, %d times lately: %s", t.index, described.RecentRestarts, described.LastEnd.Cause)
	case t.current == nil || (described.Health != status.HealthHealthy && described.RecentRestarts > 0):
		return fmt.Sprintf("instance %d is %s, and last ended with: %s", t.index, described.Health, described.LastEnd.Cause)
	}
	return ""
}

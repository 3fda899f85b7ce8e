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

// describeEnds fills in how an instance has ended unasked.
func (t *task) describeEnds(described *status.Instance) {
	clock := &t.job.core.clock
	var longest time.Duration
	for i := len(t.past) - 1; i >= 0; i-- {
		past := &t.past[i]
		if past.Outcome == status.OutcomeKilled {
			continue
		}
		if described.LastEnd == nil {
			described.LastEnd = &status.InstanceEnd{Attempt: past.Number, At: past.Ended, Cause: past.Cause, LastLine: past.LastLine}
		}
		if clock.Since(past.Ended) < recentEnds {
			if described.RecentRestarts++; described.RecentRestarts <= flappingEnds {
				longest = max(longest, past.Ended.Sub(past.Launched))
			}
		}
	}
	outlasted := t.current != nil && clock.Since(t.current.launched.Time()) >= 2*longest+flappingMargin
	described.Flapping = described.RecentRestarts >= flappingEnds && !outlasted
}

// troubleOf says what is wrong with an instance now, or returns "". One that has yet to run for the first time is not in trouble.
func troubleOf(i *status.Instance) string {
	switch {
	case i.Health == status.HealthDraining:
	case i.Health == status.HealthUnreachable:
		return fmt.Sprintf("instance %d is on an agent that is unreachable", i.Index)
	case i.Flapping:
		return fmt.Sprintf("instance %d keeps ending, %d times lately: %s", i.Index, i.RecentRestarts, i.LastEnd.Cause)
	case i.Health == status.HealthUnhealthy:
		return fmt.Sprintf("instance %d is unhealthy", i.Index)
	case i.LastEnd != nil && i.Health != status.HealthHealthy:
		return fmt.Sprintf("instance %d has not recovered from its last end: %s", i.Index, i.LastEnd.Cause)
	}
	return ""
}

package core

import (
	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/record"
)

// AttemptOnCluster is an attempt or a worker that has been launched, and has not been seen to end.
type AttemptOnCluster struct {
	ID record.AttemptID
	// Unwanted is set if it is being killed.
	Unwanted bool
}

// AttemptsOnCluster returns them all.
func (c *Core) AttemptsOnCluster() (all []AttemptOnCluster) {
	for _, a := range c.attemptsOnCluster() {
		all = append(all, a.onCluster())
		if w := a.task.worker; w != nil {
			for _, held := range w.held {
				all = append(all, held.onCluster())
			}
		}
	}
	return all
}

func (a *liveAttempt) onCluster() AttemptOnCluster {
	return AttemptOnCluster{a.id(), a.StopReason() != attempt.NotStopping}
}

package core

import (
	"slices"

	"example.com/mesos-scheduler/internal/core/placement"
)

// attemptIndex finds the attempts that have not ended.
type attemptIndex struct {
	onAgent map[*placement.Agent][]*liveAttempt
	saving  map[*liveAttempt]bool
}

func newAttemptIndex() attemptIndex {
	return attemptIndex{onAgent: map[*placement.Agent][]*liveAttempt{}, saving: map[*liveAttempt]bool{}}
}

func (x *attemptIndex) addToAgent(a *liveAttempt) {
	neighbours := x.onAgent[a.seat.Agent]
	a.placeOnAgent, x.onAgent[a.seat.Agent] = int32(len(neighbours)), append(neighbours, a)
}

func (x *attemptIndex) removeFromAgent(a *liveAttempt) {
	neighbours := x.onAgent[a.seat.Agent]
	last := len(neighbours) - 1
	neighbours[a.placeOnAgent], neighbours[last].placeOnAgent = neighbours[last], a.placeOnAgent
	if x.onAgent[a.seat.Agent] = slices.Delete(neighbours, last, last+1); last == 0 {
		delete(x.onAgent, a.seat.Agent)
	}
}

// attemptsOnCluster returns them in a repeatable order.
func (c *Core) attemptsOnCluster() (all []*liveAttempt) {
	for _, agent := range c.placer.Agents() {
		all = append(all, c.attempts.onAgent[agent]...)
	}
	return all
}

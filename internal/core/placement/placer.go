// Package placement decides who gets which room.
//
// It knows the agents, their open offers, and the demands that wait for room.
// It has one test of fit (fit.go), which also explains a wait (explain.go), and
// one way to set room aside (reservation.go). round.go hands out the offers.
package placement

import (
	"log/slog"
	"slices"

	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/core/ranking"
	"example.com/mesos-scheduler/offers"
)

// Listener is told what placement needs done.
type Listener interface {
	// WantDeclinedOffers says that waiting work may now fit what has been declined.
	WantDeclinedOffers()
	// GiveBack declines offers that were held. It must set no filter, since other work may fit them.
	GiveBack(offerIDs []string)
	// ShutDown asks a custom executor to end. It returns false if the master cannot be told now.
	ShutDown(agentID, executorID string) bool
	// ExecutorsChanged says that [Placer.Executors] has a new answer.
	ExecutorsChanged()
	Note(level slog.Level, text string)
}

// Placer is the state of placement.
type Placer struct {
	clock    *clock.Clock
	listener Listener

	agents        map[string]*Agent
	agentsByAge   []*Agent
	avoidedAgents int
	inUse         offers.Resources
	totals        totals
	// absentByHost is nil until a subscription's first offer. Then it has the agents that were idle, by hostname.
	absentByHost map[string][]*Agent
	// shareBase is what shares are measured against. It follows capacity in jumps, since each move reorders all demands.
	shareBase offers.Resources

	// shapes has only those with a waiting demand, and gpuShapes those of them that need GPUs.
	shapes    map[string]*shape
	gpuShapes []*shape
	// gpuShapesReviewed is how many there were at the last Review.
	gpuShapesReviewed int
	// contenders are the shapes that may still find room in the current round.
	contenders ranking.Heap[*shape]

	// unanswered are the offers that wait for a round, oldest first.
	unanswered []*agentOffer
	hold       *hold
	portsGiven uint64
	// fixedPorts are those that any job has asked for by number.
	fixedPorts map[int]bool
}

// New returns a placer that knows no agent and no demand.
func New(clock *clock.Clock, listener Listener) *Placer {
	return &Placer{clock: clock, listener: listener, agents: map[string]*Agent{}, shapes: map[string]*shape{}}
}

// TasksWait reports whether any task waits for nothing but an offer.
func (p *Placer) TasksWait() bool { return len(p.shapes) > 0 }

// Review lets go of room that was set aside for work which no longer waits. Call it after each change.
func (p *Placer) Review() {
	if len(p.gpuShapes) < p.gpuShapesReviewed {
		p.listener.WantDeclinedOffers()
	}
	p.gpuShapesReviewed = len(p.gpuShapes)
	if h := p.hold; h != nil && (!h.demand.Waits() || !p.isStarving(h.demand) || h.agent.Lost()) {
		p.releaseHold()
	}
}

func without[T comparable](list []T, element T) []T {
	if i := slices.Index(list, element); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}

// Package placement decides who gets which room.
//
// It knows the agents, their open offers, and the demands that wait for room.
// It has one test of fit (fit.go), which also explains a wait (explain.go), and
// one way to set room aside (reservation.go). round.go hands out the offers.
// With several users, owner.go, quota.go and preemption.go say who goes first, how far, and at whose cost.
package placement

import (
	"log/slog"
	"slices"

	"example.com/mesos-scheduler/internal/core/clock"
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
	// InStep reports whether we are subscribed, and Mesos has confirmed what runs.
	InStep() bool
	// Occupants lists the tasks that are known to be on an agent.
	Occupants(*Agent) []Occupant
	// Displace kills the task in a seat for a job's sake. It returns false if that is being killed already.
	Displace(s *Seat, by *Job) bool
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

	owners []*Owner
	// launches counts all that there have been.
	launches uint64
	// shapes are those that want offers, and gpuShapes all that need GPUs.
	shapes    map[*shape]bool
	searches  map[string]*offerSearch
	gpuShapes []*shape
	// gpuShapesReviewed is how many there were at the last Review.
	gpuShapesReviewed int
	contest           contest

	// unanswered are the offers that wait for a round, oldest first.
	unanswered []*agentOffer
	hold       *hold
	preemptor  preemptor
	portsGiven uint64
	// fixedPorts are those that any job has asked for by number.
	fixedPorts map[int]bool
}

// New returns a placer that knows no agent and no demand.
func New(clock *clock.Clock, listener Listener) *Placer {
	p := &Placer{clock: clock, listener: listener, agents: map[string]*Agent{}, shapes: map[*shape]bool{}, searches: map[string]*offerSearch{}}
	p.preemptor = preemptor{placer: p, preemptible: map[*Demand]int{}}
	p.preemptor.alarm.Owner = &p.preemptor
	return p
}

// TasksWait reports whether any task waits for nothing but an offer.
func (p *Placer) TasksWait() bool { return len(p.shapes)+len(p.preemptor.pending) > 0 }

// Review lets go of room that was set aside for work which no longer waits. Call it after each change.
func (p *Placer) Review() {
	if len(p.gpuShapes) < p.gpuShapesReviewed {
		p.listener.WantDeclinedOffers()
	}
	p.gpuShapesReviewed = len(p.gpuShapes)
	if h := p.hold; h != nil && (!h.demand.Waits() || !h.demand.shape.wantsOffers || !p.isStarving(h.demand) || h.agent.Lost()) {
		p.releaseHold()
	}
	p.preemptor.watch()
}

func without[T comparable](list []T, element T) []T {
	if i := slices.Index(list, element); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}

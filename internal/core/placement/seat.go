package placement

import "slices"

// Seat is the room that one attempt takes.
type Seat struct {
	Demand *Demand
	Agent  *Agent
	// Ports are those that it has. In a Grant they are in the order of the job's names.
	Ports []int
	// UniqueKeys are the agent's values for the job's `unique` constraints.
	UniqueKeys []string
	// ExecutorID is set for a custom executor.
	ExecutorID string
	// offersBefore is how many offers the agent had made when the seat was taken.
	offersBefore int32
	// taken is set until it is vacated, and displaced once its task is being killed for another.
	taken, displaced bool
}

// runningTasks counts the seats of one demand on an agent.
type runningTasks struct {
	demand *Demand
	count  int
}

// Occupy counts a seat as taken.
func (p *Placer) Occupy(s *Seat) {
	p.count(s, +1)
	s.Agent.measureOccupied(s)
}

// Vacate counts a seat as free. wasRunning is false if its task may have ended long before we knew, or never begun.
func (p *Placer) Vacate(s *Seat, wasRunning bool) {
	if p.count(s, -1); s.displaced {
		claims := &s.Demand.job.Owner.claims
		claims.displaced = claims.displaced.Minus(s.Demand.need.Resources)
	}
	s.Agent.measureVacated(s, wasRunning)
	if len(s.UniqueKeys) > 0 {
		p.listener.WantDeclinedOffers() // other agents with the same value are allowed again
	}
}

func (p *Placer) count(s *Seat, delta int) {
	j, a, change := s.Demand.job, s.Agent, s.Demand.room().times(delta)
	p.inUse, j.inUse, a.inUse = p.inUse.Plus(change.Resources), j.inUse.Plus(change.Resources), a.inUse.plus(change)
	j.running, s.taken = j.running+delta, delta > 0
	if j.Owner.claims.add(s.Demand, delta); s.Demand.preemptible {
		if p.preemptor.preemptible[s.Demand] += delta; p.preemptor.preemptible[s.Demand] == 0 {
			delete(p.preemptor.preemptible, s.Demand)
		}
	}

	i := slices.IndexFunc(a.running, func(r runningTasks) bool { return r.demand == s.Demand })
	if i < 0 {
		i, a.running = len(a.running), append(a.running, runningTasks{demand: s.Demand})
	}
	if a.running[i].count += delta; a.running[i].count == 0 {
		a.running = slices.Delete(a.running, i, i+1)
	}
	for _, key := range s.UniqueKeys {
		if j.uniqueKeys == nil {
			j.uniqueKeys = map[string]int{}
		}
		j.uniqueKeys[key] += delta
	}
	if s.ExecutorID != "" {
		a.addExecutor(s.ExecutorID).countTasks(delta)
	}
}

// roomComingFree returns what is taken on the agent by tasks that will end, other than those of one job.
func (a *Agent) roomComingFree(except *Job) (sum room) {
	for _, r := range a.running {
		if j := r.demand.job; !j.LongLived && j != except {
			sum = sum.plus(r.demand.room().times(r.count))
		}
	}
	return sum
}

package core

import (
	"cmp"
	"slices"

	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/status"
)

// AgentLost reports whether an agent is known to be gone or unreachable.
func (c *Core) AgentLost(id string) bool {
	agent := c.placer.Agent(id)
	return agent != nil && agent.Lost()
}

// Agents returns a page of agents.
func (c *Core) Agents(filter status.AgentFilter) status.AgentPage { return c.placer.Search(filter) }

// Agent returns the agent that an id or a hostname means, with its tasks and its latest offers.
func (c *Core) Agent(ref string) (status.Agent, error) {
	agent := c.placer.Find(ref)
	if agent == nil {
		return status.Agent{}, Refuse(ErrNotFound, "there is no agent %q among those that have made an offer or run a task since the scheduler started", ref)
	}
	described := agent.Describe()
	described.Offers = agent.DescribeOffers()
	for _, a := range c.attempts.onAgent[agent] {
		id := a.id()
		described.Running = append(described.Running, status.AgentTask{JobID: uint64(id.Job), Job: id.Name, Index: id.Index,
			Resources: placement.DescribeResources(a.seat.Demand.Resources()), Attempt: DescribeAttempt(id, new(a.record()), a.Phase())})
	}
	slices.SortFunc(described.Running, func(a, b status.AgentTask) int { return cmp.Or(cmp.Compare(a.JobID, b.JobID), a.Index-b.Index) })
	return described, nil
}

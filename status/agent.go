package status

import "time"

// AgentState is whether an agent is still there to be used.
type AgentState string

// The states of an agent. An offer makes any agent active.
const (
	AgentActive AgentState = "active"
	// AgentDrained has had a task of ours killed because an operator is emptying it.
	AgentDrained AgentState = "drained"
	// AgentSilent has not been heard of since the scheduler last subscribed, though others have made offers.
	AgentSilent AgentState = "silent"
	// AgentLost was reported as failed or unreachable, or was silent when a new agent took its hostname.
	AgentLost AgentState = "lost"
)

// Agent is what the scheduler knows of an agent, from its offers and our tasks there.
type Agent struct {
	ID         string            `json:"id"`
	Hostname   string            `json:"hostname"`
	State      AgentState        `json:"state"`
	Attributes map[string]string `json:"attributes,omitempty"`
	// Capacity is an estimate: the most that it has offered and run for us at once.
	Capacity Resources `json:"capacity"`

	OfferedAt    time.Time `json:"offered_at,omitzero"`
	Offered      Resources `json:"offered"`
	OfferedPorts int       `json:"offered_ports"`
	// Declined says why its last offer was not used, or is empty if it was.
	Declined string `json:"declined,omitempty"`

	InUse Resources `json:"in_use"`
	// Tasks counts our tasks there, by job name.
	Tasks map[string]int `json:"tasks,omitempty"`
	// Workers is how many of those are workers, each of which runs one task at a time.
	Workers int `json:"workers,omitempty"`

	// Lost is true if State is AgentLost.
	Lost         bool      `json:"lost,omitempty"`
	AvoidedUntil time.Time `json:"avoided_until,omitzero"`
	Maintenance  time.Time `json:"maintenance,omitzero"`

	// Running and Offers are given only for an agent that is asked for by itself. The newest offer is first.
	Running []AgentTask `json:"running,omitempty"`
	Offers  []Offer     `json:"offers,omitempty"`
}

// AgentTask is one of our tasks on an agent.
type AgentTask struct {
	JobID     uint64    `json:"job_id"`
	Job       string    `json:"job"`
	Index     int       `json:"index"`
	Resources Resources `json:"resources"`
	Attempt   Attempt   `json:"attempt"`
}

// Offer is all that an agent offered in one round, and how many tasks were launched on it.
type Offer struct {
	At        time.Time `json:"at"`
	Resources Resources `json:"resources"`
	Ports     int       `json:"ports"`
	Launched  int       `json:"launched"`
}

// AgentOrder is a way to sort agents. The empty one is the order first seen.
type AgentOrder string

// The orders. Each lists silent and lost agents last.
const (
	// ByName puts agent9 before agent10.
	ByName AgentOrder = "name"
	// ByTasks, ByCapacity and ByOffer begin with the most tasks, the most CPUs and the latest offer.
	ByTasks    AgentOrder = "tasks"
	ByCapacity AgentOrder = "capacity"
	ByOffer    AgentOrder = "offer"
)

// AgentFilter selects a page of agents.
type AgentFilter struct {
	// Search is a part of a hostname, of an attribute as name=value, or of the
	// name of a job that runs there, in any letter case; or a whole id. It and
	// State match all when empty.
	Search        string
	State         AgentState
	Order         AgentOrder
	Offset, Limit int
}

// AgentPage is one page of agents. Next is the offset of the following page, or zero on the last.
type AgentPage struct {
	Agents []Agent `json:"agents"`
	// Total counts the agents on all pages, and Counts those that the search finds in each state.
	Total  int                `json:"total"`
	Counts map[AgentState]int `json:"counts"`
	Next   int                `json:"next,omitempty"`
}

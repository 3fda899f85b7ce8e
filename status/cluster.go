package status

import "time"

// Overview is the scheduler at a glance.
type Overview struct {
	Framework   string `json:"framework"`
	FrameworkID string `json:"framework_id"`
	// Master is the configured address, without credentials. It is empty on the embedded cluster.
	Master     string     `json:"master"`
	Connection Connection `json:"connection"`
	// Ready is true while subscribed, once Mesos has answered for every running task.
	Ready bool `json:"ready"`
	// ShortOfRoom says how full the disk of the state is while that keeps new work from being taken.
	ShortOfRoom string `json:"short_of_room,omitempty"`
	// WantsOffers is true while a task waits for nothing but an offer. Otherwise offers are suppressed.
	WantsOffers bool `json:"wants_offers"`
	// Jobs and Tasks count all that is stored, by state.
	Jobs   Counts    `json:"jobs"`
	Tasks  Counts    `json:"tasks"`
	Agents int       `json:"agents"`
	InUse  Resources `json:"in_use"`
	// Capacity is an estimate: the most that each agent has offered and run for us at once.
	Capacity Resources `json:"capacity"`
}

// Connection is the state of the subscription.
type Connection struct {
	Connected bool      `json:"connected"`
	Since     time.Time `json:"since,omitzero"`
	Leader    string    `json:"leader,omitempty"`
	Version   string    `json:"version,omitempty"`
	// Error is why there is no connection.
	Error string `json:"error,omitempty"`
}

// Agent is what the scheduler knows of an agent, from its offers and our tasks there.
type Agent struct {
	ID         string            `json:"id"`
	Hostname   string            `json:"hostname"`
	Attributes map[string]string `json:"attributes,omitempty"`

	OfferedAt    time.Time `json:"offered_at,omitzero"`
	Offered      Resources `json:"offered"`
	OfferedPorts int       `json:"offered_ports"`
	// Declined says why its last offer was not used, or is empty if it was.
	Declined string `json:"declined,omitempty"`

	InUse Resources `json:"in_use"`
	// Tasks counts our tasks there, by job name.
	Tasks map[string]int `json:"tasks,omitempty"`

	// Lost is true from Mesos's report of its failure until it offers again.
	Lost         bool      `json:"lost,omitempty"`
	AvoidedUntil time.Time `json:"avoided_until,omitzero"`
	Maintenance  time.Time `json:"maintenance,omitzero"`
}

// AgentPage is one page of agents, in the order first seen. Next is the offset
// of the following page, or zero on the last.
type AgentPage struct {
	Agents []Agent `json:"agents"`
	Total  int     `json:"total"`
	Next   int     `json:"next,omitempty"`
}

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
	// Held says why a state that was restored or copied leaves the cluster alone until an admin takes over.
	Held string `json:"held,omitempty"`
	// ShortOfRoom says how full the disk of the state is while that keeps new work from being taken.
	ShortOfRoom string `json:"short_of_room,omitempty"`
	// WantsOffers is true while a task waits for nothing but an offer. Otherwise offers are suppressed.
	WantsOffers bool `json:"wants_offers"`
	// Jobs and Tasks count all that is stored, by state.
	Jobs  Counts `json:"jobs"`
	Tasks Counts `json:"tasks"`
	// Schedules counts those that are stored, paused or not.
	Schedules int `json:"schedules,omitempty"`
	// Team is true once there has been a user beside the first admin.
	Team bool `json:"team,omitempty"`
	// Agents counts those that are active, and AgentsAway those that are drained, silent or lost.
	Agents     int `json:"agents"`
	AgentsAway int `json:"agents_away"`
	// AgentsUnmeasured are the Agents that have made no offer since the scheduler started. Of them, Capacity has only what is in use.
	AgentsUnmeasured int       `json:"agents_unmeasured"`
	InUse            Resources `json:"in_use"`
	// InUseAway is the part of InUse that is on agents which are away, and so no part of Capacity.
	InUseAway Resources `json:"in_use_away"`
	Workers   int       `json:"workers,omitempty"`
	// Capacity is an estimate: the most that each agent has offered and run for us at once.
	Capacity Resources `json:"capacity"`
	// Gateway is the base URL of the inference gateway. Only a server that runs one sets it.
	Gateway string `json:"gateway,omitempty"`
	// Peer is set by a server that has peers.
	Peer *Peer `json:"peer,omitempty"`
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

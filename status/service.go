package status

import (
	"time"

	"example.com/mesos-scheduler/job"
)

// Service is the part of a job's status that only services have.
type Service struct {
	// Wanted is the number of instances to keep, and Healthy how many take requests.
	Wanted  int `json:"wanted"`
	Healthy int `json:"healthy"`
	// Version counts the distinct specs that were submitted, from 1.
	Version int `json:"version"`
	// RunningVersions are those of the instances that are on an agent, rising. Version need not be among them.
	RunningVersions []int   `json:"running_versions,omitempty"`
	Rollout         Rollout `json:"rollout"`
	// RolloutMessage says how far a rollout has come, or why it stopped.
	RolloutMessage string `json:"rollout_message,omitempty"`
	// StoppedBy is the index of the instance at which a rollout has stopped.
	StoppedBy *int `json:"stopped_by,omitempty"`
	// Trouble says why an instance is down or keeps ending. It is empty once that is over.
	Trouble string `json:"trouble,omitempty"`
	// Warning says so if instances were given an address for discovery that is no longer the scheduler's.
	Warning   string     `json:"warning,omitempty"`
	Instances []Instance `json:"instances"`
}

// Ready reports whether every wanted instance is healthy and of the latest version.
func (s *Service) Ready() bool { return s.Rollout == RolloutDone && s.Healthy >= s.Wanted }

// Rollout is the state of the change from one version of a service to the next.
type Rollout string

// The states of a rollout.
const (
	RolloutDone    Rollout = "done"
	RolloutRunning Rollout = "running"
	RolloutStopped Rollout = "stopped"
)

// Health is the state of an instance.
type Health string

// The states of an instance. Only a healthy one is sent requests.
const (
	HealthPending     Health = "pending"
	HealthStarting    Health = "starting"
	HealthHealthy     Health = "healthy"
	HealthUnhealthy   Health = "unhealthy"
	HealthCrashLoop   Health = "crash-loop"
	HealthUnreachable Health = "unreachable"
	HealthDraining    Health = "draining"
)

// Instance is a task of a service.
type Instance struct {
	Index    int    `json:"index"`
	Version  int    `json:"version"`
	Health   Health `json:"health"`
	Restarts int    `json:"restarts"`
	// RecentRestarts counts those of its kept attempts that ended unasked within the last hour.
	RecentRestarts int `json:"recent_restarts,omitempty"`
	// Flapping is true if it keeps ending, and its present attempt has not yet lasted much longer than those before.
	Flapping bool `json:"flapping,omitempty"`
	// LastEnd is the latest attempt that ended unasked, however long ago.
	LastEnd *InstanceEnd `json:"last_end,omitempty"`
	// Running is whether its process is up, healthy or not.
	Running  bool   `json:"running"`
	AgentID  string `json:"agent_id,omitempty"`
	Hostname string `json:"hostname,omitempty"`
	// Addresses has a host:port for each port name.
	Addresses map[string]string `json:"addresses,omitempty"`
	// Metrics and Models are those that the instance's version declares.
	Metrics *job.Metrics `json:"metrics,omitempty"`
	Models  *job.Models  `json:"models,omitempty"`
	// Check is its health check, if that is of a port.
	Check *job.Health `json:"check,omitempty"`
	// Warning is set, by Scheduler.Job only, if it seems to listen on the wrong address.
	Warning string `json:"warning,omitempty"`
}

// InstanceEnd is why an instance was started again.
type InstanceEnd struct {
	Attempt  int       `json:"attempt"`
	At       time.Time `json:"at"`
	Cause    string    `json:"cause"`
	LastLine string    `json:"last_line,omitempty"`
}

// Directory is a snapshot of all services and routes. It is shared: do not change it.
type Directory struct {
	// Recovered is false from the start until Mesos has confirmed what runs.
	Recovered bool
	// Services are by name.
	Services map[string]Service
	// Routes are sorted by model.
	Routes []job.Route
	// RouteOwners is by model. A route that it lacks is the first admin's.
	RouteOwners map[string]string
	// Models are all that the services declare, with or without a healthy instance, sorted.
	Models []string
}

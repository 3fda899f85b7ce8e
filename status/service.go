package status

import (
	"fmt"
	"time"

	"example.com/mesos-scheduler/job"
)

// Service is the part of a job's status that only services have.
type Service struct {
	// Wanted is the number of instances to keep, and Healthy how many take requests.
	Wanted  int `json:"wanted"`
	Healthy int `json:"healthy"`
	// Autoscale is set while the load decides Wanted.
	Autoscale *Autoscale `json:"autoscale,omitempty"`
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

// Asleep reports whether it has scaled to zero, so that a request would wake it.
func (s *Service) Asleep() bool { return s.Autoscale != nil && s.Wanted == 0 }

// Autoscale is how a service follows its load. A [Directory] has neither InFlight nor Held.
type Autoscale struct {
	// Min, Max, Requests and Idle are those of [job.Autoscale].
	Min      int          `json:"min"`
	Max      int          `json:"max"`
	Requests int          `json:"requests"`
	Idle     job.Duration `json:"idle"`
	// Models are those that a further instance would serve.
	Models []string `json:"models,omitempty"`
	// InFlight is the mean of its requests over the last second, at all gateways, with those that wait for an instance.
	InFlight float64 `json:"in_flight"`
	// Held says why it needs another number of instances than its load calls for, if it does.
	Held string `json:"held,omitempty"`
}

// String describes it in one line.
func (a *Autoscale) String() string {
	text := fmt.Sprintf("%d to %d instances, one for each %d in flight, fewer after %v; %.1f in flight now", a.Min, a.Max, a.Requests, a.Idle, a.InFlight)
	if a.Held != "" {
		text += "; held, since " + a.Held
	}
	return text
}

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
	// ServiceOwners is by name.
	ServiceOwners map[string]string
	// Routes are sorted by model.
	Routes []job.Route
	// RouteOwners is by model. A route that it lacks is the first admin's.
	RouteOwners map[string]string
	// Models are all that the services declare, with or without a healthy instance, sorted.
	Models []string
}

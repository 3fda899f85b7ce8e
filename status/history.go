package status

import (
	"time"

	"example.com/mesos-scheduler/job"
)

// History lists the versions of a service that are kept, newest first.
type History struct {
	Versions []Version `json:"versions"`
	// RollbackTo is where a rollback that names no version would go, or zero.
	RollbackTo int `json:"rollback_to,omitempty"`
}

// Version is one spec of a service, and what became of it.
type Version struct {
	Number int `json:"version"`
	// Current is true of the version that the service is to run.
	Current bool `json:"current,omitempty"`
	// Instances counts those of it that are on an agent.
	Instances int `json:"instances"`
	// Submitted is zero, and Changes empty, if the version was stored without them.
	Submitted time.Time `json:"submitted,omitzero"`
	// Changes are from the version that was current when this one was submitted.
	Changes []Change `json:"changes,omitempty"`
	// Restored is when the service last went back to it, and Restarted when it was last restarted.
	Restored  time.Time      `json:"restored,omitzero"`
	Restarted time.Time      `json:"restarted,omitzero"`
	Outcome   VersionOutcome `json:"outcome"`
	// Message says why its rollout stopped.
	Message string `json:"message,omitempty"`
}

// VersionOutcome is what became of a version of a service.
type VersionOutcome string

// The outcomes of a version.
const (
	// VersionPending is the current version until it is good or has stopped.
	VersionPending VersionOutcome = "pending"
	// VersionGood has been rolled out in full, or as the first version has had a healthy instance.
	VersionGood    VersionOutcome = "good"
	VersionStopped VersionOutcome = "stopped"
	// VersionAbandoned was given up while it was pending.
	VersionAbandoned VersionOutcome = "abandoned"
	// VersionRolledBack was good, until the service went back to an earlier one.
	VersionRolledBack VersionOutcome = "rolled-back"
)

// Change is one key of a job file that differs between two specs. It never holds a value of `env`.
type Change struct {
	// Key is a dotted path, such as "resources.mem" or "env.TOKEN".
	Key string `json:"key"`
	// From is empty if the key is new, and To if it is gone. Long values are cut.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Note says what the two do not show.
	Note string `json:"note,omitempty"`
}

// String reads "resources.mem: 1GiB -> 2GiB".
func (c Change) String() string {
	text := c.Key + ":"
	switch {
	case c.From == "" && c.To == "":
		return text + " " + c.Note
	case c.From == "":
		text += " added " + c.To
	case c.To == "":
		text += " removed " + c.From
	default:
		text += " " + c.From + " -> " + c.To
	}
	if c.Note != "" {
		text += " (" + c.Note + ")"
	}
	return text
}

// Plan is what a submission does, or would do.
type Plan struct {
	Jobs      []Step `json:"jobs"`
	Schedules []Step `json:"schedules,omitempty"`
	Routes    []Step `json:"routes,omitempty"`
}

// Step is what a submission does to one job, to one schedule, or to the route of one model.
type Step struct {
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Version is that of a service afterwards.
	Version int      `json:"version,omitempty"`
	Changes []Change `json:"changes,omitempty"`
}

// Action is the kind of a [Step].
type Action string

// The actions.
const (
	ActionNone   Action = "none"
	ActionCreate Action = "create"
	// ActionUpdate replaces no instance: it changes their number, or a schedule or a route.
	ActionUpdate  Action = "update"
	ActionRollOut Action = "roll-out"
)

// Spec is what a job was asked to be. Values that may be secret read "<hidden>".
type Spec struct {
	Spec job.Spec `json:"spec"`
	// Version is set for a service.
	Version int `json:"version,omitempty"`
	// Followers are the jobs that fire with it, if it has a schedule.
	Followers []job.Spec `json:"followers,omitempty"`
	// ItemsLeftOut names the jobs whose Each is empty because the items would not fit in a job file.
	ItemsLeftOut []string `json:"items_left_out,omitempty"`
}

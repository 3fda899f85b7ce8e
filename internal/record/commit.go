package record

import (
	"time"

	"example.com/mesos-scheduler/job"
)

// Writes are the changes of one commit, to be applied atomically and in this order.
type Writes struct {
	Meta            *Meta
	Users           []User
	Secrets         []Secret
	Receipts        []Receipt
	Items           []Items
	Versions        []*Version
	DroppedVersions []*Version
	Jobs            []Job
	Tasks           []Task
	Manifests       []*Manifest
	Amendments      []Amendment
	DeletedJobs     []JobID

	DeletedSchedules []string
	Plans            []*Plan
	Schedules        []Schedule
	// DroppedItems are those of plans that have been replaced or deleted.
	DroppedItems []JobID

	Events []Event
}

// Empty reports whether there is nothing to commit.
func (w *Writes) Empty() bool {
	return w.Meta == nil && len(w.Users)+len(w.Secrets)+len(w.Receipts)+len(w.Items)+len(w.Versions)+len(w.DroppedVersions)+
		len(w.Jobs)+len(w.Tasks)+len(w.Manifests)+len(w.Amendments)+len(w.DeletedJobs)+
		len(w.DeletedSchedules)+len(w.Plans)+len(w.Schedules)+len(w.DroppedItems)+len(w.Events) == 0
}

// Snapshot is what a core starts from. Tasks that have ended stay on disk.
type Snapshot struct {
	Meta  Meta
	Users []User
	// Jobs are by rising id, and OpenTasks by job and index.
	Jobs      []Job
	Versions  []*Version
	OpenTasks []Task
	// Unsuccessful has the indexes of each job's failed and cancelled tasks.
	Unsuccessful map[JobID][]int
	// Plans and Schedules are by name.
	Plans     []*Plan
	Schedules []Schedule
}

// Meta is what is stored apart from jobs.
type Meta struct {
	FrameworkID string      `json:"framework_id,omitempty"`
	LastJobID   JobID       `json:"last_job_id"`
	Routes      []job.Route `json:"routes,omitempty"`
	// RouteOwners is by model. A route that it lacks is the first admin's.
	RouteOwners map[string]string `json:"route_owners,omitempty"`
	// Executors are stored because an idle one shows in no reconciliation.
	Executors []Executor `json:"executors,omitempty"`
}

// Executor is a custom executor that may be running.
type Executor struct {
	ID    string `json:"id"`
	Agent *Agent `json:"agent"`
}

// Receipt remembers a submission, so that repeating it changes nothing.
type Receipt struct {
	Key    string    `json:"-"`
	Digest string    `json:"digest"`
	Jobs   []JobID   `json:"jobs"`
	Time   time.Time `json:"time,omitzero"`
}

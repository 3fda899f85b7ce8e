package core

import (
	"errors"
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core/tally"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// Input is something that happened: an event from the master, the answer to an
// effect, a user's command, or the passing of time.
type Input interface{ apply(*Core) error }

var _ = []Input{
	Event{}, Disconnected{}, FrameworkRemoved{}, Answered{}, Collected{}, Listed{}, LookedUp{}, LastLine{}, Tick{},
	Asked{}, WorkerConnected{}, WorkerDisconnected{}, WorkerReported{}, ReportLoad{},
	Submit{}, Cancel{}, Retry{}, Scale{}, Restart{}, Rollback{}, Delete{}, DeleteRoute{}, Interrupt{}, Teardown{},
	Trigger{}, Pause{}, Resume{}, DeleteSchedule{}, SetUser{},
}

// The kinds of refused commands.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
	ErrInvalid  = errors.New("invalid")
	// ErrForbidden is a request about what another user owns.
	ErrForbidden = errors.New("forbidden")
	// ErrStale is a command that was built from records which have changed since. Build it again.
	ErrStale = errors.New("stale")
)

// Event is an event from the master. SUBSCRIBED starts a new subscription.
type Event struct{ *sched.Event }

// Disconnected says that the subscription has ended.
type Disconnected struct{}

// FrameworkRemoved says that the framework and all its tasks are no more.
type FrameworkRemoved struct {
	// Why completes "lost: ".
	Why string
	// SandboxesGone is set when the agents went too, as those of the embedded cluster do.
	SandboxesGone bool
}

// Answered says what became of a call for which [Call.WantsAnswer] is true.
type Answered struct {
	Call *Call
	Fate Fate
}

// Fate is what is known of a call.
type Fate int

// The fates of a call.
const (
	Applied Fate = iota
	NotApplied
	// Unknown is a call without an answer. It may yet be applied.
	Unknown
)

// Collected says what became of a [Collect].
type Collected struct {
	Attempt record.AttemptID
	// Manifest lists what was saved. If the core takes the answer, it is stored with the attempt's end.
	Manifest *record.Manifest
	// Unmatched are the patterns that matched nothing.
	Unmatched []string
	// Error is empty on success.
	Error       string
	SandboxGone bool
	// Incurable is set if repeating the download cannot help.
	Incurable bool
	// Passing is set if the fault is a shortage here that will pass, so that it must not end the attempt.
	Passing bool
}

// LastLine is the last that an attempt wrote before its [AttemptEnd]. It is empty if that is nothing, or unknown.
type LastLine struct {
	// Unstarted is set if the attempt never started, so that the line is the fetcher's.
	Unstarted bool

	Attempt record.AttemptID
	Failure tally.Counted
	// From is "stdout" or "stderr".
	Text, From string
}

// ReportLoad says how many requests a gateway has in flight, by service. Those that it leaves out have none.
type ReportLoad struct {
	Gateway  string
	InFlight map[string]float64
}

// Tick says that the time of [Core.Wake] has come.
type Tick struct{}

// Submit adds jobs, schedules and routes, all or none.
type Submit struct {
	Jobs      []NewJob
	Schedules []NewSchedule
	Routes    []job.Route
	// RouteOwner is as the Owner of a NewJob. All the jobs of a submission have one owner.
	RouteOwner string
	// Receipt, if it has a key, is stored with the jobs' ids filled in.
	Receipt record.Receipt
}

// NewJob is a valid spec whose files are in the artifact store.
type NewJob struct {
	Spec job.Spec
	// Owner names a user. Empty means the first admin.
	Owner string
	// Digest tells specs apart. That of a service leaves out its number of instances.
	Digest string
	// ItemsDigest tells lists of items apart.
	ItemsDigest string
	// ScheduledTime is set for a job of a firing.
	ScheduledTime time.Time
}

// Cancel kills a job's tasks and starts no more.
type Cancel struct{ Job record.JobID }

// Retry runs again what has not succeeded in a batch job.
type Retry struct {
	Job record.JobID
	// Tasks are the stored records of its failed and cancelled tasks. With OnlyThese they are
	// in order, and one whose turn never came has only its index.
	Tasks []record.Task
	// Ended is what [Core.Unsuccessful] said before those were read.
	Ended int
	// OnlyThese leaves the job's other tasks as they are. Then Ended does not count.
	OnlyThese bool
	// Mended, if set, replaces the job's spec. Its items must be the same.
	Mended *NewJob
	// Outdated, if set, says how that changes the work of tasks which do not run again.
	Outdated string
}

// Scale sets the number of instances of a service.
type Scale struct {
	Job       record.JobID
	Instances int
}

// Restart replaces every instance of a service with one of the same version.
type Restart struct{ Job record.JobID }

// Rollback rolls a service out to a version that it keeps.
type Rollback struct {
	Job record.JobID
	// Version is zero for the newest good one before the current.
	Version int
}

// Delete forgets a job that has ended.
type Delete struct{ Job record.JobID }

// DeleteRoute forgets a route.
type DeleteRoute struct{ Model string }

// Interrupt kills all tasks and launches no more, but leaves the jobs
// unfinished, so that the next start goes on with them.
type Interrupt struct{}

// Teardown removes the framework from Mesos.
type Teardown struct{}

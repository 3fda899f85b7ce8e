// Package calls writes the core's calls as Mesos messages.
package calls

import (
	"cmp"
	"io"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// Builder knows what a message needs beyond the core's call.
type Builder struct {
	// BaseURL is where agents reach the scheduler, for artifacts and discovery.
	BaseURL string
	// PeerURLs are where they reach each peer, if the scheduler has any.
	PeerURLs []string
	// User is named in every command, as Mesos ignores a change of the framework's user.
	User string
	// UserIsChosen is false if User is only a default, which gives way to the USER of an image under Docker.
	UserIsChosen bool
	// Outputs makes the URLs of the outputs that one job hands to another.
	Outputs *inputs.Links
	// Docker chooses the Docker containerizer for the images of jobs that name none.
	Docker bool
	// StaticBinary, if set, returns the URL of a build of this program that runs in any image, or "".
	StaticBinary func() string
	// SecretsURL returns where an attempt asks for its secrets.
	SecretsURL func(record.AttemptID) string
	// OpenInput reads a local input.
	OpenInput func(job.File) (io.ReadCloser, error)
	// Inputs looks up what a task gets that the others of its job do not.
	Inputs func(version *record.Version, in *record.Inputs, index int) (inputs.Task, error)
	// WorkerStart says how to launch a worker.
	WorkerStart func(worker record.AttemptID) (WorkerStart, error)
}

// DiscoveryURLs returns all URLs that tasks are given for discovery, with spaces between them.
func (b *Builder) DiscoveryURLs() string { return cmp.Or(strings.Join(b.PeerURLs, " "), b.BaseURL) }

// Message returns the call as it goes on the wire, but for the framework id.
func (b *Builder) Message(call *core.Call) (*sched.Call, error) {
	message := &sched.Call{Type: call.Type}
	switch call.Type {
	case sched.Call_ACCEPT:
		tasks := make([]mesos.TaskInfo, len(call.Launches))
		for i := range call.Launches {
			if err := b.task(&tasks[i], call.AgentID, &call.Launches[i]); err != nil {
				return nil, err
			}
		}
		launch := mesos.Offer_Operation{Type: mesos.Offer_Operation_LAUNCH, Launch: &mesos.Offer_Operation_Launch{TaskInfos: tasks}}
		message.Accept = &sched.Call_Accept{OfferIDs: offerIDs(call), Operations: []mesos.Offer_Operation{launch}, Filters: filters(call)}
	case sched.Call_DECLINE:
		message.Decline = &sched.Call_Decline{OfferIDs: offerIDs(call), Filters: filters(call)}
	case sched.Call_ACKNOWLEDGE:
		message.Acknowledge = &sched.Call_Acknowledge{AgentID: mesos.AgentID{Value: call.AgentID}, TaskID: mesos.TaskID{Value: call.TaskID}, UUID: call.UUID}
	case sched.Call_KILL:
		message.Kill = &sched.Call_Kill{TaskID: mesos.TaskID{Value: call.TaskID}, AgentID: optionalAgent(call.AgentID)}
	case sched.Call_SHUTDOWN:
		message.Shutdown = &sched.Call_Shutdown{ExecutorID: mesos.ExecutorID{Value: call.ExecutorID}, AgentID: mesos.AgentID{Value: call.AgentID}}
	case sched.Call_RECONCILE:
		message.Reconcile = &sched.Call_Reconcile{}
		for _, q := range call.Questions {
			message.Reconcile.Tasks = append(message.Reconcile.Tasks, sched.Call_Reconcile_Task{TaskID: mesos.TaskID{Value: q.TaskID}, AgentID: optionalAgent(q.AgentID)})
		}
	}
	return message, nil
}

func offerIDs(call *core.Call) []mesos.OfferID {
	ids := make([]mesos.OfferID, len(call.OfferIDs))
	for i, id := range call.OfferIDs {
		ids[i].Value = id
	}
	return ids
}

// filters is always set, since Mesos reads a missing filter as one of 5 seconds.
func filters(call *core.Call) *mesos.Filters {
	return &mesos.Filters{RefuseSeconds: new(call.RefuseFor.Seconds())}
}

func optionalAgent(id string) *mesos.AgentID {
	if id == "" {
		return nil
	}
	return &mesos.AgentID{Value: id}
}

package mesosstatus

import (
	"slices"
	"strings"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/job"
)

// The Docker executor passes on the exit status of "docker run", and nothing else.
const (
	dockerFailed = "Container exited with status 125"
	dockerKilled = "Container exited with status 137"
)

// imageFaults gives plain causes for what agents say when they cannot start an image.
var imageFaults = []struct{ inMessage, cause string }{
	{"Unsupported manifest MIME type", "the Mesos containerizer cannot pull an OCI or multi-platform image; use containerizer: docker"},
	{"'404 Not Found' when trying to get the manifest", "the registry has no such image, or only as an OCI image, which the Mesos containerizer cannot pull; " +
		"check its name, or use containerizer: docker"},
	{"401 Unauthorized", "the registry wants a login, or has no such image; give the job the input " + job.RegistryLoginPath},
	{"no basic auth credentials", "the registry wants a login; give the job the input " + job.RegistryLoginPath},
	{"Unsupported container image type", "the agent's Mesos containerizer runs no images; start it with --image_providers=docker, or use containerizer: docker"},
	{"None of the enabled containerizers", "the agent lacks the job's containerizer; add it to the agent's --containerizers, or choose the other one"},
	{"Unknown CNI network", "the agent has no CNI network mesos-bridge; set one up, or use containerizer: docker"},
}

// explainImage rewords the end of a task that has an image.
func explainImage(event *attempt.Event, spec *job.Spec) {
	e := &event.Ending
	switch {
	case e.Way == attempt.FailedToLaunch:
		for _, fault := range imageFaults {
			if strings.Contains(e.Message, fault.inMessage) {
				e.Cause = fault.cause
			}
		}
	case e.Way == attempt.Failed && e.Message == dockerFailed:
		event.IfUnstarted = &attempt.Ending{Way: attempt.FailedToLaunch, Cause: "Docker could not start the container", Message: e.Message}
	default:
		ExplainDockerKill(e, spec)
	}
}

// ExplainDockerKill takes a failure by SIGKILL under Docker for one of memory, since nothing says who sent it.
// A job that lists the exit status in retry_on keeps that, unless it has a max_mem.
func ExplainDockerKill(e *attempt.Ending, spec *job.Spec) {
	if e.Way != attempt.Failed || e.Code == attempt.CodeTimeout || e.Message != dockerKilled {
		return
	}
	e.Cause = "killed, probably for going over its memory limit (exit status 137)"
	if spec.Resources.MaxMemMiB > 0 || !slices.Contains(spec.RetryOn, e.Code) {
		e.Code = attempt.CodeMemory
	}
}

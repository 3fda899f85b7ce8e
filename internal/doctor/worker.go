package doctor

import (
	"context"
	"errors"
	"strings"
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

func (e *exam) checkWorker(ctx context.Context) (finding, cure string, err error) {
	if !e.wantsWorkers {
		return "not checked, since workers are turned off", "", nil
	}
	_, err = e.scheduler.Submit(ctx, job.Set{Jobs: []job.Spec{{
		Name: "worker", Command: job.Command{Shell: "true"}, Workers: job.WorkersAlways, Resources: job.Resources{CPUs: 0.01, MemMiB: 32}}}})
	if err != nil {
		return "", "", err
	}
	cure = "agents must be able to run this program, or that of --worker-binary, and a proxy at --advertise must let connections be upgraded; " +
		"the worker's stderr on the agent says more. Until then, short tasks only run slower"
	for ; ; time.Sleep(20 * time.Millisecond) {
		j, err := e.scheduler.Job(ctx, "worker")
		if err != nil {
			return "", cure, err
		}
		if failure, _, retried := strings.Cut(j.Waiting, "; it is tried again"); retried {
			return "", cure, errors.New(failure)
		}
		if j.Tasks.Ended() > 0 {
			attempt, err := e.awaitAttempt(ctx, "worker", ended)
			if err == nil && attempt.Outcome != status.OutcomeSucceeded {
				err = failureOf(attempt)
			}
			return "a task ran in a worker on " + attempt.Hostname, cure, err
		}
	}
}

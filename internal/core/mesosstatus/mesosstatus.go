// Package mesosstatus turns a Mesos task status into an attempt's event. It is
// the one place that knows what Mesos's states and reasons mean.
package mesosstatus

import (
	"fmt"
	"slices"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/job"
)

// Read returns the event that a status stands for. spec is what the attempt
// runs, or nil if that is not known. For a state that we do not know, it returns an
// error beside an event that takes the attempt for unreachable.
func Read(s *mesos.TaskStatus, spec *job.Spec) (attempt.Event, error) {
	// Only an agent's updates have a uuid. The master's are never resent.
	e := attempt.Event{FirstHand: len(s.UUID) > 0, Health: healthOf(s)}
	if e.FirstHand && s.GetTimestamp() > 0 {
		e.At = time.UnixMicro(int64(s.GetTimestamp() * 1e6)).UTC()
	}
	hasImage := spec != nil && spec.Image != ""
	switch state := s.GetState(); state {
	case mesos.TASK_STAGING:
		e.Kind = attempt.IsStaging
	case mesos.TASK_STARTING:
		if e.Kind = attempt.IsStarting; hasImage {
			e.Kind = attempt.IsStaging // the Docker executor says this before it tries to start the container
		}
	case mesos.TASK_RUNNING:
		e.Kind = attempt.IsRunning
	case mesos.TASK_KILLING:
		e.Kind = attempt.IsKilling
	case mesos.TASK_FINISHED, mesos.TASK_FAILED, mesos.TASK_KILLED, mesos.TASK_ERROR,
		mesos.TASK_DROPPED, mesos.TASK_LOST, mesos.TASK_GONE, mesos.TASK_GONE_BY_OPERATOR:
		e.Ending = attempt.Ending{Way: wayOf(s, spec != nil && spec.Executor != nil), Cause: causeOf(s), Message: Clip(s.GetMessage()), SecondHand: isSecondHand(s)}
		switch e.Ending.Way {
		case attempt.Failed:
			e.Ending.Code = codeOf(s)
		case attempt.KilledUnhealthy:
			explainCheck(&e.Ending, spec)
		}
		if hasImage {
			explainImage(&e, spec)
		}
		e.Kind = kindOfEnd(s, &e.Ending)
		e.Ending.Excused = e.Kind == attempt.LaunchRefused // an offer that was rescinded says nothing of the task
	default:
		e.Kind, e.Outage, e.Ending.Message = attempt.BecameUnreachable, s.UnreachableTime.GetNanoseconds(), Clip(s.GetMessage())
		if reasonIs(s, mesos.REASON_RECONCILIATION) {
			e.Kind = attempt.FoundUnreachable
		}
		if state != mesos.TASK_UNREACHABLE && state != mesos.TASK_UNKNOWN {
			return e, fmt.Errorf("unknown task state %d", state)
		}
	}
	return e, nil
}

func healthOf(s *mesos.TaskStatus) attempt.Health {
	switch {
	case s.Healthy == nil:
		return attempt.Unchecked
	case *s.Healthy:
		return attempt.Healthy
	}
	return attempt.Unhealthy
}

func kindOfEnd(s *mesos.TaskStatus, ending *attempt.Ending) attempt.Kind {
	switch {
	case len(s.UUID) > 0:
		return attempt.Exited
	case reasonIs(s, mesos.REASON_INVALID_OFFERS):
		return attempt.LaunchRefused
	case ending.Way == attempt.Invalid:
		return attempt.LaunchInvalid
	case ending.SecondHand && s.GetState() == mesos.TASK_FAILED:
		return attempt.FailedSecondHand
	case !ending.SecondHand && reasonIs(s, mesos.REASON_RECONCILIATION):
		return attempt.NotFound
	}
	return attempt.Exited
}

func wayOf(s *mesos.TaskStatus, customExecutor bool) attempt.Way {
	switch state := s.GetState(); {
	case state == mesos.TASK_FINISHED:
		return attempt.Succeeded
	case reasonIs(s, mesos.REASON_INVALID_OFFERS):
		return attempt.Dropped
	case state == mesos.TASK_FAILED:
		return wayOfFailure(s)
	case state == mesos.TASK_KILLED:
		return wayOfKill(s)
	case state == mesos.TASK_ERROR && customExecutor && strings.Contains(s.GetMessage(), "more than available"):
		return attempt.Dropped // its executor exited after the offer had listed it
	case state == mesos.TASK_ERROR:
		return attempt.Invalid
	case state == mesos.TASK_DROPPED && reasonIs(s, mesos.REASON_EXECUTOR_TERMINATED):
		return attempt.FailedToLaunch // as for a user who does not exist on the agent
	case state == mesos.TASK_DROPPED:
		return attempt.Dropped
	case state == mesos.TASK_GONE:
		return attempt.Gone
	}
	return attempt.WrittenOff // a task that is LOST or GONE_BY_OPERATOR can come back
}

func wayOfFailure(s *mesos.TaskStatus) attempt.Way {
	switch {
	case reasonIs(s, mesos.REASON_CONTAINER_LAUNCH_FAILED, mesos.REASON_EXECUTOR_REGISTRATION_TIMEOUT):
		return attempt.FailedToLaunch
	case reasonIs(s, mesos.REASON_EXECUTOR_TERMINATED, mesos.REASON_COMMAND_EXECUTOR_FAILED):
		return attempt.ExecutorDied
	}
	return attempt.Failed
}

func wayOfKill(s *mesos.TaskStatus) attempt.Way {
	switch {
	case reasonIs(s, mesos.REASON_AGENT_DRAINING):
		return attempt.Gone
	case healthOf(s) == attempt.Unhealthy:
		return attempt.KilledUnhealthy
	case reasonIs(s, mesos.REASON_TASK_KILLED_DURING_LAUNCH):
		return attempt.KilledUnstarted
	}
	return attempt.Killed
}

// isSecondHand reports whether the master repeats an end that the agent told it of.
// It leaves out the reason and the exit status. The agent's own update follows.
func isSecondHand(s *mesos.TaskStatus) bool {
	state := s.GetState()
	return len(s.UUID) == 0 && reasonIs(s, mesos.REASON_RECONCILIATION, mesos.REASON_AGENT_REREGISTERED) &&
		(state == mesos.TASK_FINISHED || state == mesos.TASK_FAILED || state == mesos.TASK_KILLED)
}

// reasonIs tests the pointer, since GetReason makes up a reason where there is none.
func reasonIs(s *mesos.TaskStatus, reasons ...mesos.TaskStatus_Reason) bool {
	return s.Reason != nil && slices.Contains(reasons, *s.Reason)
}

// SaysDraining reports whether a status shows that an operator is emptying its agent.
func SaysDraining(s *mesos.TaskStatus) bool { return reasonIs(s, mesos.REASON_AGENT_DRAINING) }

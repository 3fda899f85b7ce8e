package core

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/status"
)

// verdict is our reading of how an attempt ended. Whose fault it was decides what follows.
type verdict struct {
	outcome        status.Outcome
	cause, message string
	// launchFault marks a failure to start that lies with the job or the agent, not with chance.
	launchFault bool
	// writtenOff marks an attempt that may yet report in.
	writtenOff bool
	// uncounted marks a loss that does not count towards MaxLosses.
	uncounted bool
	hearsay   bool
}

// reasonIs tests the pointer, since GetReason makes up a reason where there is none.
func reasonIs(s *mesos.TaskStatus, reasons ...mesos.TaskStatus_Reason) bool {
	for _, reason := range reasons {
		if s.Reason != nil && *s.Reason == reason {
			return true
		}
	}
	return false
}

// judge reads a terminal update.
func judge(t *task, s *mesos.TaskStatus) verdict {
	v := verdict{message: clip(s.GetMessage()), cause: causeOf(s), hearsay: isHearsay(s)}
	switch s.GetState() {
	case mesos.TASK_FINISHED:
		v.outcome = status.OutcomeSucceeded
	case mesos.TASK_FAILED:
		v.outcome = status.OutcomeFailed
		if reasonIs(s, mesos.REASON_CONTAINER_LAUNCH_FAILED, mesos.REASON_EXECUTOR_REGISTRATION_TIMEOUT) {
			v.outcome, v.launchFault = status.OutcomeDropped, true
		} else if reasonIs(s, mesos.REASON_EXECUTOR_TERMINATED, mesos.REASON_COMMAND_EXECUTOR_FAILED) {
			v.outcome, v.launchFault = status.OutcomeLost, t.phase == staging && !t.restored
		}
	case mesos.TASK_KILLED:
		judgeKill(t, s, &v)
	case mesos.TASK_ERROR:
		v.outcome = status.OutcomeInvalid
		if t.attempt().ExecutorID != "" && strings.Contains(v.message, "more than available") {
			v.outcome = status.OutcomeDropped // its executor exited after the offer had listed it
		}
	case mesos.TASK_DROPPED:
		v.outcome, v.launchFault = status.OutcomeDropped, reasonIs(s, mesos.REASON_EXECUTOR_TERMINATED)
	case mesos.TASK_GONE:
		v.outcome = status.OutcomeLost
	default: // LOST and GONE_BY_OPERATOR
		v.outcome, v.writtenOff = status.OutcomeLost, true
	}
	return v
}

func judgeKill(t *task, s *mesos.TaskStatus, v *verdict) {
	// A draining instance has its reason long before it is sent a KILL.
	asked := t.killedFor
	if asked == killRetired && t.kills == 0 {
		asked = notKilled
	}
	switch {
	case reasonIs(s, mesos.REASON_AGENT_DRAINING):
		v.outcome, v.cause = status.OutcomeLost, "its agent was drained"
	case asked != notKilled && asked != killStuck:
		v.outcome, v.cause = status.OutcomeKilled, asked.String()
	case s.Healthy != nil && !*s.Healthy:
		v.outcome, v.cause = status.OutcomeFailed, "failed its health check"
	case asked == killStuck:
		v.outcome, v.cause, v.launchFault = status.OutcomeLost, asked.String(), true
		if reasonIs(s, mesos.REASON_TASK_KILLED_DURING_LAUNCH) {
			v.outcome = status.OutcomeDropped
		}
	default:
		v.outcome, v.cause = status.OutcomeLost, "killed by someone else"
	}
}

// isHearsay reports whether the master repeats an end that the agent told it of.
// It leaves out the reason and the exit status; the agent's own update follows.
func isHearsay(s *mesos.TaskStatus) bool {
	state := s.GetState()
	return len(s.UUID) == 0 && reasonIs(s, mesos.REASON_RECONCILIATION, mesos.REASON_AGENT_REREGISTERED) &&
		(state == mesos.TASK_FINISHED || state == mesos.TASK_FAILED || state == mesos.TASK_KILLED)
}

var (
	// Mesos gives an exit status only in words.
	exitPattern   = regexp.MustCompile(`^(?:Command|Container) exited with status (\d+)`)
	signalPattern = regexp.MustCompile(`^(?:Command|Container) terminated with signal (.+)`)
	// idPattern finds what makes equal faults read differently: ids, and paths with ids in them.
	idPattern = regexp.MustCompile(`[^\s']*[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}[^\s']*`)
)

func exitStatus(message string) *int {
	if match := exitPattern.FindStringSubmatch(message); match != nil {
		if number, err := strconv.Atoi(match[1]); err == nil {
			return &number
		}
	}
	return nil
}

// causeOf words an end so that tasks which failed alike have the same cause.
func causeOf(s *mesos.TaskStatus) string {
	message := s.GetMessage()
	switch {
	case s.GetState() == mesos.TASK_FINISHED:
		return ""
	case reasonIs(s, mesos.REASON_MAX_COMPLETION_TIME_REACHED):
		return "timed out"
	case reasonIs(s, mesos.REASON_CONTAINER_LIMITATION_MEMORY):
		return "went over its memory limit"
	case reasonIs(s, mesos.REASON_CONTAINER_LIMITATION_DISK):
		return "went over its disk limit"
	case isHearsay(s):
		return "ended as " + s.GetState().String() + " while the scheduler was away"
	}
	if exit := exitStatus(message); exit != nil {
		return "exit status " + strconv.Itoa(*exit)
	}
	if match := signalPattern.FindStringSubmatch(message); match != nil {
		return "signal " + match[1]
	}
	return cmp.Or(clip(idPattern.ReplaceAllString(message, "…")), s.GetState().String())
}

// clip bounds what an executor can make us store.
func clip(message string) string {
	const limit = 1000
	if len(message) > limit {
		return strings.ToValidUTF8(message[:limit], "") + "…"
	}
	return message
}

package mesosstatus

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/job"
)

const timedOut = "timed out"

var (
	exitPattern   = regexp.MustCompile(`^(?:Command|Container) exited with status (\d+)`)
	signalPattern = regexp.MustCompile(`^(?:Command|Container) terminated with signal (.+)`)
	// idPattern finds what makes equal faults read differently: ids, and paths with ids in them.
	idPattern = regexp.MustCompile(`[^\s']*[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}[^\s']*`)
)

// ExitStatus finds the exit status in a status's message, as Mesos has no field for it. It is nil if there is none.
func ExitStatus(message string) *int {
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
	case s.GetState() == mesos.TASK_KILLED && reasonIs(s, mesos.REASON_AGENT_DRAINING):
		return "its agent was drained"
	case reasonIs(s, mesos.REASON_MAX_COMPLETION_TIME_REACHED):
		return timedOut
	case reasonIs(s, mesos.REASON_CONTAINER_LIMITATION_MEMORY):
		return "went over its memory limit"
	case reasonIs(s, mesos.REASON_CONTAINER_LIMITATION_DISK):
		return "went over its disk limit"
	case isSecondHand(s):
		return "ended as " + s.GetState().String() + " while the scheduler was away"
	}
	if exit := ExitStatus(message); exit != nil {
		return "exit status " + strconv.Itoa(*exit)
	}
	if match := signalPattern.FindStringSubmatch(message); match != nil {
		return "signal " + match[1]
	}
	return cmp.Or(Clip(idPattern.ReplaceAllString(message, "…")), s.GetState().String())
}

// codeOf names a failure as retry_on does.
func codeOf(s *mesos.TaskStatus) string {
	switch exit := ExitStatus(s.GetMessage()); {
	case reasonIs(s, mesos.REASON_MAX_COMPLETION_TIME_REACHED):
		return attempt.CodeTimeout
	case reasonIs(s, mesos.REASON_CONTAINER_LIMITATION_MEMORY):
		return attempt.CodeMemory
	case reasonIs(s, mesos.REASON_CONTAINER_LIMITATION_DISK):
		return attempt.CodeDisk
	case exit != nil:
		return strconv.Itoa(*exit)
	case signalPattern.MatchString(s.GetMessage()):
		return attempt.CodeSignal
	}
	return ""
}

// explainCheck says what a kill for a failed health check stands for.
func explainCheck(e *attempt.Ending, spec *job.Spec) {
	e.Cause = "failed its health check"
	switch {
	case spec == nil:
	case spec.Timeout > 0:
		// Package calls launches a timeout as a check that fails. The agent has no better cause to add.
		e.Way, e.Cause, e.Code, e.SecondHand = attempt.Failed, timedOut, attempt.CodeTimeout, false
	case spec.Service != nil && spec.Service.Health != nil && spec.Service.Health.Command == "":
		e.Cause += " on 127.0.0.1" // not on the address that requests go to
	}
}

// Clip bounds how much of a message from the cluster we store.
func Clip(message string) string {
	const limit = 1000
	if len(message) > limit {
		return strings.ToValidUTF8(message[:limit], "") + "…"
	}
	return message
}

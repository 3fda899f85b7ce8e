package mesosstatus

import (
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/job"
)

func TestRead(t *testing.T) {
	const agent, master = true, false
	for _, c := range []struct {
		firstHand bool
		state     mesos.TaskState
		reason    *mesos.TaskStatus_Reason
		message   string
		kind      attempt.Kind
		way       attempt.Way
		cause     string
	}{
		{agent, mesos.TASK_RUNNING, nil, "", attempt.IsRunning, 0, ""},
		{agent, mesos.TASK_FINISHED, nil, "Command exited with status 0", attempt.Exited, attempt.Succeeded, ""},
		// With no reason, mesos-go's getter would say that the executor failed.
		{agent, mesos.TASK_FAILED, nil, "Command exited with status 3", attempt.Exited, attempt.Failed, "exit status 3"},
		{agent, mesos.TASK_FAILED, nil, "Container terminated with signal Killed", attempt.Exited, attempt.Failed, "signal Killed"},
		{agent, mesos.TASK_FAILED, mesos.REASON_CONTAINER_LAUNCH_FAILED.Enum(), "No '0a1b2c3d-0000-1111-2222-0123456789ab' here",
			attempt.Exited, attempt.FailedToLaunch, "No '…' here"},
		{agent, mesos.TASK_KILLED, mesos.REASON_AGENT_DRAINING.Enum(), "", attempt.Exited, attempt.Gone, "its agent was drained"},
		{master, mesos.TASK_DROPPED, mesos.REASON_INVALID_OFFERS.Enum(), "gone", attempt.LaunchRefused, attempt.Dropped, "gone"},
		{master, mesos.TASK_ERROR, mesos.REASON_TASK_INVALID.Enum(), "bad", attempt.LaunchInvalid, attempt.Invalid, "bad"},
		{master, mesos.TASK_GONE, mesos.REASON_RECONCILIATION.Enum(), "", attempt.NotFound, attempt.Gone, "TASK_GONE"},
		{master, mesos.TASK_LOST, mesos.REASON_AGENT_REMOVED.Enum(), "", attempt.Exited, attempt.WrittenOff, "TASK_LOST"},
		{master, mesos.TASK_FAILED, mesos.REASON_RECONCILIATION.Enum(), "", attempt.FailedSecondHand, attempt.Failed,
			"ended as TASK_FAILED while the scheduler was away"},
		{master, mesos.TASK_UNREACHABLE, mesos.REASON_AGENT_REMOVED.Enum(), "", attempt.BecameUnreachable, 0, ""},
		{master, mesos.TASK_UNKNOWN, mesos.REASON_RECONCILIATION.Enum(), "", attempt.FoundUnreachable, 0, ""},
	} {
		s := &mesos.TaskStatus{State: &c.state, Reason: c.reason, Message: &c.message}
		if c.firstHand {
			s.UUID = []byte{1}
		}
		got, err := Read(s, &job.Spec{})
		if err != nil || got.Kind != c.kind || got.Ending.Way != c.way || got.Ending.Cause != c.cause || got.FirstHand != c.firstHand {
			t.Errorf("%v %v reads as %+v, %v", c.state, c.reason, got, err)
		}
	}
}

func TestAnUnknownStateEndsNothing(t *testing.T) {
	if got, err := Read(&mesos.TaskStatus{State: new(mesos.TaskState(99))}, &job.Spec{}); err == nil || got.Kind.SaysOver() {
		t.Errorf("it reads as %+v, %v", got, err)
	}
}

package localcluster_test

import (
	"bufio"
	"bytes"
	"net/http"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster"
)

func executorTask(id, command string) mesos.TaskInfo {
	task := shellTask(id, command)
	task.Command, task.Executor = nil, &mesos.ExecutorInfo{
		ExecutorID: mesos.ExecutorID{Value: "e"}, Command: task.Command, Resources: []mesos.Resource{cpuResource(0.5)},
		ShutdownGracePeriod: &mesos.DurationInfo{Nanoseconds: 1},
	}
	return task
}

// The executor's process only sleeps, and the test makes its calls.
func TestExecutorAPI(t *testing.T) {
	const command = "exec sleep 600"
	_, f, offer := begin(t, localcluster.Config{})
	id := mesos.ExecutorID{Value: "e"}
	post := func(call executor.Call) *http.Response {
		call.FrameworkID, call.ExecutorID = *f.info.ID, id
		request := must(http.NewRequest(http.MethodPost, f.agentURL()+"/api/v1/executor", bytes.NewReader(must(call.Marshal()))))
		request.Header = http.Header{"Content-Type": {"application/x-protobuf"}, "Accept": {"application/x-protobuf"}}
		return must(f.http.Do(request))
	}
	update := func(state mesos.TaskState, serial byte) int {
		response := post(executor.Call{Type: executor.Call_UPDATE, Update: &executor.Call_Update{Status: mesos.TaskStatus{
			TaskID: mesos.TaskID{Value: "a"}, State: &state, Source: mesos.SOURCE_EXECUTOR.Enum(), UUID: bytes.Repeat([]byte{serial}, 16), Data: []byte("mine"),
		}}})
		defer response.Body.Close()
		return response.StatusCode
	}
	equal(t, "an unknown executor's update", update(mesos.TASK_RUNNING, 1), http.StatusBadRequest)

	f.launch(offer, executorTask("a", command), executorTask("changed", "true"), executorTask("b", command))
	contains(t, *f.expect(mesos.TASK_ERROR).Message, "not compatible")
	f.call(revive())
	equal(t, "cpus, with the executor's taken once", cpus(f.offer()), 1.5)
	equal(t, "an update before subscribing", update(mesos.TASK_RUNNING, 1), http.StatusForbidden)

	response := post(executor.Call{Type: executor.Call_SUBSCRIBE, Subscribe: &executor.Call_Subscribe{}})
	defer response.Body.Close()
	stream := bufio.NewReader(response.Body)
	next := func(want executor.Event_Type) (event executor.Event) {
		t.Helper()
		if err := event.Unmarshal(must(readRecord(stream))); err != nil || event.Type != want {
			t.Fatalf("got %v, %v; want %v", event.Type, err, want)
		}
		return event
	}
	equal(t, "framework", *next(executor.Event_SUBSCRIBED).Subscribed.ExecutorInfo.FrameworkID, *f.info.ID)
	equal(t, "task", next(executor.Event_LAUNCH).Launch.Task.TaskID.Value, "a")
	equal(t, "task", next(executor.Event_LAUNCH).Launch.Task.TaskID.Value, "b")

	equal(t, "a staging update", update(mesos.TASK_STAGING, 1), http.StatusBadRequest)
	for range 2 {
		update(mesos.TASK_RUNNING, 1)
		next(executor.Event_ACKNOWLEDGED)
	}
	equal(t, "data", string(f.expect(mesos.TASK_RUNNING).Data), "mine")

	f.call(&scheduler.Call{Type: scheduler.Call_MESSAGE, Message: &scheduler.Call_Message{AgentID: offer.AgentID, ExecutorID: id, Data: []byte("ping")}})
	equal(t, "message", string(next(executor.Event_MESSAGE).Message.Data), "ping")
	post(executor.Call{Type: executor.Call_MESSAGE, Message: &executor.Call_Message{Data: []byte("pong")}}).Body.Close()
	equal(t, "message", string(f.next(scheduler.Event_MESSAGE).Message.Data), "pong")

	f.kill("a", nil)
	next(executor.Event_KILL)
	update(mesos.TASK_KILLED, 2)
	next(executor.Event_ACKNOWLEDGED)
	f.expect(mesos.TASK_KILLED)

	f.call(&scheduler.Call{Type: scheduler.Call_SHUTDOWN, Shutdown: &scheduler.Call_Shutdown{AgentID: offer.AgentID, ExecutorID: id}})
	next(executor.Event_SHUTDOWN)
	equal(t, "the ended executor", *f.next(scheduler.Event_FAILURE).Failure.ExecutorID, id)
	equal(t, "the task that was left", f.expect(mesos.TASK_FAILED).TaskID.Value, "b")
}

package localcluster

import (
	"maps"
	"net"
	"net/http"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	executorapi "github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster/wire"
)

// serveExecutor serves the executor API. Executors have no credentials, but it
// starts nothing, answers only this machine, and needs the random framework id.
func (c *Cluster) serveExecutor(a *agent, w http.ResponseWriter, r *http.Request) {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	if peer := net.ParseIP(host); !peer.IsLoopback() && !peer.Equal(reachedAt(r)) {
		http.Error(w, "Only executors on the agent's machine may call", http.StatusForbidden)
		return
	}
	var call executorapi.Call
	var stream *wire.Stream
	answer := wire.ReadCall(w, r, &call)
	if answer == nil {
		c.locked(func() { stream, answer = c.takeExecutorCall(a, &call, r) })
	}
	switch {
	case answer != nil:
		answer.Write(w)
	case stream == nil:
		w.WriteHeader(http.StatusAccepted)
	case stream.Serve(w, r) != nil:
		abort()
	}
}

func (c *Cluster) takeExecutorCall(a *agent, call *executorapi.Call, r *http.Request) (*wire.Stream, *wire.Answer) {
	if err := validateExecutorCall(call); err != nil {
		return nil, wire.BadRequest("Failed to validate Executor::Call: %v", err)
	}
	// Looking on the agent finds an executor that is shutting down after its framework was removed.
	at := slices.IndexFunc(a.executors, func(e *executor) bool {
		return e.client.framework.id == call.FrameworkID.Value && e.info.ExecutorID == call.ExecutorID
	})
	if at < 0 {
		return nil, wire.BadRequest("Executor cannot be found")
	}
	switch e := a.executors[at]; {
	case call.Type == executorapi.Call_SUBSCRIBE:
		codec, answer := wire.Negotiate(r)
		if answer != nil {
			return nil, answer
		}
		c.subscribeExecutor(e, call.Subscribe, wire.NewStream(codec))
		return e.stream, nil
	case e.stream == nil:
		return nil, &wire.Answer{Status: http.StatusForbidden, Body: "Executor is not subscribed"}
	case call.Type == executorapi.Call_UPDATE:
		c.takeExecutorUpdate(e, &call.Update.Status)
	case call.Type == executorapi.Call_MESSAGE && a.link == registered:
		e.client.framework.send(&scheduler.Event{Type: scheduler.Event_MESSAGE, Message: &scheduler.Event_Message{
			AgentID: a.id, ExecutorID: e.info.ExecutorID, Data: call.Message.Data,
		}})
	}
	return nil, nil
}

func validateExecutorCall(call *executorapi.Call) error {
	switch {
	case call.Type == executorapi.Call_UNKNOWN:
		return wire.Refusef("Expecting 'type' to be present")
	case call.Type == executorapi.Call_SUBSCRIBE && call.Subscribe == nil:
		return wire.Refusef("Expecting 'subscribe' to be present")
	case call.Type == executorapi.Call_MESSAGE && call.Message == nil:
		return wire.Refusef("Expecting 'message' to be present")
	case call.Type != executorapi.Call_UPDATE:
		return nil
	case call.Update == nil:
		return wire.Refusef("Expecting 'update' to be present")
	}
	switch status := &call.Update.Status; {
	case len(status.UUID) != 16:
		return wire.Refusef("Expecting 'uuid' to be present, and 16 bytes long")
	case status.ExecutorID != nil && *status.ExecutorID != call.ExecutorID:
		return wire.Refusef("ExecutorID in Call: %s does not match ExecutorID in TaskStatus: %s", call.ExecutorID.Value, status.ExecutorID.Value)
	case status.GetSource() != mesos.SOURCE_EXECUTOR:
		return wire.Refusef("Received Call from executor with invalid source, expecting SOURCE_EXECUTOR")
	case status.GetState() == mesos.TASK_STAGING:
		return wire.Refusef("Received TASK_STAGING from executor, which is not allowed")
	}
	return nil
}

func (c *Cluster) subscribeExecutor(e *executor, call *executorapi.Call_Subscribe, stream *wire.Stream) {
	if e.stream != nil {
		e.stream.Close()
	}
	e.stream = stream
	c.timers.cancel(e.registration)
	a := e.agent
	e.send(&executorapi.Event{Type: executorapi.Event_SUBSCRIBED, Subscribed: &executorapi.Event_Subscribed{
		ExecutorInfo: e.info, FrameworkInfo: e.client.framework.info, ContainerID: e.container.status.ContainerID,
		AgentInfo: mesos.AgentInfo{ID: &a.id, Hostname: a.hostname, Port: new(int32(a.address.Port)), Resources: a.total.Proto(nil, true), Attributes: a.attributes},
	}})
	if e.shuttingDown {
		e.send(&executorapi.Event{Type: executorapi.Event_SHUTDOWN})
		return
	}
	for i := range call.UnacknowledgedUpdates {
		if status := &call.UnacknowledgedUpdates[i].Status; len(status.UUID) == 16 {
			c.takeExecutorUpdate(e, status)
		}
	}
	for _, t := range inLaunchOrder(maps.Keys(e.tasks)) {
		received := slices.ContainsFunc(call.UnacknowledgedTasks, func(info mesos.TaskInfo) bool { return info.TaskID.Value == t.id })
		if info := e.tasks[t]; info != nil && !received {
			e.deliver(info)
		}
	}
}

func (c *Cluster) takeExecutorUpdate(e *executor, status *mesos.TaskStatus) {
	id := [16]byte(status.UUID)
	t := e.client.framework.tasks[status.TaskID.Value]
	if _, live := e.tasks[t]; live && !slices.Contains(t.taken, id) {
		const remembered = 16 // An executor repeats only what it has not seen acknowledged.
		e.tasks[t], t.taken = nil, append(t.taken[max(0, len(t.taken)-remembered):], id)
		c.report(t, update{state: status.GetState(), uuid: id, healthy: status.Healthy, verbatim: status})
	}
	e.send(&executorapi.Event{Type: executorapi.Event_ACKNOWLEDGED, Acknowledged: &executorapi.Event_Acknowledged{TaskID: status.TaskID, UUID: status.UUID}})
}

package localcluster_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/testenv"
)

// lasting is a cluster whose tasks never end by themselves, and whose updates are not resent.
func lasting() localcluster.Config {
	return localcluster.Config{Simulate: true, TaskTime: time.Hour, UpdateRetryInterval: time.Hour, AllocationInterval: 10 * time.Millisecond}
}

func revive() *scheduler.Call { return &scheduler.Call{Type: scheduler.Call_REVIVE} }

func TestDroppedStreamResendsUpdatesOnReturn(t *testing.T) {
	cluster, f, offer := begin(t, lasting())
	f.launch(offer, shellTask("t", "true"))
	unacknowledged := f.update()
	inject(t, cluster, localcluster.Fault{Type: localcluster.DropStream, Framework: "batch"})
	equal(t, "a clean end", f.streamEnd(), false)
	equal(t, "status", f.try(revive()), http.StatusForbidden)
	again := subscribe(t, cluster.Addr(), f.info).expect(mesos.TASK_STARTING)
	equal(t, "uuid", string(again.UUID), string(unacknowledged.UUID))
}

func TestSilencedStreamLosesEvents(t *testing.T) {
	cluster, f, offer := begin(t, lasting())
	inject(t, cluster, localcluster.Fault{Type: localcluster.SilenceStream})
	f.launch(offer, shellTask("t", "true"))
	subscribe(t, cluster.Addr(), f.info).expect(mesos.TASK_STARTING)
	f.streamEnd()
	for _, event := range f.skipped {
		equal(t, "an event on the silent stream", event.Type, scheduler.Event_HEARTBEAT)
	}
}

func TestCorruptRecord(t *testing.T) {
	cluster, f, _ := begin(t, lasting())
	inject(t, cluster, localcluster.Fault{Type: localcluster.CorruptRecord})
	f.streamEnd()
	contains(t, f.ended.Error(), "proto")
}

func TestLostCallsAndAnswers(t *testing.T) {
	cluster, f, offer := begin(t, lasting())
	inject(t, cluster, localcluster.Fault{Type: localcluster.LoseCalls, Call: "accept", Count: 2})
	inject(t, cluster, localcluster.Fault{Type: localcluster.AnswerStatus, Call: "ACCEPT", Status: 503})
	inject(t, cluster, localcluster.Fault{Type: localcluster.LoseAnswers, Call: "ACCEPT"})
	for _, want := range []int{0, 0, 503} {
		equal(t, "status", f.try(accept(offer, 0, shellTask("t", "true"))), want)
		f.reconcile("t")
		f.expect(mesos.TASK_GONE)
	}
	equal(t, "status", f.try(accept(offer, 0, shellTask("t", "true"))), 0)
	f.expect(mesos.TASK_STARTING)
}

func TestRescinds(t *testing.T) {
	cluster, f, offer := begin(t, lasting())
	inject(t, cluster, localcluster.Fault{Type: localcluster.RescindOffers})
	equal(t, "rescinded", f.next(scheduler.Event_RESCIND).Rescind.OfferID, offer.ID)

	f.call(revive())
	offer = f.offer()
	inject(t, cluster, localcluster.Fault{Type: localcluster.RescindOnAccept})
	f.launch(offer, shellTask("t", "true"))
	equal(t, "rescinded", f.next(scheduler.Event_RESCIND).Rescind.OfferID, offer.ID)
	equal(t, "reason", *f.expect(mesos.TASK_DROPPED).Reason, mesos.REASON_INVALID_OFFERS)
}

func TestDuplicateUpdates(t *testing.T) {
	cluster, f, offer := begin(t, lasting())
	inject(t, cluster, localcluster.Fault{Type: localcluster.DuplicateUpdates})
	f.launch(offer, shellTask("t", "true"))
	f.expect(mesos.TASK_STARTING, mesos.TASK_STARTING, mesos.TASK_RUNNING)
}

func TestAgentFaults(t *testing.T) {
	for fault, want := range map[localcluster.FaultType]struct {
		states     []mesos.TaskState
		reason     mesos.TaskStatus_Reason
		reconciled mesos.TaskState
	}{
		localcluster.DrainAgent:       {[]mesos.TaskState{mesos.TASK_KILLING, mesos.TASK_KILLED}, mesos.REASON_AGENT_DRAINING, mesos.TASK_GONE},
		localcluster.AgentUnreachable: {[]mesos.TaskState{mesos.TASK_UNREACHABLE}, mesos.REASON_AGENT_REMOVED, mesos.TASK_UNREACHABLE},
		localcluster.RemoveAgent:      {[]mesos.TaskState{mesos.TASK_LOST}, mesos.REASON_AGENT_REMOVED, mesos.TASK_UNKNOWN},
		localcluster.AgentGone:        {[]mesos.TaskState{mesos.TASK_GONE_BY_OPERATOR}, mesos.REASON_AGENT_REMOVED_BY_OPERATOR, mesos.TASK_GONE_BY_OPERATOR},
	} {
		t.Run(string(fault), func(t *testing.T) {
			cluster, f, offer := begin(t, localcluster.Config{})
			f.launch(offer, shellTask("t", "exec sleep 600"))
			f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING)
			inject(t, cluster, localcluster.Fault{Type: fault, Agent: offer.AgentID.Value})
			equal(t, "reason", *f.expect(want.states...).Reason, want.reason)
			f.reconcile("t")
			f.expect(want.reconciled)
			status, _ := f.download("t", "stdout")
			equal(t, "the sandbox can be read", status == http.StatusOK, fault == localcluster.DrainAgent)
		})
	}
}

func TestKillWaitsForADisconnectedAgent(t *testing.T) {
	cluster, f, offer := begin(t, lasting())
	f.launch(offer, shellTask("t", "true"))
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING)
	inject(t, cluster, localcluster.Fault{Type: localcluster.AgentDisconnected})
	f.kill("t", nil)
	f.reconcile("t")
	f.expect(mesos.TASK_RUNNING)
	inject(t, cluster, localcluster.Fault{Type: localcluster.RestoreAgent})
	f.expect(mesos.TASK_KILLING, mesos.TASK_KILLED)
}

func TestFailingLaunches(t *testing.T) {
	cluster, f, offer := begin(t, lasting())
	inject(t, cluster, localcluster.Fault{Type: localcluster.FailLaunches})
	f.launch(offer, shellTask("t", "true"))
	equal(t, "reason", *f.expect(mesos.TASK_FAILED).Reason, mesos.REASON_CONTAINER_LAUNCH_FAILED)
	inject(t, cluster, localcluster.Fault{Type: localcluster.RestoreAgent})
	f.call(revive())
	f.launch(f.offer(), shellTask("t", "true"))
	f.expect(mesos.TASK_STARTING)
}

func TestMaintenance(t *testing.T) {
	cluster, f, offer := begin(t, lasting())
	f.launch(offer, shellTask("t", "true"))
	inject(t, cluster, localcluster.Fault{Type: localcluster.Maintenance, After: time.Hour, Duration: time.Minute})
	inverse := f.next(scheduler.Event_INVERSE_OFFERS).InverseOffers.InverseOffers[0]
	f.call(revive())
	window := f.offer().Unavailability
	equal(t, "the same window", window.Equal(&inverse.Unavailability), true)
	equal(t, "duration", window.Duration.Nanoseconds, time.Minute.Nanoseconds())
	equal(t, "start", time.Until(time.Unix(0, window.Start.Nanoseconds)).Round(time.Hour), time.Hour)

	f.call(&scheduler.Call{Type: scheduler.Call_DECLINE_INVERSE_OFFERS, DeclineInverseOffers: &scheduler.Call_DeclineInverseOffers{
		InverseOfferIDs: []mesos.OfferID{inverse.OfferID}, Filters: &mesos.Filters{RefuseSeconds: new(0.0)},
	}})
	inverse = f.next(scheduler.Event_INVERSE_OFFERS).InverseOffers.InverseOffers[0]
	inject(t, cluster, localcluster.Fault{Type: localcluster.RestoreAgent})
	equal(t, "rescinded", f.next(scheduler.Event_RESCIND_INVERSE_OFFER).RescindInverseOffer.InverseOfferID, inverse.OfferID)
	equal(t, "unavailability", f.offer().Unavailability, nil)
}

func TestFailoverToAStandby(t *testing.T) {
	cfg := lasting()
	cfg.Standbys = 1
	cluster, f, offer := begin(t, cfg)
	f.launch(offer, shellTask("t", "true"))
	inject(t, cluster, localcluster.Fault{Type: localcluster.RestartMaster})
	equal(t, "leader", cluster.Addr(), cluster.Addrs()[1])
	response, err := f.post(revive())
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	equal(t, "status", response.StatusCode, http.StatusTemporaryRedirect)
	equal(t, "Location", response.Header.Get("Location"), "//"+cluster.Addr()+"/master/api/v1/scheduler")
	subscribe(t, cluster.Addr(), f.info).expect(mesos.TASK_STARTING)
}

func TestFaultsOverHTTP(t *testing.T) {
	t.Parallel()
	cluster := start(t, localcluster.Config{Simulate: true, Principal: "me", Secret: "s3"})
	client := newHTTPClient(t)
	for _, c := range []struct {
		user, body string
		status     int
		answer     string
	}{
		{"me:wrong", `{"type":"drain_agent"}`, 401, ""},
		{"me:s3", `{"type":"maintenance","agent":"0","after":"10m","duration":"1h"}`, 204, ""},
		{"me:s3", `{"type":"maintenance","after":"10"}`, 400, "missing unit"},
		{"me:s3", `{"type":"flood"}`, 400, `no fault of type "flood"`},
		{"me:s3", `{"type":"drain_agent","agnet":"0"}`, 400, "agnet"},
		{"me:s3", `{"type":"drain_agent","agent":"1"}`, 400, `no agent "1"`},
		{"me:s3", `{"type":"lose_calls","call":"LAUNCH"}`, 400, "not a type of call"},
		{"me:s3", `{"type":"answer_status"}`, 400, "needs a status"},
		{"me:s3", `{"type":"drop_stream"}`, 400, "no subscribed framework"},
	} {
		response, err := client.Post("http://"+c.user+"@"+cluster.Addr()+"/faults", "", strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, c.body, response.StatusCode, c.status)
		contains(t, string(must(io.ReadAll(response.Body))), c.answer)
		response.Body.Close()
	}
}

func TestRemovedFrameworkFreesItsResources(t *testing.T) {
	cluster, f, offer := begin(t, lasting())
	f.launch(offer, shellTask("t", "true"))
	testenv.Eventually(t, "the launch", func() bool { return cluster.Summary().Launched == 1 })
	inject(t, cluster, localcluster.Fault{Type: localcluster.RemoveFramework, Framework: f.info.ID.Value})
	equal(t, "a clean end", f.streamEnd(), true)
	equal(t, "cpus", cpus(subscribe(t, cluster.Addr(), modern("next")).offer()), 4)
}

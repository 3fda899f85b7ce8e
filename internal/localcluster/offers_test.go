package localcluster_test

import (
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster"
)

func cpus(offer mesos.Offer) (total float64) {
	for _, r := range offer.Resources {
		if r.Name == "cpus" {
			total += r.Scalar.Value
		}
	}
	return total
}

func (f *framework) decline(offer mesos.Offer, refuse float64) {
	f.call(&scheduler.Call{Type: scheduler.Call_DECLINE, Decline: &scheduler.Call_Decline{
		OfferIDs: []mesos.OfferID{offer.ID}, Filters: &mesos.Filters{RefuseSeconds: &refuse},
	}})
}

func TestAllocateAtOnce(t *testing.T) {
	t.Parallel()
	cluster := start(t, localcluster.Config{CPUs: 1, Simulate: true, AllocateAtOnce: true, AllocationInterval: time.Hour})
	f := subscribe(t, cluster.Addr(), modern("batch"))
	f.launch(f.offer(), shellTask("t", "true"))
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING, mesos.TASK_FINISHED)
	equal(t, "cpus", cpus(f.offer()), 1)

	f.decline(f.agent, 0)
	for range 20 {
		f.reconcile("t")
		f.expect(mesos.TASK_GONE)
	}
	equal(t, "offers made again after refuse_seconds 0", cluster.Summary().Frameworks[0].Offers, 0)
}

func TestFrameworksShareTheCluster(t *testing.T) {
	cluster, busy, offer := begin(t, lasting())
	idle := subscribe(t, cluster.Addr(), modern("idle"))
	busy.call(revive())
	busy.call(accept(offer, 0, shellTask("t", "true")))
	equal(t, "cpus for the one with the smaller share", cpus(idle.offer()), 3)

	busy.launch(idle.agent, shellTask("thief", "true"))
	contains(t, *busy.expect(mesos.TASK_STARTING, mesos.TASK_DROPPED).Message, "has invalid framework")
	idle.decline(idle.agent, 3600)
	equal(t, "cpus that the other refused", cpus(busy.offer()), 3)
}

func TestOffersOfOneAgentArePooled(t *testing.T) {
	cluster, f, offer := begin(t, lasting())
	f.call(revive())
	f.call(accept(offer, 0, shellTask("small", "true")))
	first := f.offer()
	f.kill("small", nil)
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING, mesos.TASK_KILLING, mesos.TASK_KILLED)
	large := shellTask("large", "true")
	large.Resources = []mesos.Resource{cpuResource(4)}
	call := accept(first, 0, large)
	call.Accept.OfferIDs = append(call.Accept.OfferIDs, f.offer().ID)
	f.call(call)
	f.expect(mesos.TASK_STARTING)
	equal(t, "launched", cluster.Summary().Launched, 2)
}

func TestFrameworkWithoutCapabilities(t *testing.T) {
	t.Parallel()
	cfg := lasting()
	cfg.Agents, cfg.Resources = 2, []string{"cpus(web):1;cpus(db):2;mem:0;disk:0;ports:[]", "gpus:1"}
	f := subscribe(t, start(t, cfg).Addr(), mesos.FrameworkInfo{Role: new("web/front")})
	offers := f.next(scheduler.Event_OFFERS).Offers.Offers
	equal(t, "offers, without the agent that has a GPU", len(offers), 1)
	want := cpuResource(1)
	want.Role = new("web")
	equal(t, "the old form of a parent role's reservation", len(offers[0].Resources) == 1 && offers[0].Resources[0].Equal(&want), true)

	task := shellTask("t", "true")
	task.Resources = offers[0].Resources
	f.launch(offers[0], task)
	f.kill("t", nil)
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING, mesos.TASK_KILLED)
	f.kill("t", nil)
	f.expect(mesos.TASK_LOST)
}

func TestInvalidTasks(t *testing.T) {
	_, f, offer := begin(t, lasting())
	for want, spoil := range map[string]func(*mesos.TaskInfo){
		"greater than 255": func(i *mesos.TaskInfo) { i.TaskID.Value = strings.Repeat("x", 256) },
		"is disallowed":    func(i *mesos.TaskInfo) { i.TaskID.Value = ".." },
		"but not both":     func(i *mesos.TaskInfo) { i.Executor = &mesos.ExecutorInfo{} },
		"NaN":              func(i *mesos.TaskInfo) { i.Resources[0].Scalar.Value = math.NaN() },
		"{REV}":            func(i *mesos.TaskInfo) { i.Resources[0].Revocable = &mesos.Resource_RevocableInfo{} },
		"asked for as: other": func(i *mesos.TaskInfo) {
			i.Resources[0].AllocationInfo = &mesos.Resource_AllocationInfo{Role: new("other")}
		},
		"grace_period":          func(i *mesos.TaskInfo) { i.KillPolicy = grace(-1) },
		"must specify 'type'":   func(i *mesos.TaskInfo) { i.HealthCheck = &mesos.HealthCheck{} },
		"limit must be greater": func(i *mesos.TaskInfo) { i.Limits = map[string]mesos.Value_Scalar{"cpus": {Value: 0.5}} },
		"must have a value set": func(i *mesos.TaskInfo) {
			i.Command.Environment = &mesos.Environment{Variables: []mesos.Environment_Variable{{Name: "A"}}}
		},
		"more than available po": func(i *mesos.TaskInfo) { i.Resources[0].Scalar.Value = 4.001 },
	} {
		task := shellTask("t", "true")
		spoil(&task)
		f.launch(offer, task)
		contains(t, *f.expect(mesos.TASK_ERROR).Message, want)
		f.call(revive())
		offer = f.offer()
	}
}

func TestUpdateFrameworkChangesRoles(t *testing.T) {
	_, f, offer := begin(t, lasting())
	f.info.Roles = []string{"web"}
	update := &scheduler.Call{Type: scheduler.Call_UPDATE_FRAMEWORK, UpdateFramework: &scheduler.Call_UpdateFramework{FrameworkInfo: f.info}}
	equal(t, "status", f.try(update), http.StatusOK)
	equal(t, "rescinded", f.next(scheduler.Event_RESCIND).Rescind.OfferID, offer.ID)
	equal(t, "role", f.offer().AllocationInfo.GetRole(), "web")
	update.UpdateFramework.FrameworkInfo.User = "another"
	equal(t, "status", f.try(update), http.StatusBadRequest)
}

func TestHeartbeatsRepeat(t *testing.T) {
	_, f, _ := begin(t, localcluster.Config{Simulate: true, HeartbeatInterval: time.Millisecond})
	for range 3 {
		f.next(scheduler.Event_HEARTBEAT)
	}
}

func TestTwoClustersOfferDifferentPorts(t *testing.T) {
	_, _, first := begin(t, localcluster.Config{})
	second := subscribe(t, start(t, localcluster.Config{}).Addr(), modern("batch")).offer()
	a, b := first.Resources[0].Ranges.Range, second.Resources[0].Ranges.Range
	if a[0].Begin <= b[len(b)-1].End && b[0].Begin <= a[len(a)-1].End {
		t.Errorf("%v and %v overlap", a, b)
	}
}

func TestCredentialsGuardSandboxes(t *testing.T) {
	t.Parallel()
	cluster := start(t, localcluster.Config{Principal: "me", Secret: "s3"})
	f := subscribe(t, "me:s3@"+cluster.Addr(), modern("batch"))
	f.offer()
	status, _ := f.download("t", "stdout")
	equal(t, "without credentials", status, http.StatusUnauthorized)
	status, _ = f.get(strings.Replace(f.agentURL(), "//", "//me:s3@", 1) + "/files/browse?path=/x")
	equal(t, "with them", status, http.StatusNotFound)

	other := modern("batch")
	other.Principal, f.info.ID, f.streamID = new("you"), nil, ""
	call := &scheduler.Call{Type: scheduler.Call_SUBSCRIBE, Subscribe: &scheduler.Call_Subscribe{FrameworkInfo: &other}}
	equal(t, "with another principal", f.try(call), http.StatusBadRequest)
}

func TestBadConfig(t *testing.T) {
	for want, cfg := range map[string]localcluster.Config{
		"could run commands":    {Listen: ":5050"},
		"HOST:PORT":             {Listen: "5050"},
		"or neither":            {Principal: "me"},
		"colon":                 {Principal: "me", Secret: "a:b"},
		"cannot have 257":       {Agents: 257},
		"cpus is NaN":           {CPUs: math.NaN()},
		"cannot be negative":    {TaskTime: -1},
		"write name:value":      {Resources: []string{"cpus=2"}},
		"is not a number":       {Resources: []string{"mem:2GB"}},
		"write ranges as":       {Resources: []string{"ports:[9-1]"}},
		"name(role)":            {Resources: []string{"cpus(a b):1"}},
		"whole number":          {Resources: []string{"gpus:0.5"}},
		"attribute cannot be a": {Attributes: []string{"rack:{a,b}"}},
	} {
		if err := cfg.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestUnacknowledgedUpdateKeepsAnEndedTasksResources(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{Simulate: true, UpdateRetryInterval: time.Hour})
	f.launch(offer, shellTask("ended", "true"))
	starting := f.update()
	f.reconcile("ended")
	f.expect(mesos.TASK_STARTING)
	f.call(revive())
	equal(t, "cpus before the acknowledgement", cpus(f.offer()), 3)
	f.acknowledge(starting)
	f.call(revive())
	equal(t, "cpus after it", cpus(f.offer()), 1)
}

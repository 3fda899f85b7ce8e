package benchmark

import (
	"slices"
	"strconv"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/resources"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
)

// driver steps a core whose disk takes no time.
type driver struct {
	testing.TB
	core *core.Core
	now  time.Time
}

// newDriver returns a core that has the jobs and is subscribed.
func newDriver(tb testing.TB, specs []job.Spec, users ...string) *driver {
	d := &driver{TB: tb, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	var err error
	if d.core, err = core.New(core.Config{}, d.now, record.Snapshot{}); err != nil {
		tb.Fatal(err)
	}
	var submit core.Submit
	for i, spec := range specs {
		spec.Name, spec.Command = "job"+strconv.Itoa(i), job.Command{Shell: "true"}
		if submit.Jobs = append(submit.Jobs, core.NewJob{Spec: spec}); len(users) > 0 {
			submit.Jobs[i].Owner = users[i*len(users)/len(specs)]
		}
	}
	d.step(submit)
	d.step(core.Event{Event: &sched.Event{Type: sched.Event_SUBSCRIBED, Subscribed: &sched.Event_Subscribed{FrameworkID: &mesos.FrameworkID{Value: "f"}}}})
	return d
}

// answerAll returns the calls, with all that follow from their answers.
func (d *driver) answerAll(calls []*core.Call) []*core.Call {
	for i := 0; i < len(calls); i++ {
		if calls[i].WantsAnswer() {
			calls = append(calls, d.step(core.Answered{Call: calls[i]})...)
		}
	}
	return calls
}

func ofType(kind sched.Call_Type, calls []*core.Call) []*core.Call {
	return slices.DeleteFunc(slices.Clone(calls), func(call *core.Call) bool { return call.Type != kind })
}

func (d *driver) step(input core.Input) []*core.Call {
	effects, err := d.core.Step(d.now, input)
	if err != nil {
		d.Fatal(err)
	}
	batch, _ := d.core.Flush()
	return append(effects.Calls, batch.Then.Calls...)
}

// offerOf names the offer and the agent by the agent's number.
func offerOf(agent int, free offers.Resources) mesos.Offer {
	id := strconv.Itoa(agent)
	return mesos.Offer{ID: mesos.OfferID{Value: id}, AgentID: mesos.AgentID{Value: id}, Hostname: id, URL: &mesos.URL{}, Resources: []mesos.Resource{
		resources.NewCPUs(free.CPUs.Float()).Resource, resources.NewMemory(free.Mem.Float()).Resource, resources.NewGPUs(uint(free.GPUs.Float())).Resource,
	}}
}

func offered(list []mesos.Offer) core.Input {
	return core.Event{Event: &sched.Event{Type: sched.Event_OFFERS, Offers: &sched.Event_Offers{Offers: list}}}
}

package benchmark

import (
	"slices"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
)

func TestALargeEventIsUsedAsTheMasterAnswers(t *testing.T) {
	const agents, last = 300, "299"
	room := offers.ResourcesOf(job.Resources{CPUs: 32, MemMiB: 32 * gib})
	second := offerOf(agents-1, room)
	second.ID.Value = "second"
	event := func(e sched.Event) core.Input { return core.Event{Event: &e} }
	rescind := event(sched.Event{Type: sched.Event_RESCIND, Rescind: &sched.Event_Rescind{OfferID: mesos.OfferID{Value: last}}})

	for name, test := range map[string]struct {
		meanwhile          []core.Input
		launches, declined int
		lastAccept         []string
	}{
		"all of it":             {launches: agents * 32, lastAccept: []string{last}},
		"with a further offer":  {meanwhile: []core.Input{offered([]mesos.Offer{second})}, launches: (agents + 1) * 32, lastAccept: []string{last, "second"}},
		"but for a rescinded":   {meanwhile: []core.Input{rescind}, launches: (agents - 1) * 32, lastAccept: []string{"298"}},
		"one of two rescinded":  {meanwhile: []core.Input{offered([]mesos.Offer{second}), rescind}, launches: agents * 32, lastAccept: []string{"second"}},
		"until a cancel":        {meanwhile: []core.Input{core.Cancel{Job: 1}}, launches: 128 * 32, declined: agents - 128, lastAccept: []string{"127"}},
		"until the stream ends": {meanwhile: []core.Input{core.Disconnected{}}, launches: 128 * 32, lastAccept: []string{"127"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t, []job.Spec{{Count: 100_000, Resources: job.Resources{CPUs: 1, MemMiB: 128}}})
			var list []mesos.Offer
			for agent := range agents {
				list = append(list, offerOf(agent, room))
			}
			calls := d.step(offered(list))
			if len(calls) != 128 {
				t.Fatalf("%d calls before any answer, want those of one round", len(calls))
			}
			for _, input := range test.meanwhile {
				calls = append(calls, d.step(input)...)
			}
			launches, declined := 0, 0
			for _, call := range ofType(sched.Call_DECLINE, calls) { // unused offers wait for no answer
				declined += len(call.OfferIDs)
			}
			accepts := ofType(sched.Call_ACCEPT, d.answerAll(calls))
			for _, call := range accepts {
				launches += len(call.Launches)
			}
			if got := accepts[len(accepts)-1].OfferIDs; launches != test.launches || declined != test.declined || !slices.Equal(got, test.lastAccept) {
				t.Errorf("%d launches, the last on %v, and %d offers declined; want %d, %v and %d", launches, got, declined, test.launches, test.lastAccept, test.declined)
			}
		})
	}
}

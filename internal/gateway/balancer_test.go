package gateway

import (
	"maps"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"example.com/mesos-scheduler/status"
)

func balancerOf(directory **status.Directory) *balancer {
	return &balancer{directory: func() *status.Directory { return *directory }}
}

// sample counts where requests go, one after another.
func sample(b *balancer, model string, requests int) map[string]int {
	counts := map[string]int{}
	for range requests {
		if chosen := b.acquire(model, nil, nil); chosen != nil {
			counts[chosen.address]++
			b.release(chosen)
		}
	}
	return counts
}

func TestWeights(t *testing.T) {
	served := models{"v1": {"a"}, "v2": {"b"}, "v3": {"c", "d"}, "down": nil}
	for name, test := range map[string]struct {
		weights map[string]int
		want    map[string]float64
	}{
		"by model, not by instance": {map[string]int{"v1": 70, "v2": 10, "v3": 20}, map[string]float64{"a": .7, "b": .1, "c": .1, "d": .1}},
		"a target is down":          {map[string]int{"down": 96, "v1": 3, "v2": 1}, map[string]float64{"a": .75, "b": .25}},
		"a target does not exist":   {map[string]int{"typo": 1, "v2": 1}, map[string]float64{"b": 1}},
		"zero means none":           {map[string]int{"v1": 0, "v2": 1}, map[string]float64{"b": 1}},
		"even as a last resort":     {map[string]int{"v1": 0, "down": 1}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			const requests = 20000 // the tolerance below is over eight standard deviations
			directory := directoryOf(served, route("v1", test.weights))
			got := sample(balancerOf(&directory), "v1", requests)
			if !maps.EqualFunc(got, test.want, func(count int, share float64) bool { return math.Abs(float64(count)/requests-share) < .03 }) {
				t.Errorf("got %v, want the shares %v", got, test.want)
			}
		})
	}
}

func TestOnlyHealthyInstancesTakeTurns(t *testing.T) {
	directory := directoryOf(models{"v1": {"starting", "draining", "unhealthy", "unreachable", "a", "b"}})
	for i, instance := range directory.Services["v1"].Instances[:4] {
		directory.Services["v1"].Instances[i].Health = status.Health(instance.Addresses["http"])
	}
	if got := sample(balancerOf(&directory), "v1", 10); !maps.Equal(got, map[string]int{"a": 5, "b": 5}) {
		t.Errorf("got %v", got)
	}
}

func TestRequestsInFlightCountAcrossSnapshotsAndModels(t *testing.T) {
	directory := directoryOf(models{"v1": {"a"}})
	b := balancerOf(&directory)
	busy := b.acquire("v1", nil, nil)
	for _, served := range []models{{"v2": {"a", "b"}}, {"v2": {"b"}}, {"v2": {"a", "b"}}} {
		directory = directoryOf(served)
		if got := sample(b, "v2", 4); got["b"] != 4 {
			t.Errorf("with %v, the busy instance was chosen: %v", served, got)
		}
	}
	b.release(busy)
	if got := sample(b, "v2", 4); got["a"] != 2 {
		t.Errorf("once it is idle: %v", got)
	}
	directory = directoryOf(models{"v2": {"c"}})
	sample(b, "v2", 1)
	if known := slices.Sorted(maps.Keys(b.instances)); !slices.Equal(known, []string{"c"}) {
		t.Errorf("instances that are gone are remembered: %v", known)
	}
}

func TestAShunnedInstanceIsALastResortForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		directory := directoryOf(models{"v1": {"a", "b"}, "alone": {"a"}})
		b := balancerOf(&directory)
		silent := b.acquire("alone", nil, nil)
		b.release(silent)
		b.shun(silent.instance)
		if got := sample(b, "v1", 4); got["a"] != 0 || sample(b, "alone", 1)["a"] != 1 {
			t.Errorf("while it is shunned: %v", got)
		}
		time.Sleep(shunFor + time.Millisecond)
		if got := sample(b, "v1", 4); got["a"] != 2 {
			t.Errorf("afterwards: %v", got)
		}
	})
}

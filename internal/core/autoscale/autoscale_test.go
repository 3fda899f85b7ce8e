package autoscale

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.com/mesos-scheduler/job"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func at(second int) time.Time { return start.Add(time.Duration(second) * time.Second) }

func TestReportsAddUpUntilTheyAreStale(t *testing.T) {
	var load Load
	load.Report(at(0), "a", map[string]float64{"llama": 100})
	load.Report(at(1), "a", map[string]float64{"llama": 3, "other": 50})
	load.Report(at(3), "b", map[string]float64{"llama": 1.5})
	load.Report(at(4), "c", nil)
	for second, want := range map[int]struct {
		inFlight float64
		gateways int
	}{5: {4.5, 3}, 6: {1.5, 2}, 8: {0, 1}, 9: {0, 0}, -3600: {0, 0}} {
		if inFlight, gateways := load.Of(at(second), "llama"); inFlight != want.inFlight || gateways != want.gateways {
			t.Errorf("after %d s: %v from %d gateways, want %+v", second, inFlight, gateways, want)
		}
	}
}

func TestNeeded(t *testing.T) {
	for inFlight, want := range map[float64]int{0: 0, 0.001: 1, 16: 1, 16.1: 2, 1e300: 8} {
		if got := Needed(&job.Autoscale{Max: 8, Requests: 16}, inFlight); got != want {
			t.Errorf("%v requests need %d instances, want %d", inFlight, got, want)
		}
	}
}

func TestWindowKeepsTheMostThatWasNeededWithinTheIdleTime(t *testing.T) {
	const idle = 7
	random := rand.New(rand.NewPCG(1, 2))
	var window Window
	window.Reset(at(0), 5)
	needs := []int{5}
	for second := 1; second < 5000; second++ {
		needs = append(needs, random.IntN(1+random.IntN(9)))
		want := slices.Max(needs[max(0, len(needs)-idle):])
		if got := window.Keep(at(second), needs[second], idle*time.Second); got != want {
			t.Fatalf("it keeps %d after the needs %v, want %d", got, needs[max(0, len(needs)-2*idle):], want)
		}
	}
}

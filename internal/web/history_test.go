package web

import (
	"errors"
	"math"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

func TestHistoryWidensToAnHourAndKeepsRatesTrue(t *testing.T) {
	var h history
	if charts := overviewCharts(h.window()); !charts[0].Empty {
		t.Error("a chart with no sample is not empty")
	}
	start := time.Date(2030, 1, 1, 9, 0, 7, 0, time.UTC)
	for age := time.Duration(0); age < 3*time.Hour; age += samplePeriod {
		h.add(&sample{at: start.Add(age), launched: 7 * age.Seconds()})
		w := h.window()
		if shown := w.End.Sub(w.Times[0]); len(w.samples) > 125 || w.Span > time.Hour || shown < min(age, time.Hour) {
			t.Fatalf("after %v: %d samples over %v, in a span of %v", age, len(w.samples), shown, w.Span)
		}
		for _, rate := range w.rate("", "", func(s *sample) float64 { return s.launched }).Values[1:] {
			if rate != 7 {
				t.Fatalf("after %v: a rate of %v, want 7", age, rate)
			}
		}
	}
	h.add(&sample{at: start})
	if n := len(h.window().samples); n != 1 {
		t.Errorf("%d samples after the clock was set back, want 1", n)
	}
}

// The sample names metrics by strings, so this is what notices a renaming.
func TestSampleReadsTheRealMetrics(t *testing.T) {
	registry := prometheus.NewRegistry()
	m := metrics.NewScheduler(registry)
	m.Call(sched.Call_ACCEPT, 2*time.Millisecond, nil)
	m.Call(sched.Call_KILL, 4*time.Millisecond, errors.New("refused"))
	m.Event(sched.Event_UPDATE, 50*time.Microsecond, nil)
	m.Offers(time.Now(), make([]mesos.Offer, 5), 1)
	m.Declined(4)
	m.Launched(0)
	m.Finished(3)
	for _, outcome := range []status.Outcome{status.OutcomeSucceeded, status.OutcomeKilled, status.OutcomeFailed, status.OutcomeLost} {
		m.AttemptEnded(outcome)
	}
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	s := newSample(time.Now(), status.Overview{}, families)
	for name, c := range map[string]struct{ got, want float64 }{
		"mean call": {s.calls.meanSince(latency{}), 0.003}, "worst call": {s.calls.worstP99, 0.004}, "mean event": {s.events.meanSince(latency{}), 50e-6},
		"received": {s.offersReceived, 5}, "declined": {s.offersDeclined, 4}, "launched": {s.launched, 1}, "finished": {s.finished, 3}, "failed": {s.failed, 2},
	} {
		if !(math.Abs(c.got-c.want) < 1e-12) {
			t.Errorf("%s is %v, want %v", name, c.got, c.want)
		}
	}
}

func TestTrafficCoversOnlyItsIntervalAndItsFlows(t *testing.T) {
	of := func(fast, slow, beyond float64) *traffic {
		all := fast + slow + beyond
		return &traffic{requests: all, duration: histogram{all, []bucket{{1, fast}, {3, fast + slow}}}}
	}
	before := &sample{traffic: map[flow]*traffic{{"chat", "a"}: of(100, 0, 0)}}
	after := &sample{traffic: map[flow]*traffic{{"chat", "a"}: of(100, 6, 0), {"chat", "b"}: of(0, 2, 2), {"c", "c"}: of(50, 0, 0)}}
	got := trafficBetween(before, after, func(f flow) bool { return f.touches("chat") })
	if p40, p99 := got.duration.quantile(0.4), got.duration.quantile(0.99); got.requests != 10 || p40 != 2 || p99 != 3 {
		t.Errorf("%v requests, p40 %v, p99 %v; want 10, 2, 3", got.requests, p40, p99)
	}
	if idle := trafficBetween(after, after, func(flow) bool { return true }); !math.IsNaN(idle.duration.quantile(0.5)) {
		t.Error("an interval with no request has a median")
	}
}

package metrics_test

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"

	"example.com/mesos-scheduler/metrics"
)

func TestTheExampleSchedulersMetricsExistFromTheStart(t *testing.T) {
	registry := prometheus.NewRegistry()
	metrics.NewScheduler(registry)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, family := range families {
		if name, ok := strings.CutPrefix(family.GetName(), "example_scheduler_"); ok {
			got[name] = family.GetType().String()
			for _, label := range family.Metric[0].Label {
				got[name] += " " + label.GetName()
			}
		}
	}
	want := map[string]string{
		"call_count": "COUNTER type", "call_error_count": "COUNTER type", "call_latency": "SUMMARY type",
		"event_received_count": "COUNTER type", "event_error_count": "COUNTER type", "event_received_latency": "SUMMARY type",
		"offers_received": "COUNTER", "offers_declined": "COUNTER", "offered_resources": "SUMMARY type",
		"tasks_launched": "COUNTER", "tasks_finished": "COUNTER", "tasks_launched_per_cycle": "SUMMARY",
		"job_start_count": "COUNTER job", "artifact_downloads": "COUNTER",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}

	problems, err := testutil.GatherAndLint(registry)
	if err != nil {
		t.Fatal(err)
	}
	for _, problem := range problems {
		if !strings.HasPrefix(problem.Metric, "example_scheduler_") {
			t.Errorf("%s: %s", problem.Metric, problem.Text)
		}
	}
}

func TestUnitsAndLabelValues(t *testing.T) {
	registry := prometheus.NewRegistry()
	m := metrics.NewScheduler(registry)
	m.Call(sched.Call_ACCEPT, 1500*time.Microsecond+999, errors.New("lost"))
	m.Event(sched.Event_Type(99), time.Millisecond, nil)
	cpus := mesos.Resource{Name: "cpus", Scalar: &mesos.Value_Scalar{Value: 2}}
	start := time.Unix(0, 0)
	m.Offers(start, []mesos.Offer{{Resources: []mesos.Resource{cpus, cpus}}, {}}, 3)
	m.Offers(start.Add(2*time.Second), nil, 0)

	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range []string{
		`example_scheduler_call_count{type="accept"} 1`,
		`example_scheduler_call_error_count{type="accept"} 1`,
		`example_scheduler_call_count{type="decline"} 0`,
		`example_scheduler_call_latency{type="accept",quantile="0.5"} 1500`,
		`example_scheduler_call_latency{type="accept",quantile="0.9"} 1500`,
		`example_scheduler_call_latency{type="accept",quantile="0.99"} 1500`,
		`example_scheduler_event_received_latency_sum{type="unknown"} 1000`,
		`example_scheduler_offers_received 2`,
		`example_scheduler_offered_resources_sum{type="cpus"} 4`,
		`example_scheduler_offered_resources_count{type="cpus"} 1`,
		`example_scheduler_tasks_launched_per_cycle_sum 3`,
		`example_scheduler_tasks_launched_per_cycle_count 2`,
		`mesos_scheduler_offer_interval_seconds_sum 2`,
	} {
		if !strings.Contains(text.String(), line+"\n") {
			t.Errorf("missing: %s", line)
		}
	}
}

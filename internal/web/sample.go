package web

import (
	"math"
	"time"

	dto "github.com/prometheus/client_model/go"

	"example.com/mesos-scheduler/status"
)

// sample is what the charts need of one moment. Counters are totals since the start.
type sample struct {
	at              time.Time
	tasks           status.Counts
	inUse, capacity status.Resources
	capacityUnknown bool

	launched, finished, failed     float64
	offersReceived, offersDeclined float64
	calls, events                  latency

	traffic map[flow]*traffic
}

func newSample(at time.Time, overview status.Overview, families []*dto.MetricFamily) *sample {
	s := &sample{at: at, tasks: overview.Tasks, traffic: map[flow]*traffic{},
		inUse: inUseOnActiveAgents(overview), capacity: overview.Capacity, capacityUnknown: capacityUnknown(overview)}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			s.read(family.GetName(), m)
		}
	}
	return s
}

func (s *sample) read(name string, m *dto.Metric) {
	total := m.GetCounter().GetValue()
	switch name {
	case "example_scheduler_tasks_launched":
		s.launched = total
	case "example_scheduler_tasks_finished":
		s.finished = total
	case "mesos_scheduler_attempts_ended_total":
		if outcome := status.Outcome(label(m, "outcome")); outcome != status.OutcomeSucceeded && outcome != status.OutcomeKilled {
			s.failed += total
		}
	case "example_scheduler_offers_received":
		s.offersReceived = total
	case "example_scheduler_offers_declined":
		s.offersDeclined = total
	case "example_scheduler_call_latency":
		s.calls.add(m.GetSummary())
	case "example_scheduler_event_received_latency":
		s.events.add(m.GetSummary())
	case "inference_model_request_total":
		s.trafficOf(m).requests = total
	case "inference_model_request_duration_seconds":
		s.trafficOf(m).duration = newHistogram(m.GetHistogram())
	case "inference_model_request_sizes":
		s.trafficOf(m).size = newHistogram(m.GetHistogram())
	case "inference_model_input_tokens":
		s.trafficOf(m).inputTokens = m.GetHistogram().GetSampleSum()
	case "inference_model_output_tokens":
		s.trafficOf(m).outputTokens = m.GetHistogram().GetSampleSum()
	case "mesos_scheduler_gateway_requests_waiting":
		s.trafficOf(m).waiting = m.GetGauge().GetValue()
	case "mesos_scheduler_gateway_first_byte_seconds":
		s.trafficOf(m).firstByte = newHistogram(m.GetHistogram())
	case "mesos_scheduler_gateway_requests_in_flight":
		s.trafficOf(m).inFlight = m.GetGauge().GetValue()
	case "mesos_scheduler_gateway_answers_total":
		s.trafficOf(m).answers[classOf(label(m, "code"))] += total
	case "mesos_scheduler_gateway_errors_total":
		s.trafficOf(m).errors[label(m, "reason")] = total
	}
}

func (s *sample) trafficOf(m *dto.Metric) *traffic {
	key := flow{label(m, "model_name"), label(m, "target_model_name")}
	if s.traffic[key] == nil {
		s.traffic[key] = &traffic{errors: map[string]float64{}}
	}
	return s.traffic[key]
}

func label(m *dto.Metric, name string) string {
	for _, pair := range m.GetLabel() {
		if pair.GetName() == name {
			return pair.GetValue()
		}
	}
	return ""
}

// latency sums up the summaries of all types of call, or of event.
type latency struct {
	count, seconds float64
	// worstP99 is that of the slowest type, since quantiles cannot be merged. It is zero if all are idle.
	worstP99 float64
}

func (l *latency) add(summary *dto.Summary) {
	const microsecond = 1e-6
	l.count += float64(summary.GetSampleCount())
	l.seconds += summary.GetSampleSum() * microsecond
	for _, q := range summary.GetQuantile() {
		if q.GetQuantile() == 0.99 && !math.IsNaN(q.GetValue()) {
			l.worstP99 = max(l.worstP99, q.GetValue()*microsecond)
		}
	}
}

// meanSince is NaN if nothing has happened since.
func (l latency) meanSince(before latency) float64 {
	if l.count <= before.count {
		return math.NaN()
	}
	return (l.seconds - before.seconds) / (l.count - before.count)
}

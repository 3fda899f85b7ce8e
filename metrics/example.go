package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// example holds the metrics of mesos-go's example scheduler. Their names break
// Prometheus's rules, and stay as they are so that its dashboards keep working.
type example struct {
	calls, events                  trafficByType
	offersReceived, offersDeclined prometheus.Counter
	tasksLaunched, tasksFinished   prometheus.Counter
	launchedPerCycle               prometheus.Summary
	offered                        []offeredResource
	jobStarts                      *prometheus.CounterVec
	artifactDownloads              prometheus.Counter
}

type offeredResource struct {
	name string
	prometheus.Observer
}

type trafficByType struct {
	count, errors *prometheus.CounterVec
	latency       *prometheus.SummaryVec
}

func (t trafficByType) of(kind string) traffic {
	return traffic{t.count.WithLabelValues(kind), t.errors.WithLabelValues(kind), t.latency.WithLabelValues(kind)}
}

func newExample(factory promauto.Factory) example {
	const prefix = "example_scheduler_"
	counter := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: prefix + name, Help: help}
	}
	summary := func(name, help string) prometheus.SummaryOpts {
		return prometheus.SummaryOpts{Name: prefix + name, Help: help, Objectives: map[float64]float64{0.5: 0.05, 0.9: 0.01, 0.99: 0.001}}
	}
	byType := []string{"type"}
	e := example{
		calls: trafficByType{
			factory.NewCounterVec(counter("call_count", "Calls to the master."), byType),
			factory.NewCounterVec(counter("call_error_count", "Calls to the master that failed."), byType),
			factory.NewSummaryVec(summary("call_latency", "Time per call to the master, in microseconds."), byType),
		},
		events: trafficByType{
			factory.NewCounterVec(counter("event_received_count", "Events from the master."), byType),
			factory.NewCounterVec(counter("event_error_count", "Events that could not be handled."), byType),
			factory.NewSummaryVec(summary("event_received_latency", "Time to handle an event, in microseconds."), byType),
		},
		offersReceived:    factory.NewCounter(counter("offers_received", "Offers received.")),
		offersDeclined:    factory.NewCounter(counter("offers_declined", "Offers given back with no launch.")),
		tasksLaunched:     factory.NewCounter(counter("tasks_launched", "Attempts that the master has taken.")),
		tasksFinished:     factory.NewCounter(counter("tasks_finished", "Attempts that reached TASK_FINISHED.")),
		launchedPerCycle:  factory.NewSummary(summary("tasks_launched_per_cycle", "Launches per OFFERS event.")),
		jobStarts:         factory.NewCounterVec(counter("job_start_count", "Starts of the scheduler's own background workers."), []string{"job"}),
		artifactDownloads: factory.NewCounter(counter("artifact_downloads", "Requests for artifacts.")),
	}
	offered := factory.NewSummaryVec(summary("offered_resources", "Scalar resources per offer; mem and disk in MiB."), byType)
	for _, name := range []string{"cpus", "mem", "disk", "gpus"} {
		e.offered = append(e.offered, offeredResource{name, offered.WithLabelValues(name)})
	}
	e.jobStarts.WithLabelValues("api-server")
	e.jobStarts.WithLabelValues("artifact-server")
	return e
}

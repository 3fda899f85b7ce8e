package metrics

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/mesos-scheduler/status"
)

// own holds the metrics that the example scheduler does not have.
type own struct {
	offerInterval, launchWait, commit prometheus.Histogram
	attempts                          *prometheus.CounterVec
	displaced                         prometheus.Counter
	cacheHits, cacheMisses            prometheus.Counter

	tasks, jobs                        byState
	connected, wantsOffers, agents     prometheus.Gauge
	workers, held                      prometheus.Gauge
	cpus, memoryBytes, diskBytes, gpus prometheus.Gauge
	// shortOfRoom is asked at each scrape, since another program may fill the disk while nothing happens here.
	shortOfRoom *atomic.Pointer[func() bool]
}

type byState struct{ pending, running, succeeded, failed, cancelled, skipped prometheus.Gauge }

func (b byState) set(counts status.Counts) {
	b.pending.Set(float64(counts.Pending))
	b.running.Set(float64(counts.Running))
	b.succeeded.Set(float64(counts.Succeeded))
	b.failed.Set(float64(counts.Failed))
	b.cancelled.Set(float64(counts.Cancelled))
	b.skipped.Set(float64(counts.Skipped))
}

func newOwn(factory promauto.Factory) own {
	const prefix = "mesos_scheduler_"
	histogram := func(name, help string, first float64, buckets int) prometheus.Histogram {
		return factory.NewHistogram(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: prometheus.ExponentialBuckets(first, 2, buckets)})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Name: prefix + name, Help: help})
	}
	states := func(name, help string) byState {
		vector := factory.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, []string{"state"})
		of := func(state status.State) prometheus.Gauge { return vector.WithLabelValues(string(state)) }
		return byState{of(status.Pending), of(status.Running), of(status.Succeeded), of(status.Failed), of(status.Cancelled), of(status.Skipped)}
	}
	o := own{
		offerInterval: histogram("offer_interval_seconds", "Time between OFFERS events.", 0.005, 16),
		launchWait:    histogram("task_wait_seconds", "Time from a task being ready to its launch.", 0.005, 23),
		commit:        histogram("store_commit_seconds", "Time per commit to the store.", 0.0005, 16),
		attempts: factory.NewCounterVec(prometheus.CounterOpts{Name: prefix + "attempts_ended_total", Help: "Attempts that have ended, by outcome."},
			[]string{"outcome"}),
		displaced:   factory.NewCounter(prometheus.CounterOpts{Name: prefix + "attempts_displaced_total", Help: "Attempts that were killed to make room for other work."}),
		tasks:       states("tasks", "Tasks of the stored jobs, by state."),
		jobs:        states("jobs", "Stored jobs, by state."),
		connected:   gauge("connected", "1 while subscribed to the master."),
		held:        gauge("held", "1 while a state that was restored or copied waits for an admin to take over."),
		wantsOffers: gauge("wants_offers", "1 while a task waits for nothing but an offer."),
		agents:      gauge("agents", "Active agents that have made offers or run our tasks."),
		workers:     gauge("workers", "Workers, which each run short tasks of one job."),
		cpus:        gauge("used_cpus", "CPUs of our running tasks."),
		memoryBytes: gauge("used_memory_bytes", "Memory of our running tasks."),
		diskBytes:   gauge("used_disk_bytes", "Disk of our running tasks."),
		gpus:        gauge("used_gpus", "GPUs of our running tasks."),
	}
	for _, outcome := range []status.Outcome{status.OutcomeSucceeded, status.OutcomeFailed, status.OutcomeInvalid,
		status.OutcomeDropped, status.OutcomeLost, status.OutcomeKilled} {
		o.attempts.WithLabelValues(string(outcome))
	}
	lookups := factory.NewCounterVec(prometheus.CounterOpts{Name: prefix + "cache_lookups_total", Help: "Tasks that were looked up in the cache, by result."},
		[]string{"result"})
	o.cacheHits, o.cacheMisses = lookups.WithLabelValues("hit"), lookups.WithLabelValues("miss")
	o.shortOfRoom = new(atomic.Pointer[func() bool])
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: prefix + "short_of_room", Help: "1 while new work is refused because the disk of the state is nearly full."},
		func() float64 {
			isShort := o.shortOfRoom.Load()
			return oneIf(isShort != nil && (*isShort)())
		})
	return o
}

func (o *own) show(overview *status.Overview) {
	const mib = 1 << 20
	o.tasks.set(overview.Tasks)
	o.jobs.set(overview.Jobs)
	o.connected.Set(oneIf(overview.Connection.Connected))
	o.held.Set(oneIf(overview.Held != ""))
	o.wantsOffers.Set(oneIf(overview.WantsOffers))
	o.agents.Set(float64(overview.Agents))
	o.workers.Set(float64(overview.Workers))
	o.cpus.Set(overview.InUse.CPUs)
	o.memoryBytes.Set(overview.InUse.MemMiB * mib)
	o.diskBytes.Set(overview.InUse.DiskMiB * mib)
	o.gpus.Set(overview.InUse.GPUs)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

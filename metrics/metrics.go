// Package metrics defines every Prometheus metric of the scheduler, on a
// registry that the caller passes in. docs/metrics.md lists them.
package metrics

import (
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/mesos-scheduler/status"
)

// Scheduler records what a scheduler does. It is safe for concurrent use, but
// for Offers, which one goroutine must call.
type Scheduler struct {
	example   example
	own       own
	schedules *schedules
	services  *services
	users     *users
	webhook   *webhook

	// The series of each call and event type, looked up once.
	calls     map[sched.Call_Type]traffic
	events    map[sched.Event_Type]traffic
	lastOffer time.Time
}

type traffic struct {
	count, errors prometheus.Counter
	latency       prometheus.Observer
}

func (t traffic) record(took time.Duration, err error) {
	t.count.Inc()
	t.latency.Observe(float64(took.Microseconds()))
	if err != nil {
		t.errors.Inc()
	}
}

// NewScheduler registers the metrics, with every series at zero. With a nil
// registerer they are kept but not exposed.
func NewScheduler(registerer prometheus.Registerer) *Scheduler {
	factory := promauto.With(registerer)
	m := &Scheduler{example: newExample(factory), own: newOwn(factory), schedules: newSchedules(registerer), services: newServices(registerer),
		users: newUsers(registerer), webhook: newWebhook(factory), calls: map[sched.Call_Type]traffic{}, events: map[sched.Event_Type]traffic{}}
	for _, call := range []sched.Call_Type{sched.Call_SUBSCRIBE, sched.Call_TEARDOWN, sched.Call_ACCEPT, sched.Call_DECLINE, sched.Call_REVIVE,
		sched.Call_SUPPRESS, sched.Call_KILL, sched.Call_SHUTDOWN, sched.Call_ACKNOWLEDGE, sched.Call_RECONCILE} {
		m.calls[call] = m.example.calls.of(strings.ToLower(call.String()))
	}
	for number, name := range sched.Event_Type_name {
		m.events[sched.Event_Type(number)] = m.example.events.of(strings.ToLower(name))
	}
	return m
}

// Call records a call to the master.
func (m *Scheduler) Call(call sched.Call_Type, took time.Duration, err error) {
	if series, ok := m.calls[call]; ok {
		series.record(took, err)
	}
}

// Event records the handling of an event. A type from a later Mesos counts as "unknown".
func (m *Scheduler) Event(event sched.Event_Type, took time.Duration, err error) {
	series, ok := m.events[event]
	if !ok {
		series = m.events[sched.Event_UNKNOWN]
	}
	series.record(took, err)
}

// Offers records an OFFERS event, and how many launches it led to.
func (m *Scheduler) Offers(at time.Time, offers []mesos.Offer, launched int) {
	if !m.lastOffer.IsZero() {
		m.own.offerInterval.Observe(at.Sub(m.lastOffer).Seconds())
	}
	m.lastOffer = at
	m.example.offersReceived.Add(float64(len(offers)))
	m.Round(launched)
	for i := range offers {
		for _, offered := range m.example.offered {
			total, found := 0.0, false
			for j := range offers[i].Resources {
				if r := &offers[i].Resources[j]; r.Name == offered.name {
					total, found = total+r.GetScalar().GetValue(), true
				}
			}
			if found {
				offered.Observe(total)
			}
		}
	}
}

// Round records launches on offers that came earlier, as those of a very large event are.
func (m *Scheduler) Round(launched int) { m.example.launchedPerCycle.Observe(float64(launched)) }

// Declined records offers that the master has taken back unused.
func (m *Scheduler) Declined(offers int) { m.example.offersDeclined.Add(float64(offers)) }

// Launched records an attempt that the master has taken, and how long its task had been ready.
func (m *Scheduler) Launched(waited time.Duration) {
	m.example.tasksLaunched.Inc()
	m.own.launchWait.Observe(waited.Seconds())
}

// Finished records attempts that have reached TASK_FINISHED.
func (m *Scheduler) Finished(attempts int) { m.example.tasksFinished.Add(float64(attempts)) }

// AttemptEnded records the outcome of an attempt.
func (m *Scheduler) AttemptEnded(outcome status.Outcome) {
	m.own.attempts.WithLabelValues(string(outcome)).Inc()
}

// AttemptDisplaced records that an attempt was killed to make room for other work.
func (m *Scheduler) AttemptDisplaced() { m.own.displaced.Inc() }

// WorkerStarted records the start of a background worker: "api-server" or "artifact-server".
func (m *Scheduler) WorkerStarted(name string) { m.example.jobStarts.WithLabelValues(name).Inc() }

// ArtifactRequested records a request to the artifact server.
func (m *Scheduler) ArtifactRequested() { m.example.artifactDownloads.Inc() }

// Committed records the time that one commit to the store took.
func (m *Scheduler) Committed(took time.Duration) { m.own.commit.Observe(took.Seconds()) }

// CacheLookups records how many tasks had their results in the cache, and how many did not.
func (m *Scheduler) CacheLookups(hits, misses int) {
	m.own.cacheHits.Add(float64(hits))
	m.own.cacheMisses.Add(float64(misses))
}

// WatchRoom sets the function that says, at each scrape, whether the disk of the state is short of room.
func (m *Scheduler) WatchRoom(isShort func() bool) { m.own.shortOfRoom.Store(&isShort) }

// Show sets the gauges.
func (m *Scheduler) Show(overview *status.Overview) { m.own.show(overview) }

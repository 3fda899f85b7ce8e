package metrics

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/mesos-scheduler/status"
)

// maxSchedules is how many schedules have series of their own.
const maxSchedules = 1000

// schedules makes its series at each scrape, so they go with their schedule.
type schedules struct {
	stored, lastResult, lastSuccess, next, skipped *prometheus.Desc

	mu     sync.Mutex
	byName map[string]*status.Schedule
}

func newSchedules(registerer prometheus.Registerer) *schedules {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("mesos_scheduler_"+name, help, labels, nil)
	}
	s := &schedules{
		stored:      describe("schedules", "Stored schedules, with series of their own or not."),
		lastResult:  describe("schedule_last_result", "1 for the result of the last firing to end.", "schedule", "result"),
		lastSuccess: describe("schedule_last_success_timestamp_seconds", "When a firing last succeeded, or 0.", "schedule"),
		next:        describe("schedule_next_timestamp_seconds", "When it fires next, or 0 while it is paused.", "schedule"),
		skipped:     describe("schedule_skipped_in_a_row", "Firings skipped since the last that was started.", "schedule"),
		byName:      map[string]*status.Schedule{},
	}
	if registerer != nil {
		registerer.MustRegister(s)
	}
	return s
}

// ShowSchedule sets the series of a schedule. The caller must not change it afterwards.
func (m *Scheduler) ShowSchedule(schedule *status.Schedule) {
	m.schedules.mu.Lock()
	defer m.schedules.mu.Unlock()
	m.schedules.byName[schedule.Name] = schedule
}

// ForgetSchedule removes the series of a schedule.
func (m *Scheduler) ForgetSchedule(name string) {
	m.schedules.mu.Lock()
	defer m.schedules.mu.Unlock()
	delete(m.schedules.byName, name)
}

func (s *schedules) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{s.stored, s.lastResult, s.lastSuccess, s.next, s.skipped} {
		out <- desc
	}
}

func (s *schedules) Collect(out chan<- prometheus.Metric) {
	s.mu.Lock()
	all := slices.Collect(maps.Values(s.byName))
	s.mu.Unlock()
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	gauge(s.stored, float64(len(all)))
	// Past the limit, those that an alert could be about come first.
	slices.SortFunc(all, func(a, b *status.Schedule) int {
		return cmp.Or(cmp.Compare(oneIf(inTrouble(b)), oneIf(inTrouble(a))), cmp.Compare(a.Name, b.Name))
	})
	for _, schedule := range all[:min(len(all), maxSchedules)] {
		if schedule.LastResult != "" {
			gauge(s.lastResult, 1, schedule.Name, string(schedule.LastResult))
		}
		gauge(s.lastSuccess, unixOrZero(schedule.LastSuccess), schedule.Name)
		gauge(s.next, unixOrZero(schedule.Next), schedule.Name)
		gauge(s.skipped, float64(schedule.SkippedInARow), schedule.Name)
	}
}

func inTrouble(s *status.Schedule) bool { return s.LastResult == status.Failed || s.SkippedInARow > 0 }

func unixOrZero(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.Unix())
}

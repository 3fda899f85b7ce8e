package metrics

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/mesos-scheduler/status"
)

// maxServices is how many services have series of their own.
const maxServices = 1000

// services makes its series from the latest directory at each scrape, so they go when their service does.
type services struct {
	directory                        atomic.Pointer[status.Directory]
	wanted, healthy, stopped, beyond *prometheus.Desc
}

func newServices(registerer prometheus.Registerer) *services {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("mesos_scheduler_"+name, help, labels, nil)
	}
	s := &services{
		wanted:  describe("service_wanted_instances", "Instances that a service is to keep.", "service"),
		healthy: describe("service_healthy_instances", "Instances of a service that take requests.", "service"),
		stopped: describe("service_rollout_stopped", "1 while the rollout of a service has stopped.", "service"),
		beyond:  describe("services_without_series", "Services that have no series, since there are too many."),
	}
	s.directory.Store(&status.Directory{})
	if registerer != nil {
		registerer.MustRegister(s)
	}
	return s
}

func (s *services) Describe(out chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{s.wanted, s.healthy, s.stopped, s.beyond} {
		out <- description
	}
}

func (s *services) Collect(out chan<- prometheus.Metric) {
	byName := s.directory.Load().Services
	names := slices.Sorted(maps.Keys(byName))
	listed := min(len(names), maxServices)
	for _, name := range names[:listed] {
		service := byName[name]
		out <- prometheus.MustNewConstMetric(s.wanted, prometheus.GaugeValue, float64(service.Wanted), name)
		out <- prometheus.MustNewConstMetric(s.healthy, prometheus.GaugeValue, float64(service.Healthy), name)
		out <- prometheus.MustNewConstMetric(s.stopped, prometheus.GaugeValue, oneIf(service.Rollout == status.RolloutStopped), name)
	}
	out <- prometheus.MustNewConstMetric(s.beyond, prometheus.GaugeValue, float64(len(names)-listed))
}

// ShowServices sets the series of each service.
func (m *Scheduler) ShowServices(directory *status.Directory) { m.services.directory.Store(directory) }

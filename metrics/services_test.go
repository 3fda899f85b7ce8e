package metrics_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

func TestTheSeriesOfServicesHaveALimit(t *testing.T) {
	registry := prometheus.NewRegistry()
	directory := &status.Directory{Services: map[string]status.Service{}}
	for i := range 1007 {
		directory.Services["s"+strconv.Itoa(i)] = status.Service{Wanted: 2}
	}
	metrics.NewScheduler(registry).ShowServices(directory)
	if series, err := testutil.GatherAndCount(registry, "mesos_scheduler_service_wanted_instances"); series != 1000 || err != nil {
		t.Errorf("there are %d series: %v", series, err)
	}
	const beyond = "mesos_scheduler_services_without_series"
	want := "# HELP " + beyond + " Services that have no series, since there are too many.\n# TYPE " + beyond + " gauge\n" + beyond + " 7\n"
	if err := testutil.GatherAndCompare(registry, strings.NewReader(want), beyond); err != nil {
		t.Error(err)
	}
}

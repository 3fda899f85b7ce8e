package metrics_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

func TestSchedulesHaveALimitedNumberOfSeries(t *testing.T) {
	const result, success = "mesos_scheduler_schedule_last_result", "mesos_scheduler_schedule_last_success_timestamp_seconds"
	registry := prometheus.NewRegistry()
	m := metrics.NewScheduler(registry)
	for i := range 1500 {
		m.ShowSchedule(&status.Schedule{Name: fmt.Sprint("a", i), LastSuccess: time.Unix(7, 0)})
	}
	m.ShowSchedule(&status.Schedule{Name: "z", LastResult: status.Failed})
	if count, err := testutil.GatherAndCount(registry, success); count != 1000 || err != nil {
		t.Errorf("%d series, %v", count, err)
	}
	want := fmt.Sprintf("# HELP %[1]s 1 for the result of the last firing to end.\n# TYPE %[1]s gauge\n%[1]s{result=\"failed\",schedule=\"z\"} 1\n", result)
	if err := testutil.GatherAndCompare(registry, strings.NewReader(want), result); err != nil {
		t.Errorf("a failure past the limit: %v", err)
	}
	m.ForgetSchedule("z")
	if count, err := testutil.GatherAndCount(registry, result); count != 0 || err != nil {
		t.Errorf("%d series of a deleted schedule, %v", count, err)
	}
}

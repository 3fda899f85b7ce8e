package servicetest

import (
	"maps"
	"testing"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/job"
)

func TestSmallExample(t *testing.T) {
	t.Parallel()
	s := serve(t, testcluster.Start(t))
	s.submitFile("../../examples/inference/small.yaml")
	s.settled("echo-v1", 1, 2)
	s.settled("echo-v2", 1, 1)
	if answer := must(streamChat(t.Context(), s.client(), "chat", "one word at a time"))(t); answer.Model != "echo-v1" && answer.Model != "echo-v2" {
		t.Errorf("the route led to %q", answer.Model)
	}
}

func TestDynamoExampleIsValid(t *testing.T) {
	document := must(job.Load("../../examples/inference/dynamo.yaml"))(t)
	if err := document.SelfContained(); err != nil || len(document.Warnings) > 0 {
		t.Errorf("error %v, warnings %q", err, document.Warnings)
	}
	intervals := map[string]string{}
	for _, spec := range document.Jobs {
		intervals[spec.Name] = spec.Service.Metrics.Interval.String()
	}
	want := map[string]string{"nats-prometheus-exporter": "2s", "etcd-server": "2s", "dcgm-exporter": "5s",
		"dynamo-frontend": "10s", "dynamo-backend": "6s", "kvbm-metrics": "2s"}
	if !maps.Equal(intervals, want) {
		t.Errorf("scrape intervals: got %v, want %v", intervals, want)
	}
}

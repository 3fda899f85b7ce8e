// Package deploy holds files for Prometheus, Grafana and systemd. These tests
// check the files alone; internal/servicetest runs them against a scheduler.
package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(testenv.Program(t, program), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return string(output)
}

func TestPrometheusConfiguration(t *testing.T) {
	run(t, "promtool", "check", "config", "prometheus.yml")
}

func TestAlerts(t *testing.T) {
	cases := read(t, "alerts_test.yml")
	for _, alert := range regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(read(t, "alerts.yml"), -1) {
		if !strings.Contains(cases, "- alertname: "+alert[1]+"\n") {
			t.Errorf("no case makes %s fire", alert[1])
		}
	}
	run(t, "promtool", "test", "rules", "alerts_test.yml")
}

func TestSystemdUnit(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("this machine has no systemd")
	}
	// The check wants the program to be installed.
	unit := strings.Replace(read(t, "mesos-scheduler.service"), "/usr/local/bin/scheduler", "/bin/sh", 1)
	path := filepath.Join(t.TempDir(), "mesos-scheduler.service")
	if err := os.WriteFile(path, []byte(unit), 0o644); err != nil {
		t.Fatal(err)
	}
	// A misspelt key is only a warning.
	if output := run(t, "systemd-analyze", "verify", path); strings.Contains(output, "mesos-scheduler.service") {
		t.Error(output)
	}
}

// metricTypes returns the type of every metric, by name.
func metricTypes(t *testing.T) map[string]string {
	registry := prometheus.NewRegistry()
	own := metrics.NewScheduler(registry)
	own.ShowSchedule(&status.Schedule{Name: "nightly", LastResult: status.Failed})
	own.ShowServices(&status.Directory{Services: map[string]status.Service{"web": {}}})
	own.WatchUsers(func() []status.User { return []status.User{{Name: "ada", Quota: status.Quota{CPUs: new(1.0)}}} })
	metrics.RegisterPeers(registry, func() *status.Peer { return &status.Peer{Leading: true, Members: make([]status.Member, 1)} })
	gateway := metrics.NewGateway(registry) // its series start with their first request
	gateway.Dispatched("chat", "v1", 1)
	gateway.FirstByte("chat", "v1", 1)
	gateway.Tokens("chat", "v1", 1, 1)
	gateway.Waiting("chat")
	gateway.Ended("chat", "v1", 1)
	gateway.Answered("chat", "v1", 500)
	gateway.Failed("chat", "v1", "instance_error")
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	types := map[string]string{}
	for _, family := range families {
		types[family.GetName()] = strings.ToLower(family.GetType().String())
	}
	return types
}

func TestEveryMetricIsChartedAndDocumented(t *testing.T) {
	dashboard, manual := read(t, "grafana/dashboards/mesos-scheduler.json"), read(t, "../docs/metrics.md")
	for name, kind := range metricTypes(t) {
		if !strings.Contains(dashboard, name+"{") && !strings.Contains(dashboard, name+"_bucket{") {
			t.Errorf("the Grafana dashboard has no query of %s", name)
		}
		if !strings.Contains(manual, "| `"+name+"` | "+kind+" |") {
			t.Errorf("docs/metrics.md has no row for the %s %s", kind, name)
		}
	}
}

func TestEveryMetricThatIsNamedExists(t *testing.T) {
	types, named := metricTypes(t), regexp.MustCompile(`(example_scheduler|mesos_scheduler|inference_model)_\w+`)
	for _, path := range []string{"alerts.yml", "grafana/dashboards/mesos-scheduler.json", "../docs/metrics.md", "../docs/monitoring.md", "../docs/gateway.md"} {
		for _, name := range named.FindAllString(read(t, path), -1) {
			if types[name] == "" && types[strings.TrimSuffix(strings.TrimSuffix(name, "_bucket"), "_sum")] != "histogram" {
				t.Errorf("%s names %s, which does not exist", path, name)
			}
		}
	}
}

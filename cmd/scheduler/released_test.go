package main

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/mesos-scheduler/internal/server"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/scheduler"
)

// These tests keep the release's flags, routes and metrics. .ci/apidiff keeps its Go names.

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// released returns the lines of a list, after its heading.
func released(t *testing.T, name string) []string {
	content, err := os.ReadFile("testdata/released/" + name)
	check(t, err)
	return strings.Split(strings.TrimSpace(string(content)), "\n")[1:]
}

func TestNoReleasedFlagIsGone(t *testing.T) {
	t.Parallel()
	helps := map[string][]byte{}
	for _, line := range released(t, "flags.txt") {
		command, name, _ := strings.Cut(line, " ")
		if helps[command] == nil {
			var err error
			helps[command], err = exec.Command("scheduler", command, "--help").Output()
			check(t, err)
		}
		// A flag must be declared, at the start of its line, and not only be mentioned.
		if !regexp.MustCompile(`(?m)^ {2,6}(-\w, )?` + name + `[ =,]|\(\$` + name + `\)`).Match(helps[command]) {
			t.Errorf("%s has lost %s", command, name)
		}
	}
}

// describer is a registry that keeps the description of each metric, even of one that has no series yet.
type describer struct {
	prometheus.Registerer
	described strings.Builder
}

func (d *describer) Register(collector prometheus.Collector) error {
	descriptions := make(chan *prometheus.Desc)
	go func() {
		collector.Describe(descriptions)
		close(descriptions)
	}()
	for description := range descriptions {
		d.described.WriteString(description.String())
	}
	return nil
}

func (d *describer) MustRegister(collectors ...prometheus.Collector) {
	for _, collector := range collectors {
		_ = d.Register(collector)
	}
}

func TestNoReleasedMetricIsGone(t *testing.T) {
	registry := new(describer)
	metrics.NewScheduler(registry)
	metrics.NewGateway(registry)
	for _, name := range released(t, "metrics.txt") {
		if !strings.Contains(registry.described.String(), `fqName: "`+name+`"`) {
			t.Errorf("the metric %s is gone", name)
		}
	}
}

func TestNoReleasedRouteIsGone(t *testing.T) {
	t.Parallel()
	s, err := server.Start(server.Config{Scheduler: scheduler.Config{StateDir: t.TempDir()}, Listen: "127.0.0.1:0", Token: "token", Pprof: true,
		Gateway: server.GatewayConfig{Listen: "127.0.0.1:0", MaxBody: 1 << 10, MaxBuffered: 1 << 20}})
	check(t, err)
	defer s.Close()
	check(t, s.Scheduler.Connect(t.Context()))
	_, err = s.Scheduler.Submit(t.Context(), job.Set{Jobs: []job.Spec{
		{Name: "job", Command: job.Command{Shell: "true"}},
		{Name: "service", Command: job.Command{Shell: "true"}, Ports: []string{"http"}, Service: &job.Service{Models: &job.Models{Names: []string{"model"}}}},
	}})
	check(t, err)

	isGone := func(route string) bool {
		method, path, _ := strings.Cut(route, " ")
		url := s.URL() + path
		if rest, ok := strings.CutPrefix(path, "/v1"); ok {
			url = s.GatewayURL() + rest
		}
		request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
		check(t, err)
		request.Header.Set("Authorization", "Bearer token")
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		check(t, err)
		// The API's examples name what does not exist, so there only the message tells a route that is gone.
		notFound := response.StatusCode == http.StatusNotFound && (!strings.HasPrefix(path, "/api/") || strings.Contains(string(body), "no such path"))
		return notFound || response.StatusCode == http.StatusMethodNotAllowed
	}
	for _, never := range []string{"GET /never", "POST /never", "GET /api/v1/never", "PUT /api/v1/jobs", "POST /v1/never"} {
		if !isGone(never) {
			t.Errorf("this test takes %s for a route", never)
		}
	}
	for _, route := range released(t, "routes.txt") {
		if isGone(route) {
			t.Errorf("the route %s is gone", route)
		}
	}
}

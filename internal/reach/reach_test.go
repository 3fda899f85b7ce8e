package reach_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/reach"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

func TestWarnings(t *testing.T) {
	open := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/up" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer open.Close()
	closed := httptest.NewServer(nil)
	closed.Close()
	// This spelling stands for an agent's address, and still leads to the test's servers.
	agentAddress := strings.NewReplacer("http://127.0.0.1", "[::ffff:127.0.0.1]").Replace
	for _, test := range []struct {
		health              status.Health
		address, path, want string
	}{
		{status.HealthHealthy, agentAddress(closed.URL), "", "refuses connections"},
		{status.HealthHealthy, agentAddress(closed.URL), "/up", "refuses connections"},
		{status.HealthHealthy, agentAddress(open.URL), "/up", ""},
		{status.HealthStarting, agentAddress(open.URL), "", "does not pass"},
		{status.HealthStarting, agentAddress(open.URL), "/up", "curl"},
		{status.HealthStarting, agentAddress(open.URL), "/loading", ""},
		{status.HealthStarting, agentAddress(closed.URL), "", ""},
		{status.HealthDraining, agentAddress(open.URL), "", ""},
		{status.HealthStarting, open.Listener.Addr().String(), "", ""},
	} {
		instance := status.Instance{Health: test.health, Running: true, Addresses: map[string]string{"http": test.address},
			Check: &job.Health{Port: "http", Path: test.path, Interval: job.Duration(time.Second)}}
		directory := &status.Directory{Services: map[string]status.Service{"web": {Instances: []status.Instance{instance}}}}
		var watcher reach.Watcher
		var log strings.Builder
		start := time.Now()
		for _, after := range []time.Duration{0, time.Second, time.Minute, time.Hour} {
			watcher.Look(t.Context(), start.Add(after), directory, slog.New(slog.NewTextHandler(&log, nil)))
			got, due := watcher.Warning("web", &instance), test.want != "" && after >= time.Minute
			if (got != "") != due || (due && (!strings.Contains(got, test.want) || strings.Count(log.String(), "\n") != 1)) {
				t.Errorf("%+v after %v: got %q, and the log %q", test, after, got, &log)
			}
		}
	}
}

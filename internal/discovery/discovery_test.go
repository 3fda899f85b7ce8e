package discovery

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

func get(directory *status.Directory, path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	Handler(func() *status.Directory { return directory }).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	return answer
}

func directoryOf(instances ...status.Instance) *status.Directory {
	return &status.Directory{Recovered: true, Services: map[string]status.Service{"llama": {Instances: instances}}}
}

func instanceOn(host string, health status.Health, metrics *job.Metrics) status.Instance {
	return status.Instance{Index: 3, Health: health, Running: health != status.HealthPending && health != status.HealthUnreachable,
		Hostname: host, Addresses: map[string]string{"http": host + ":1", "admin": host + ":2"}, Metrics: metrics}
}

func targets(t *testing.T, directory *status.Directory) (groups []targetGroup) {
	t.Helper()
	answer := get(directory, "/discovery/prometheus")
	if kind := answer.Header().Get("Content-Type"); answer.Code != http.StatusOK || kind != "application/json" {
		t.Fatalf("status %d and type %q, which Prometheus refuses", answer.Code, kind)
	}
	if err := json.Unmarshal(answer.Body.Bytes(), &groups); err != nil {
		t.Fatal(err)
	}
	return groups
}

func TestLabelsOfATarget(t *testing.T) {
	for name, test := range map[string]struct {
		path     string
		interval time.Duration
		want     map[string]string
	}{
		"Prometheus's interval": {"/metrics", 0, map[string]string{"__metrics_path__": "/metrics"}},
		"a short interval":      {"/m", 2 * time.Second, map[string]string{"__metrics_path__": "/m", "__scrape_interval__": "2s", "__scrape_timeout__": "2s"}},
		"a long interval":       {"/m", 90 * time.Second, map[string]string{"__metrics_path__": "/m", "__scrape_interval__": "1m30s", "__scrape_timeout__": "10s"}},
		"no decimal point":      {"/m", 1500 * time.Millisecond, map[string]string{"__metrics_path__": "/m", "__scrape_interval__": "1s500ms", "__scrape_timeout__": "1s500ms"}},
		"a query":               {"/v1/a%20b?format=prometheus", 0, map[string]string{"__metrics_path__": "/v1/a b", "__param_format": "prometheus"}},
		"no label's name":       {"/m?match[]=up", 0, map[string]string{"__metrics_path__": "/m"}},
	} {
		t.Run(name, func(t *testing.T) {
			metrics := &job.Metrics{Port: "admin", Path: test.path, Interval: job.Duration(test.interval)}
			test.want["job"], test.want["instance"], test.want["agent"] = "llama", "llama/3", "n1"
			want := []targetGroup{{Targets: []string{"n1:2"}, Labels: test.want}}
			if got := targets(t, directoryOf(instanceOn("n1", status.HealthHealthy, metrics))); !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestPrometheusGetsAllThatRunAndTasksOnlyTheHealthy(t *testing.T) {
	metrics := &job.Metrics{Port: "http", Path: "/metrics"}
	directory := directoryOf(instanceOn("unscraped", status.HealthHealthy, nil))
	for _, health := range []status.Health{status.HealthPending, status.HealthStarting, status.HealthHealthy,
		status.HealthUnhealthy, status.HealthUnreachable, status.HealthDraining} {
		directory = directoryOf(append(directory.Services["llama"].Instances, instanceOn(string(health), health, metrics))...)
	}
	var scraped []string
	for _, group := range targets(t, directory) {
		scraped = append(scraped, group.Targets...)
	}
	if got, want := strings.Join(scraped, " "), "starting:1 healthy:1 unhealthy:1 draining:1"; got != want {
		t.Errorf("Prometheus gets %s, want %s", got, want)
	}
	want := `{"name":"llama","addresses":{"admin":["unscraped:2","healthy:2"],"http":["unscraped:1","healthy:1"]}}` + "\n"
	if got := get(directory, "/discovery/services/llama").Body.String(); got != want {
		t.Errorf("tasks get %s, want %s", got, want)
	}
}

func TestNothingToList(t *testing.T) {
	for path, want := range map[string]string{"/discovery/prometheus": `[]`, "/discovery/services/llama": `{"name":"llama","addresses":{}}`} {
		if got := get(directoryOf(), path).Body.String(); got != want+"\n" {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	if got := get(directoryOf(), "/discovery/services/alpaca").Code; got != http.StatusNotFound {
		t.Errorf("an unknown service: status %d", got)
	}
}

func TestUnavailableUntilRecovered(t *testing.T) {
	for _, path := range []string{"/discovery/prometheus", "/discovery/services/llama"} {
		if answer := get(&status.Directory{}, path); answer.Code != http.StatusServiceUnavailable || answer.Header().Get("Retry-After") == "" {
			t.Errorf("%s: status %d, headers %v", path, answer.Code, answer.Header())
		}
	}
}

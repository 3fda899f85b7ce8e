package gateway

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"

	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const chatPath = "/v1/chat/completions"

// models lists the addresses of each model's healthy instances.
type models map[string][]string

func directoryOf(served models, routes ...job.Route) *status.Directory {
	directory := &status.Directory{Recovered: true, Services: map[string]status.Service{}, Routes: routes}
	for model, addresses := range served {
		var service status.Service
		for _, address := range addresses {
			service.Instances = append(service.Instances, status.Instance{Health: status.HealthHealthy,
				Addresses: map[string]string{"http": address}, Models: &job.Models{Port: "http", Names: []string{model}}})
		}
		directory.Services[model], directory.Models = service, append(directory.Models, model)
	}
	slices.Sort(directory.Models)
	return directory
}

func route(model string, weights map[string]int) job.Route {
	return job.Route{Model: model, Targets: weights}
}

// rig is a gateway on a port, with a client.
type rig struct {
	*Gateway
	t         testing.TB
	address   string
	directory atomic.Pointer[status.Directory]
	registry  *prometheus.Registry
	client    *http.Client
	log       sharedLog
}

// sharedLog is what the gateway has logged at the default level.
type sharedLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

// wantLogged checks that exactly one line has all the parts.
func (r *rig) wantLogged(parts ...string) {
	r.t.Helper()
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	lines := slices.DeleteFunc(strings.Split(r.log.text.String(), "\n"), func(line string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	})
	if len(lines) != 1 {
		r.t.Errorf("want one line with %q in:\n%s", parts, &r.log.text)
	}
}

func start(t testing.TB, config Config, directory *status.Directory) *rig {
	t.Helper()
	r := &rig{t: t, registry: prometheus.NewRegistry(), client: &http.Client{Transport: &http.Transport{DisableCompression: true}}}
	r.directory.Store(directory)
	if config.MaxBody == 0 {
		config.MaxBody, config.MaxBuffered = 64<<20, 256<<20
	}
	config.Directory, config.Metrics, config.Logger = r.directory.Load, metrics.NewGateway(r.registry), slog.New(slog.NewTextHandler(&r.log, nil))
	r.Gateway = New(config)
	listener := listen(t)
	r.address = listener.Addr().String()
	served := make(chan error)
	go func() { served <- r.Serve(listener) }()
	t.Cleanup(func() {
		r.client.CloseIdleConnections()
		r.Shutdown(t.Context())
		if err := <-served; err != nil {
			t.Error(err)
		}
		r.waitUntilIdle()
	})
	return r
}

// waitUntilIdle is how every test shows that, however its requests ended, they left nothing counted.
func (r *rig) waitUntilIdle() {
	r.t.Helper()
	testenv.Eventually(r.t, "the gateway to hold no bytes and no instance", func() bool {
		r.balancer.mu.Lock()
		defer r.balancer.mu.Unlock()
		for _, i := range r.balancer.instances {
			if i.inFlight != 0 {
				return false
			}
		}
		for _, m := range r.balancer.meters {
			if m.inFlight != 0 || m.waiting != 0 {
				return false
			}
		}
		return r.buffered() == 0 && r.metric("mesos_scheduler_gateway_requests_waiting") == 0 && r.metric("mesos_scheduler_gateway_requests_in_flight") == 0
	})
}

func (r *rig) buffered() int {
	r.budget.mu.Lock()
	defer r.budget.mu.Unlock()
	return r.budget.used
}

// metric sums the series that have all the label values. Of a histogram it gives the count.
func (r *rig) metric(name string, values ...string) (sum float64) {
	families, err := r.registry.Gather()
	if err != nil {
		r.t.Fatal(err)
	}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			missing := slices.Clone(values)
			for _, label := range series.GetLabel() {
				missing = slices.DeleteFunc(missing, func(value string) bool { return value == label.GetValue() })
			}
			if family.GetName() == name && len(missing) == 0 {
				sum += series.GetCounter().GetValue() + series.GetGauge().GetValue() + float64(series.GetHistogram().GetSampleCount())
			}
		}
	}
	return sum
}

func (r *rig) failures(why reason) float64 {
	return r.metric("mesos_scheduler_gateway_errors_total", string(why))
}

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

// serveInstance returns the address of a model server.
func serveInstance(t testing.TB, serve http.HandlerFunc) string {
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// deadInstance returns an address that refuses connections. Its port is that of
// a connection of ours, so that no other process can come to listen there.
func deadInstance(t testing.TB) string {
	t.Helper()
	listener := listen(t)
	t.Cleanup(func() { listener.Close() })
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}

// request takes headers as names and values in turn.
func (r *rig) request(ctx context.Context, method, path string, body io.Reader, headers ...string) *http.Request {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+r.address+path, body)
	if err != nil {
		r.t.Fatal(err)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	return request
}

// open asks for the model v1, and returns the body of the answer as soon as its headers have come.
func (r *rig) open() io.Reader {
	r.t.Helper()
	response, err := r.client.Do(r.request(r.t.Context(), http.MethodPost, chatPath, strings.NewReader(askV1)))
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { response.Body.Close() })
	return response.Body
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (r *rig) do(method, path string, body io.Reader, headers ...string) reply {
	r.t.Helper()
	response, err := r.client.Do(r.request(r.t.Context(), method, path, body, headers...))
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		r.t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header, string(content)}
}

func (r *rig) post(body string, headers ...string) reply {
	r.t.Helper()
	return r.do(http.MethodPost, chatPath, strings.NewReader(body), headers...)
}

func (a reply) want(t *testing.T, body string) {
	t.Helper()
	if a.status != http.StatusOK || a.body != body {
		t.Errorf("got %d %.300q, want 200 %.300q", a.status, a.body, body)
	}
}

func (a reply) wantError(t *testing.T, status int, cause string) {
	t.Helper()
	var answer errorAnswer
	if err := json.Unmarshal([]byte(a.body), &answer); err != nil || a.header.Get("Content-Type") != "application/json" ||
		answer.Error.Type == "" || answer.Error.Code == "" || len(a.body) > 2000 {
		t.Errorf("not a short error in OpenAI's shape: %.300q", a.body)
	}
	if a.status != status || !strings.Contains(answer.Error.Message, cause) {
		t.Errorf("got %d %.300q, want %d with %q", a.status, answer.Error.Message, status, cause)
	}
	if retry := a.header.Get("Retry-After"); (retry != "") != (status == http.StatusServiceUnavailable) {
		t.Errorf("status %d with Retry-After %q", a.status, retry)
	}
}

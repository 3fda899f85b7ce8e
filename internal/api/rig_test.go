package api_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/server"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const testToken = "a token; with odd=characters"

// rig is a real scheduler behind a real server.
type rig struct {
	tb        testing.TB
	ctx       context.Context
	scheduler *scheduler.Scheduler
	server    *server.Server
	client    *api.Client
	log       lockedBuffer
}

type middleware = func(http.Handler) http.Handler

// newRig runs tasks on the embedded cluster, and holds every answer of the API against openapi.yaml.
func newRig(t *testing.T, wrappers ...middleware) *rig {
	t.Parallel()
	r := openRig(t, scheduler.Config{StateDir: t.TempDir(), RetryDelay: time.Millisecond}, append([]middleware{newReferee(t).watch}, wrappers...)...)
	check(t, r.scheduler.Connect(r.ctx))
	return r
}

func openRig(tb testing.TB, config scheduler.Config, wrappers ...middleware) *rig {
	ctx, cancel := context.WithTimeout(tb.Context(), 5*time.Minute)
	tb.Cleanup(cancel)
	r := &rig{tb: tb, ctx: ctx}
	config.Logger = slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	r.server = must(server.Start(server.Config{Scheduler: config, Listen: "127.0.0.1:0", Token: testToken, Pprof: true, Middleware: wrappers}))(tb)
	tb.Cleanup(func() { check(tb, r.server.Close()) })
	r.scheduler = r.server.Scheduler
	r.client = clientOf(tb, r.server.URL(), testToken)
	return r
}

func clientOf(tb testing.TB, url, token string) *api.Client {
	client := api.NewClient(url, func() (string, error) { return token, nil }, nil)
	tb.Cleanup(client.Close)
	return client
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		check(tb, err)
		return value
	}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// raw sends a request with only the given headers, each written as "Name: value".
func (r *rig) raw(method, path, body string, headers ...string) reply {
	r.tb.Helper()
	request := must(http.NewRequestWithContext(r.ctx, method, r.server.URL()+path, strings.NewReader(body)))(r.tb)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(request) // which follows no redirect
	check(r.tb, err)
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body))(r.tb))}
}

const bearer = "Authorization: Bearer " + testToken

// call is raw with the token, for a path of the API.
func (r *rig) call(method, path, body string, headers ...string) reply {
	r.tb.Helper()
	return r.raw(method, api.Prefix+path, body, append(headers, bearer, "Content-Type: application/json")...)
}

func shell(name, line string) job.Spec {
	return job.Spec{Name: name, Command: job.Command{Shell: line}, Resources: job.Resources{CPUs: 0.05, MemMiB: 32}}
}

func (r *rig) submit(specs ...job.Spec) []status.Job {
	r.tb.Helper()
	return must(r.client.Submit(r.ctx, "", job.Set{Jobs: specs}))(r.tb)
}

func (r *rig) settle(ref string) (j status.Job) {
	r.tb.Helper()
	for !j.Settled() {
		j = must(r.client.Wait(r.ctx, ref, 10*time.Second))(r.tb)
	}
	return j
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

package workers_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/calls"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/internal/workers"
	"example.com/mesos-scheduler/internal/workers/channel"
	"example.com/mesos-scheduler/internal/workers/worker"
	"example.com/mesos-scheduler/job"
)

// TestMain is also the worker that the tests start.
func TestMain(m *testing.M) {
	if os.Getenv(channel.TicketVariable) == "" {
		os.Exit(m.Run())
	}
	if err := worker.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// rig is a hub with a real store and real worker processes. The test plays the core.
type rig struct {
	*testing.T
	store     *store.Store
	results   *results.Keeper
	artifacts *artifacts.Store
	builder   *calls.Builder
	hub       atomic.Pointer[workers.Hub]
	fetches   atomic.Int32
	// shared is a folder that tasks know as $SHARED.
	shared string

	mu     sync.Mutex
	heard  heard
	refuse bool
}

// heard is what the hub has told the core.
type heard struct {
	connections []core.WorkerConnected
	started     map[int]bool
	ended       map[int]core.WorkerResult
	returned    []int
	leaving     bool
}

func id(index int) record.AttemptID {
	return record.AttemptID{Name: "job", Job: 1, Index: index, Number: 1}
}

func workerID() record.AttemptID {
	return record.AttemptID{Name: "job", Job: 1, Index: 1000, Number: 1}
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r, dir := &rig{T: t, shared: t.TempDir()}, t.TempDir()
	var err error
	r.store, err = store.Open(dir)
	r.check(err)
	t.Cleanup(func() { r.check(r.store.Close()) })
	r.check(r.store.Commit(&record.Writes{Jobs: []record.Job{{ID: 1, Name: "job"}}}))
	place, err := blobs.OpenPlace(blobs.Config{StateDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	r.results, err = results.Open(results.Config{StateDir: dir, Place: place, Store: r.store, Logger: slog.New(slog.DiscardHandler)}, &record.Snapshot{})
	r.check(err)
	r.artifacts, err = artifacts.Open(filepath.Join(dir, "artifacts"))
	r.check(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		mux := http.NewServeMux()
		r.hub.Load().Route(mux)
		mux.HandleFunc("/artifacts/", func(w http.ResponseWriter, request *http.Request) {
			r.fetches.Add(1)
			r.artifacts.Handler().ServeHTTP(w, request)
		})
		mux.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.builder = &calls.Builder{BaseURL: server.URL, Inputs: inputs.NewFinder(r.artifacts, nil).Task}
	r.openHub()
	t.Cleanup(r.closeHub)
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) openHub() {
	r.heard = heard{started: map[int]bool{}, ended: map[int]core.WorkerResult{}}
	hub, err := workers.Open(context.Background(), workers.Config{Binary: os.Args[0], Store: r.store, Results: r.results,
		Builder: r.builder, Logger: slog.New(slog.DiscardHandler), Connect: r.connect, Step: r.step})
	r.check(err)
	r.hub.Store(hub)
}

func (r *rig) closeHub() { r.check(r.hub.Load().Close()) }

func (r *rig) connect(input core.WorkerConnected) (core.Launch, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refuse {
		return core.Launch{}, errors.New("nobody knows it")
	}
	r.heard.connections = append(r.heard.connections, input)
	return core.Launch{Version: &record.Version{}}, nil
}

func (r *rig) step(input core.Input, collections []*results.Collection) {
	report, _ := input.(core.WorkerReported)
	r.mu.Lock()
	defer r.mu.Unlock()
	var writes record.Writes
	for _, result := range report.Ended {
		if r.heard.ended[result.Attempt.Index] = result; result.Manifest != nil {
			writes.Manifests = append(writes.Manifests, result.Manifest)
		}
	}
	for _, start := range report.Started {
		r.heard.started[start.Attempt.Index] = true
	}
	for _, attempt := range report.Returned {
		r.heard.returned = append(r.heard.returned, attempt.Index)
	}
	r.heard.leaving = r.heard.leaving || report.Leaving
	if err := errors.Join(r.store.Commit(&writes), r.results.Settle(context.Background(), collections, &writes)); err != nil {
		r.Error(err)
	}
}

func (r *rig) await(what string, done func(*heard) bool) {
	r.Helper()
	testenv.Eventually(r, what, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return done(&r.heard)
	})
}

// process is a worker.
type process struct {
	*exec.Cmd
	sandbox string
	stderr  bytes.Buffer
}

func (r *rig) ticket() string {
	start, err := r.hub.Load().Start(workerID())
	r.check(err)
	return start.Ticket
}

func (r *rig) launch(ticket string) *process {
	self, err := os.Executable()
	r.check(err)
	p := &process{Cmd: exec.Command(self), sandbox: r.TempDir()}
	p.Dir, p.Stderr = p.sandbox, &p.stderr
	p.Env = []string{channel.TicketVariable + "=" + ticket, "MESOS_SANDBOX=" + p.sandbox, "PATH=" + os.Getenv("PATH"), "SHARED=" + r.shared, "GORACE=atexit_sleep_ms=0"}
	r.check(p.Start())
	r.Cleanup(func() { _, _ = p.Process.Kill(), p.Wait() })
	return p
}

func (r *rig) connectedWorker() *process {
	p := r.launch(r.ticket())
	r.connection()
	return p
}

func (r *rig) connection() (latest core.WorkerConnected) {
	r.await("a connection", func(h *heard) bool {
		if len(h.connections) > 0 {
			latest = h.connections[len(h.connections)-1]
		}
		return len(h.connections) > 0
	})
	return latest
}

func (r *rig) order(order core.Order) {
	order.Worker, order.Connection = workerID(), r.connection().Connection
	r.hub.Load().Send(&order)
}

func (r *rig) assign(spec job.Spec, indexes ...int) {
	spec.Name = "job"
	r.check(r.artifacts.Add(r.Context(), &spec))
	version := &record.Version{Job: 1, Number: 1, Spec: spec}
	var order core.Order
	for _, index := range indexes {
		order.Assign = append(order.Assign, core.Launch{Attempt: id(index), Version: version})
	}
	r.order(order)
}

func shell(line string, outputs ...string) job.Spec {
	return job.Spec{Command: job.Command{Shell: line}, Outputs: outputs}
}

// result waits for a task's result, and has the worker forget it.
func (r *rig) result(index int) (result core.WorkerResult) {
	r.Helper()
	r.await("a result", func(h *heard) (ended bool) {
		result, ended = h.ended[index]
		return ended
	})
	r.order(core.Order{Forget: []record.AttemptID{id(index)}})
	return result
}

func (r *rig) log(index int, stream string) string {
	r.Helper()
	pages, err := r.results.WholeLog(id(index), stream)
	r.check(err)
	var log strings.Builder
	if pages != nil {
		r.check(pages.Follow(r.Context(), &log, 0, func() bool { return true }))
	}
	return log.String()
}

func (r *rig) content(output record.Output) string {
	file, err := r.results.OpenOutput(output)
	r.check(err)
	defer file.Close()
	content, err := io.ReadAll(file)
	r.check(err)
	return string(content)
}

// pid waits for a task to write a process id to $SHARED/name.
func (r *rig) pid(name string) (pid int) {
	testenv.Eventually(r, "the file "+name, func() bool {
		text, _ := os.ReadFile(filepath.Join(r.shared, name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 1
	})
	return pid
}

func (r *rig) touch(name string) { r.check(os.WriteFile(filepath.Join(r.shared, name), nil, 0o644)) }

// awaitFile is a line that waits for a touch, or for the end of the test.
func awaitFile(name string) string {
	return `while [ -d "$SHARED" ] && [ ! -e "$SHARED/` + name + `" ]; do sleep 0.02; done`
}

func isAlive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}

package servicetest

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	registries "github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"

	"example.com/mesos-scheduler/internal/server"
	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const (
	gatewayKey = "sk-test"
	// patience only keeps a broken test from hanging.
	patience = 90 * time.Second
)

// standIn is the path of the example's model server, which TestMain builds.
var standIn string

func TestMain(m *testing.M) {
	// These tests mostly wait, so more may run at once than there are CPUs. The command line overrides this.
	if err := flag.Set("test.parallel", "16"); err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "servicetest")
	if err != nil {
		log.Fatal(err)
	}
	standIn = filepath.Join(dir, "standin")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", standIn, "../../examples/inference/standin")
	if testcluster.Outside() != "" {
		build.Env = append(os.Environ(), "CGO_ENABLED=0") // its agents may have another C library
	}
	if output, err := build.CombinedOutput(); err != nil {
		log.Fatalf("building the stand-in: %v\n%s", err, output)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		os.RemoveAll(dir)
		os.Exit(code)
	}))
}

// harness is what `scheduler serve --gateway` runs.
type harness struct {
	*scheduler.Scheduler
	t          testing.TB
	noAffinity bool
	registry   *registries.Registry
	config     scheduler.Config
	gateway    string // its URL
	listen     string // the host:port of metrics and discovery
	stop       func()
}

// serve starts a scheduler whose framework is torn down when the test ends.
func serve(t testing.TB, master string, changes ...func(*harness)) *harness {
	t.Helper()
	s := &harness{t: t, config: scheduler.Config{StateDir: t.TempDir(), Master: master, FrameworkName: t.Name(),
		RetryDelay: 100 * time.Millisecond, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}}
	for _, change := range changes {
		change(s)
	}
	s.open()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if t.Failed() {
			t.Logf("services at the end: %+v", s.Directory().Services)
		}
		if err := s.Teardown(ctx); err != nil {
			t.Error(err)
		}
		s.stop()
	})
	s.connect()
	return s
}

func (s *harness) open() {
	s.t.Helper()
	started := must(server.Start(server.Config{Scheduler: s.config, Listen: "127.0.0.1:0", Token: "unused",
		Gateway: server.GatewayConfig{Listen: "127.0.0.1:0", Key: gatewayKey, MaxBody: 1 << 20, MaxBuffered: 64 << 20,
			MaxWaiting: 100, WakeTimeout: patience, NoAffinity: s.noAffinity}}))(s.t)
	s.Scheduler, s.gateway, s.listen = started.Scheduler, started.GatewayURL(), started.Addr().String()
	s.registry = started.Registry
	s.stop = sync.OnceFunc(func() {
		if err := started.Close(); err != nil {
			s.t.Error(err)
		}
	})
}

func (s *harness) connect() {
	s.t.Helper()
	if err := s.Connect(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func writeFile(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// submit submits the documents of a job file.
func (s *harness) submit(documents ...string) {
	s.t.Helper()
	s.submitFile(writeFile(s.t, filepath.Join(s.t.TempDir(), "job.yaml"), strings.Join(documents, "\n---\n")))
}

func (s *harness) submitFile(path string) {
	s.t.Helper()
	must(s.Submit(s.t.Context(), must(job.Load(path))(s.t).Set))(s.t)
}

func (s *harness) wait(name string) status.Job {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	return must(s.Wait(ctx, name))(s.t)
}

// until returns a service as the gateway sees it, once it passes a test.
func (s *harness) until(name, what string, done func(status.Service) bool) (service status.Service) {
	s.t.Helper()
	testenv.Eventually(s.t, what, func() bool {
		service = s.Directory().Services[name]
		return done(service)
	})
	return service
}

// settled waits until a service has so many instances and no more, all healthy and of one version.
func (s *harness) settled(name string, version, instances int) status.Service {
	s.t.Helper()
	return s.until(name, fmt.Sprintf("%d instances of version %d of %s", instances, version, name), func(service status.Service) bool {
		return len(service.Instances) == instances && len(healthy(service, version)) == instances
	})
}

// healthy returns the HTTP addresses of a version's healthy instances.
func healthy(service status.Service, version int) (addresses []string) {
	for _, instance := range service.Instances {
		if instance.Version == version && instance.Health == status.HealthHealthy {
			addresses = append(addresses, instance.Addresses["http"])
		}
	}
	return addresses
}

// echo is a service of stand-ins, which serve the model of its name. They die
// at once on SIGTERM, so only the scheduler's draining protects their streams.
type echo struct {
	name      string
	instances int
	// release starts the system_fingerprint of its answers.
	release string
	// flags are further ones of the stand-in, and keys further lines under `service`.
	flags, keys string
}

func (e echo) String() string {
	return fmt.Sprintf(`
name: %[1]s
command: exec ./standin -port "$PORT_HTTP" -model %[1]s -fingerprint "%[3]s/$TASK_INDEX" -word-time 40ms %[4]s
files: [%[6]q]
resources: {cpus: 0.1, mem: 64}
ports: [http]
service:
  instances: %[2]d
  health: {path: /health, interval: 200ms, failures: 25}
  metrics: {interval: 1s}
  models: {names: [%[1]s]}
  drain: 3s
  %[5]s`, e.name, e.instances, e.release, e.flags, e.keys, standIn)
}

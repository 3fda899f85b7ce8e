package web_test

import (
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/server"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/internal/web"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const token = "the-test-token"

// site is a scheduler on a local cluster, with its dashboard behind the real access control.
type site struct {
	testing.TB
	cluster   *localcluster.Cluster
	scheduler *scheduler.Scheduler
	dashboard *web.Dashboard
	server    *server.Server
	// away makes the server drop every connection.
	away atomic.Bool

	clusterConfig localcluster.Config
	serverConfig  server.Config
}

func newSite(t testing.TB, config localcluster.Config, options ...func(*server.Config)) *site {
	t.Helper()
	config.AllocateAtOnce = true
	s := &site{TB: t, clusterConfig: config}
	s.startCluster()
	t.Cleanup(func() { _ = s.cluster.Close() })

	dropWhileAway := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if s.away.Load() {
				panic(http.ErrAbortHandler)
			}
			next.ServeHTTP(w, r)
		})
	}
	s.serverConfig = server.Config{Listen: "127.0.0.1:0", Token: token, Middleware: []func(http.Handler) http.Handler{dropWhileAway},
		Scheduler: scheduler.Config{StateDir: t.TempDir(), Master: s.cluster.Addr(), RetryDelay: 10 * time.Millisecond,
			Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}}
	for _, option := range options {
		option(&s.serverConfig)
	}
	s.startServer()
	t.Cleanup(func() { _ = s.server.Close() })
	return s
}

// startCluster takes the address of the cluster before it, if there was one.
func (s *site) startCluster() {
	s.Helper()
	cluster, err := localcluster.Start(s.clusterConfig)
	check(s, err)
	s.cluster, s.clusterConfig.Listen = cluster, cluster.Addr()
}

func (s *site) startServer() {
	s.Helper()
	started, err := server.Start(s.serverConfig)
	check(s, err)
	s.server, s.scheduler, s.dashboard = started, started.Scheduler, started.Dashboard
	check(s, s.scheduler.Connect(s.Context()))
}

func (s *site) inject(fault localcluster.FaultType, agent string) {
	s.Helper()
	check(s, s.cluster.Inject(localcluster.Fault{Type: fault, Agent: agent}))
}

// cancel waits until the jobs have ended, so that their room is free.
func (s *site) cancel(names ...string) {
	s.Helper()
	for _, name := range names {
		_, err := s.scheduler.Cancel(s.Context(), name)
		check(s, err)
		s.await(name, func(j status.Job) bool { return j.State.Ended() })
	}
}

func running(tasks int) func(status.Job) bool {
	return func(j status.Job) bool { return j.Tasks.Running == tasks }
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) submit(jobFile string) {
	s.Helper()
	path := filepath.Join(s.TempDir(), "job.yaml")
	check(s, os.WriteFile(path, []byte(jobFile), 0o600))
	document, err := job.Load(path)
	check(s, err)
	_, err = s.scheduler.Submit(s.Context(), document.Set)
	check(s, err)
}

// await waits until a job's status is as wanted.
func (s *site) await(name string, wanted func(status.Job) bool) {
	s.Helper()
	testenv.Eventually(s, "job "+name, func() bool {
		j, err := s.scheduler.Job(s.Context(), name)
		check(s, err)
		return wanted(j)
	})
}

func settled(j status.Job) bool { return j.Settled() }

// request follows redirects, and returns the last answer.
func (s *site) request(method, path string) (code int, body string) {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), method, s.server.URL()+path, nil)
	check(s, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	check(s, err)
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	check(s, err)
	return response.StatusCode, string(read)
}

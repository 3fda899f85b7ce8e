package web_test

import (
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/server"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/internal/web"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/metrics"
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
	gateway   *metrics.Gateway
	dashboard *web.Dashboard
	server    *server.Server
	// away makes the server drop every connection.
	away atomic.Bool
}

func newSite(t testing.TB, config localcluster.Config) *site {
	t.Helper()
	config.AllocateAtOnce = true
	cluster, err := localcluster.Start(config)
	check(t, err)
	t.Cleanup(func() { _ = cluster.Close() })

	s := &site{TB: t, cluster: cluster}
	dropWhileAway := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if s.away.Load() {
				panic(http.ErrAbortHandler)
			}
			next.ServeHTTP(w, r)
		})
	}
	s.server, err = server.Start(server.Config{Listen: "127.0.0.1:0", Token: token, Middleware: []func(http.Handler) http.Handler{dropWhileAway},
		Scheduler: scheduler.Config{StateDir: t.TempDir(), Master: cluster.Addr(), Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}})
	check(t, err)
	t.Cleanup(func() { _ = s.server.Close() })
	s.scheduler, s.dashboard, s.gateway = s.server.Scheduler, s.server.Dashboard, metrics.NewGateway(s.server.Registry)
	check(t, s.scheduler.Connect(t.Context()))
	return s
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

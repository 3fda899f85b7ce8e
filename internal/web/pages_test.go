package web_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

func simulated(t testing.TB) *site {
	return newSite(t, localcluster.Config{Simulate: true, Agents: 3, CPUs: 64, MemMiB: 64 << 10})
}

// read returns the words of a page.
func (s *site) read(method, path string, wantCode int) string {
	s.Helper()
	code, body := s.request(method, path)
	text := strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(body, " "))), " ")
	if code != wantCode {
		s.Fatalf("%s %s: status %d, want %d: %s", method, path, code, wantCode, text)
	}
	return text
}

func (s *site) shows(path string, phrases ...string) {
	s.Helper()
	text := s.read(http.MethodGet, path, http.StatusOK)
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			s.Errorf("%s lacks %q: %s", path, phrase, text)
		}
	}
}

func (s *site) comesToShow(path, phrase string) {
	s.Helper()
	testenv.Eventually(s, phrase+" on "+path, func() bool { return strings.Contains(s.read(http.MethodGet, path, http.StatusOK), phrase) })
}

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	t.Parallel()
	s := simulated(t)
	s.shows("/", "Leader "+s.cluster.Addr(), "scheduler submit")
	s.shows("/jobs", "No jobs yet")
	s.shows("/services", "No services")
	s.shows("/models", "--gateway")
	s.shows("/agents?offset=99", "asks for offers only while a task waits")

	check(t, s.cluster.Close())
	s.comesToShow("/jobs", "Not connected to the master")
	check(t, s.scheduler.Close())
	s.read(http.MethodGet, "/", http.StatusServiceUnavailable)
}

func TestBadRequestsNameTheCause(t *testing.T) {
	t.Parallel()
	s := simulated(t)
	s.submit("{name: one, command: x}\n---\n{name: web, command: x, service: {instances: 0}}")
	s.await("one", settled)
	for _, c := range []struct {
		method, path string
		code         int
		cause        string
	}{
		{"GET", "/nowhere", 404, "no page at /nowhere"},
		{"GET", "/jobs/%3Cb%3E", 404, `no job "<b>"`},
		{"GET", "/jobs?state=done", 400, "state must be"},
		{"GET", "/jobs?before=-1", 400, "before must be a whole number"},
		{"GET", "/jobs/one?from=99999999999999999999", 400, "first task must be a whole number"},
		{"GET", "/jobs/one/tasks/1", 404, "has no task 1"},
		{"GET", "/jobs/one/tasks/0?attempt=7", 404, "no attempt 7"},
		{"GET", "/jobs/one/tasks/0?stream=stdin", 400, "stdout or stderr"},
		{"GET", "/jobs/one/cancel", 404, "no page"},
		{"GET", "/services?offset=x", 400, "offset must be"},
		{"GET", "/agents?order=age", 400, "order must be name, tasks, capacity or offer"},
		{"GET", "/agents/nowhere", 404, `no agent "nowhere"`},
		{"GET", "/jobs/one/tasks?before=x", 400, "must be a whole number"},
		{"GET", "/models/gpt", 404, `model "gpt"`},
		{"POST", "/jobs/two/cancel", 404, `no job "two"`},
		{"POST", "/jobs/web/retry", 400, "is a service"},
	} {
		if text := s.read(c.method, c.path, c.code); !strings.Contains(text, c.cause) {
			t.Errorf("%s %s does not say %q: %s", c.method, c.path, c.cause, text)
		}
	}
}

func TestJobsAreFilteredAndPaged(t *testing.T) {
	t.Parallel()
	s := simulated(t)
	var jobs []string
	for i := range 30 {
		jobs = append(jobs, fmt.Sprintf("{name: big-%02d, command: x, resources: {cpus: 999}}", i))
	}
	s.submit(strings.Join(append(jobs, "{name: small, command: x}"), "\n---\n"))
	s.await("small", settled)
	for path, want := range map[string]int{"/jobs": 25, "/jobs?search=+BIG-1": 10, "/jobs?state=Succeeded": 1,
		"/jobs?search=small&state=pending": 0, "/jobs?before=6&search=big": 5, "/": 8} {
		if _, body := s.request(http.MethodGet, path); strings.Count(body, `<tr id="job-`) != want {
			t.Errorf("%s lists %d jobs, want %d", path, strings.Count(body, `<tr id="job-`), want)
		}
	}
	if _, body := s.request(http.MethodGet, "/jobs?search=big"); !strings.Contains(body, `href="/jobs?before=6&amp;search=big"`) {
		t.Errorf("the link to the next page does not keep the search: %s", body)
	}
	s.shows("/jobs/big-00", "Why tasks wait:", "999", "No task has been launched")
	s.comesToShow("/agents", "declined job big-")
}

func TestJobShowsFailuresAndRetries(t *testing.T) {
	t.Parallel()
	s := simulated(t)
	s.submit("{name: slow, command: x, count: 3, timeout: 1ms, env: {SIMULATED_TASK_TIME: 1h}}")
	s.await("slow", settled)
	s.shows("/jobs/slow", "3 of 3 tasks done", "Failures by cause", "task 2", "3 tasks that failed or got cancelled will run again")
	s.read(http.MethodPost, "/jobs/slow/retry", http.StatusOK)
	s.await("slow", settled)
	s.shows("/jobs/slow/tasks/2", "Log of attempt 2")
	s.shows("/jobs/slow/tasks/2?attempt=1", "Log of attempt 1")
}

func TestASkippedJobSaysWhy(t *testing.T) {
	t.Parallel()
	s := simulated(t)
	s.submit("{name: work, command: x}\n---\n{name: alarm, command: x, after: [{job: work, when: failed}]}")
	s.await("alarm", settled)
	s.shows("/jobs/alarm", "Skipped: it runs only if work fails", "skipped 1")
	s.shows("/jobs?state=skipped", "alarm #2 skipped")
}

func TestJobOfAMillionTasksHasASmallPage(t *testing.T) {
	t.Parallel()
	s := simulated(t)
	s.submit("{name: huge, command: x, count: 1000000, max_running: 150, env: {SIMULATED_TASK_TIME: 1h}}")
	s.await("huge", func(j status.Job) bool { return j.Tasks.Running == 150 })
	s.shows("/jobs/huge", "0 of 1,000,000 tasks done", "Each cell is 2,500 tasks", "Only the latest tasks, 50 to 149")
	s.shows("/jobs/huge?from=999,999", "999999 pending")
	s.shows("/agents", "huge ×")
	if _, body := s.request(http.MethodGet, "/jobs/huge"); len(body) > 200<<10 {
		t.Errorf("the page has %d bytes", len(body))
	}
}

func TestThePageBeforeAnIndexIsFoundAmongTasksOfOneState(t *testing.T) {
	t.Parallel()
	s := simulated(t)
	s.submit("{name: huge, command: x, count: 1000000, max_running: 40, env: {SIMULATED_TASK_TIME: 1h}}")
	s.await("huge", running(40))
	for query, first := range map[string]string{
		"state=pending&before=502010": "501985 pending", "state=pending&before=2510": "2485 pending", "state=pending&before=50": "40 pending",
		"state=running&before=999999": "15 running", "before=2000000": "999975 pending",
	} {
		s.shows("/jobs/huge/tasks?"+query, "Launched Time "+first)
	}
}

const inferenceStack = `
name: llama
command: sleep 600
ports: [http]
resources: {cpus: 0.1}
env: {SIMULATED_TASK_TIME: 1h}
service: {instances: 2, models: {port: http, names: [meta/llama]}}
---
model: chat
targets: {meta/llama: 3}
`

func TestServicesAndModels(t *testing.T) {
	t.Parallel()
	s := simulated(t)
	s.submit(inferenceStack)
	s.await("llama", settled)
	s.comesToShow("/services", "2 of 2 healthy")
	address := s.scheduler.Directory().Services["llama"].Instances[1].Addresses["http"]
	s.shows("/services", "http "+address, "chat meta/llama 3 100% 2 healthy")
	s.shows("/jobs/llama", "http "+address, "2 running instances")

	gateway := metrics.NewGateway(s.server.Registry)
	for range 10 {
		gateway.Answered("chat", "meta/llama", http.StatusOK)
		gateway.Dispatched("chat", "meta/llama", 1500)
		gateway.Tokens("chat", "meta/llama", 30, 7)
		gateway.FirstByte("chat", "meta/llama", 150*time.Millisecond)
		gateway.Ended("chat", "meta/llama", 2500*time.Millisecond)
	}
	gateway.Dispatched("chat", "meta/llama", 1500)
	gateway.Answered("chat", "meta/llama", http.StatusInternalServerError)
	gateway.Failed("chat", "meta/llama", "instance_error")
	s.comesToShow("/models/chat", "Errors 1 9.09% of 11")
	for _, path := range []string{"/models/chat", "/models/meta%2Fllama"} {
		s.shows(path, "In flight 1 now", "First byte 150 ms p50", "Last byte 2.5 s p50", "Last byte 2.99 s p99", "Tokens in 300", "Tokens out 70", "1.5 KiB", "instance_error")
	}

	s.submit(strings.Replace(inferenceStack, "cpus: 0.1", "cpus: 999", 1))
	s.comesToShow("/services", "Rolling out: 0 of 2 instances of version 2")
}

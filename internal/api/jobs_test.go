package api_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func inputFile(t testing.TB, name, content string) job.File {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	return must(job.ParseFile(dir, name))(t)
}

func names(jobs []status.Job) (names []string) {
	for i := range jobs {
		names = append(names, jobs[i].Name)
	}
	return names
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	r := newRig(t)
	r.submit(shell("a", "sleep 600"))
	sha := strings.Repeat("0", 64)
	for _, c := range []struct {
		route, body string
		status      int
		cause       string
	}{
		{"POST /jobs", ``, 400, "nothing to submit"},
		{"POST /jobs", `name: a`, 400, "not the JSON"},
		{"POST /jobs", `{"jobs": [`, 400, "unexpected EOF"},
		{"POST /jobs", `[]`, 400, "the body must be an object"},
		{"POST /jobs", `{"jobs": []} {}`, 400, "more follows"},
		{"POST /jobs", strings.Repeat("[", 100_000), 400, "depth"},
		{"POST /jobs", `{"jobs": [{"name": "b", "command": "true"}]}`, 400, "command must be an object"},
		{"POST /jobs", `{"jobs": [{"name": "b", "timeout": 5}]}`, 400, "timeout must be a string"},
		{"POST /jobs", `{"jobs": [{"name": "b", "retrys": 1}]}`, 400, `unknown field "retrys"`},
		{"POST /jobs", `{"jobs": [{"name": "../b", "command": {"shell": "true"}}]}`, 400, "name"},
		{"POST /jobs", `{"jobs": [{"name": "b", "command": {"shell": "true"}, "after": ["c"]}]}`, 400, "no job of that name"},
		{"POST /jobs", `{"jobs": [{"name": "b", "command": {"shell": "true"}, "files": [{"path": "x", "sha256": "` + sha + `"}]}]}`, 400, "upload it first"},
		{"POST /jobs", `{"jobs": [{"name": "b", "command": {"shell": "true"}}, {"name": "a", "command": {"shell": "true"}}]}`, 409, "a different job named a"},
		{"PUT /artifacts/" + sha, "content", 400, "does not match"},
		{"PUT /artifacts/..%2Fstate", "content", 400, "hexadecimal"},
		{"POST /artifacts/missing", strings.Repeat(" ", api.MaxOtherJSON+1), 413, "1.0 MiB"},
		{"POST /jobs/a/scale", `{}`, 400, "how many instances"},
		{"POST /jobs/a/scale", `{"instances": 2}`, 400, "only a service"},
		{"DELETE /jobs/a", "", 409, "cancel it first"},
		{"DELETE /routes/chat", "", 404, "no route"},
		{"GET /jobs/b", "", 404, `no job "b"`},
		{"GET /jobs/a?wait=1h", "", 400, "at most 10m"},
		{"GET /jobs?limit=1001", "", 400, "from 0 to 1000"},
		{"GET /jobs?state=done", "", 400, "one of pending"},
		{"GET /jobs/a/tasks?from=-1", "", 400, "from must be"},
		{"GET /jobs/a/tasks/first", "", 400, "index"},
		{"GET /jobs/a/tasks/1", "", 404, "no task 1"},
		{"GET /jobs/a/tasks/0/logs?stream=both", "", 400, "stdout, stderr"},
		{"GET /jobs/a/cancel", "", 405, "takes POST"},
		{"GET /job", "", 404, "openapi.yaml"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		got := r.call(method, path, c.body)
		var problem api.Problem
		if err := json.Unmarshal([]byte(got.body), &problem); err != nil || got.status != c.status || problem.Status != c.status || !strings.Contains(problem.Message, c.cause) {
			t.Errorf("%s %.80s: %d %s, want %d with %q", c.route, c.body, got.status, got.body, c.status, c.cause)
		}
	}
	if got := names(must(r.client.Jobs(r.ctx, status.JobFilter{}))(t)); !slices.Equal(got, []string{"a"}) {
		t.Errorf("refused submissions left the jobs %v", got)
	}
}

func TestAJobAsAnEditorSavesIt(t *testing.T) {
	r := newRig(t)
	got := r.call(http.MethodPost, "/jobs", "\ufeff{\"jobs\": [{\"name\": \"a\",\r\n\"command\": {\"shell\": \"true\"}}]}\r\n\r\n", lenient+": yes")
	if got.status != http.StatusOK || r.settle("a").State != status.Succeeded {
		t.Errorf("%d %s", got.status, got.body)
	}
}

func TestTheServerReadsNoPathThatAClientNames(t *testing.T) {
	r := newRig(t)
	private := inputFile(t, "private", "not for clients").Source
	for _, file := range []string{`{"path": "x", "Source": %q}`, `{"path": "x", "-": %q}`, `{"path": %q}`, `{"path": "x", "sha256": %q}`, `{"url": "file://%s"}`, `{"url": %q}`} {
		body := `{"jobs": [{"name": "a", "command": {"shell": "cat *"}, "files": [` + fmt.Sprintf(file, private) + `]}]}`
		if got := r.call(http.MethodPost, "/jobs", body); got.status != http.StatusBadRequest {
			t.Errorf("%s: %d %s", file, got.status, got.body)
		}
	}
}

func TestTooLargeABodyIsRefusedBeforeItIsSent(t *testing.T) {
	r := newRig(t)
	for route, length := range map[string]int64{"POST /api/v1/jobs": api.MaxSubmission + 1, "PUT /api/v1/artifacts/x": api.MaxUpload + 1} {
		connection := must(net.Dial("tcp", r.server.Addr().String()))(t)
		defer connection.Close()
		fmt.Fprintf(connection, "%s HTTP/1.1\r\nHost: test\r\n%s\r\nContent-Length: %d\r\n\r\n", route, bearer, length)
		if line := must(bufio.NewReader(connection).ReadString('\n'))(t); !strings.Contains(line, " 413 ") {
			t.Errorf("%s: %s", route, line)
		}
	}
}

func TestANameMeansItsLatestJob(t *testing.T) {
	r := newRig(t)
	first := r.submit(shell("a", "sleep 600"))[0]
	if again := r.submit(shell("a", "sleep 600"))[0]; again.ID != first.ID {
		t.Errorf("an identical job became job %d, beside %d", again.ID, first.ID)
	}
	if j := must(r.client.Wait(r.ctx, "a", time.Millisecond))(t); j.ID != first.ID || j.Settled() {
		t.Errorf("a wait that ran out gave %+v", j)
	}
	must(r.client.Cancel(r.ctx, "a"))(t)
	r.settle("a")
	second := r.submit(shell("a", "true"))[0]
	if byName, byID := r.settle("a"), r.settle(api.Ref(&first)); byName.ID != second.ID || byName.State != status.Succeeded || byID.State != status.Cancelled {
		t.Errorf("by name %+v, by id %+v", byName, byID)
	}
}

func TestOnlyMissingInputsAreUploaded(t *testing.T) {
	r := newRig(t)
	spec := shell("a", "cat one two")
	spec.Files = []job.File{inputFile(t, "one", "1")}
	must(r.client.Upload(r.ctx, artifacts.Hasher{}, []job.Spec{spec}))(t)
	spec.Files = append(spec.Files, inputFile(t, "two", "2"))
	if got := must(r.client.Upload(r.ctx, artifacts.Hasher{}, []job.Spec{spec}))(t); got.Sent != 1 || got.Skipped != 1 {
		t.Errorf("got %+v, want one sent and one skipped", got)
	}
	r.submit(spec)
	r.settle("a")
	if got := r.call(http.MethodGet, "/jobs/a/tasks/0/logs", "").body; got != "12" {
		t.Errorf("the task read %q", got)
	}
}

func TestASubmissionWhoseAnswerIsLostIsRepeatedWithoutEffect(t *testing.T) {
	var r *rig
	var lost atomic.Int32
	r = newRig(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method == http.MethodPost && lost.Add(1) <= 2 {
				next.ServeHTTP(httptest.NewRecorder(), request)
				_, _ = r.scheduler.Wait(r.ctx, "a") // without the key, a repeat would now be a new job
				panic(http.ErrAbortHandler)
			}
			next.ServeHTTP(w, request)
		})
	})
	jobs := must(r.client.Submit(r.ctx, "key", job.Set{Jobs: []job.Spec{shell("a", "true")}}))(t)
	if all := must(r.client.Jobs(r.ctx, status.JobFilter{}))(t); len(all) != 1 || jobs[0].ID != all[0].ID || lost.Load() != 3 {
		t.Errorf("%d requests made the jobs %v", lost.Load(), names(all))
	}
	if _, err := r.client.Submit(r.ctx, "key", job.Set{Jobs: []job.Spec{shell("b", "true")}}); !errors.Is(err, scheduler.ErrConflict) {
		t.Errorf("another job under the same key: %v", err)
	}
}

func TestTheClientReadsEveryPage(t *testing.T) {
	t.Parallel()
	r := openRig(t, scheduler.Config{StateDir: t.TempDir()}) // unconnected, so nothing runs
	specs := make([]job.Spec, api.MaxPage+2)
	for i := range specs {
		specs[i] = shell(fmt.Sprint("job-", i), "true")
	}
	specs[0].Count = 2*api.MaxPage + 1
	want := names(r.submit(specs...))
	slices.Reverse(want)
	if got := names(must(r.client.Jobs(r.ctx, status.JobFilter{}))(t)); !slices.Equal(got, want) {
		t.Errorf("got %d jobs, want %d, newest first", len(got), len(want))
	}
	if got := names(must(r.client.Jobs(r.ctx, status.JobFilter{Search: "JOB-99", Limit: 2}))(t)); !slices.Equal(got, []string{"job-999", "job-998"}) {
		t.Errorf("a search gave %v", got)
	}
	next := 0
	for task, err := range r.client.Tasks(r.ctx, "job-0", status.Pending) {
		if check(t, err); task.Index != next {
			t.Fatalf("got task %d, want %d", task.Index, next)
		}
		next++
	}
	if next != specs[0].Count {
		t.Errorf("got %d tasks, want %d", next, specs[0].Count)
	}
}

func TestTheClientSaysWhatIsWrongWithAServer(t *testing.T) {
	r := newRig(t)
	var redirected atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch strings.Split(request.URL.Path, "/")[1] {
		case "redirect":
			http.Redirect(w, request, "/target", http.StatusTemporaryRedirect)
		case "target":
			redirected.Store(true)
		case "proxy":
			http.Error(w, "no upstream", http.StatusBadGateway)
		default:
			fmt.Fprint(w, "<html>")
		}
	}))
	defer other.Close()
	for _, c := range []struct {
		url, token string
		kind       error
		cause      string
	}{
		{r.server.URL(), "", scheduler.ErrRefused, "needs a token"},
		{r.server.URL(), "wrong", scheduler.ErrRefused, "refuses the token"},
		{other.URL + "/page", "", scheduler.ErrUnreachable, "not a scheduler's"},
		{other.URL + "/redirect", testToken, scheduler.ErrUnreachable, "307"},
		{other.URL + "/proxy", "", scheduler.ErrUnreachable, "502"},
	} {
		if _, err := clientOf(t, c.url, c.token).Overview(r.ctx); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: got %v, want %v with %q", c.url, err, c.kind, c.cause)
		}
	}
	if redirected.Load() {
		t.Error("the client followed a redirect with its token")
	}
	for _, ref := range []string{"..", ".", "a/cancel", "a?b", "%zz"} {
		if _, err := r.client.Job(r.ctx, ref); !errors.Is(err, scheduler.ErrNotFound) || !strings.Contains(err.Error(), ref) {
			t.Errorf("the job %q: %v", ref, err)
		}
	}
}

package scheduler_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// output returns a task's output named "out".
func (r *rig) output(name string, index int) string {
	r.Helper()
	file, err := r.OpenOutput(r.ctx, name, index, "out")
	r.check(err)
	defer file.Close()
	content, err := io.ReadAll(file)
	r.check(err)
	return string(content)
}

func TestAHashAloneDoesNotReachAnOutput(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{})
	spec := shellJob("work", 1, "printf yes > out")
	spec.Outputs = []string{"out"}
	r.submit(spec)
	r.wantEnd("work", status.Succeeded)
	sha := fmt.Sprintf("%x", sha256.Sum256([]byte(r.output("work", 0))))
	for _, path := range []string{sha, "outputs/" + sha} {
		answer := httptest.NewRecorder()
		r.Artifacts().Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/artifacts/"+path+"/out", nil))
		if answer.Code != http.StatusNotFound || r.Artifacts().Has(path) {
			t.Errorf("%s gives %d", path, answer.Code)
		}
	}
	stored := filepath.Join(r.config.StateDir, "artifacts", "outputs", sha)
	_, err := os.Stat(stored)
	r.check(err)
	r.check(r.Delete(r.ctx, "work"))
	if _, err := os.Stat(stored); err == nil {
		t.Error("the bytes outlive their job")
	}
}

func TestResultsAreInPlaceBeforeAChildStartsAndAreOnlyACopy(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{ResultsDir: t.TempDir()})
	result := filepath.Join(r.config.ResultsDir, "parent", "0", "out")
	parent, child := shellJob("parent", 1, "echo made > out"), shellJob("child", 1, `grep made "$RESULT" && echo edited >> "$RESULT"`)
	parent.Outputs, child.After, child.Env = []string{"out"}, []string{"parent"}, map[string]string{"RESULT": result}
	r.submit(parent, child)
	r.wantEnd("child", status.Succeeded)
	r.reopen()
	if edited, _ := os.ReadFile(result); string(edited) != "made\nedited\n" || r.output("parent", 0) != "made\n" {
		t.Errorf("the result is %q, and the stored output %q", edited, r.output("parent", 0))
	}
}

func TestAFailedAttemptKeepsBothLogsAndItsLastLine(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{})
	spec := shellJob("work", 1, `echo out $TASK_ATTEMPT; [ $TASK_ATTEMPT = 1 ] || echo err >&2; exit 1`)
	spec.Retries = 1
	r.submit(spec)
	if groups := r.wantEnd("work", status.Failed).Failures; len(groups) != 1 || groups[0].LastLine != "err" || groups[0].Count != 1 {
		t.Errorf("the failures are %+v", groups)
	}
	r.reopen() // the embedded cluster's sandboxes go with it
	for i, want := range []string{"stdout: out 1", "stderr: err"} {
		if attempt := r.task("work", 0).Attempts[i]; attempt.LastLineFrom+": "+attempt.LastLine != want {
			t.Errorf("got %+v, want %q", attempt, want)
		}
	}
	var log strings.Builder
	if err := r.Logs(r.ctx, &log, "work", 0, scheduler.LogOptions{}); err != nil || log.String() != "out 2\n" {
		t.Errorf("the saved stdout is %q, %v", &log, err)
	}
}

func TestAnInterruptDoesNotWaitForOutputsThatCannotBeSaved(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{ResultsDir: filepath.Join(os.DevNull, "results")})
	spec := shellJob("work", 1, "touch out")
	spec.Outputs = []string{"out"}
	r.submit(spec)
	testenv.Eventually(t, "a failed download", func() bool {
		j, _ := r.Job(r.ctx, "work")
		return strings.Contains(j.Waiting, "cannot be saved")
	})
	r.check(r.Interrupt(r.ctx)) // the grace period is longer than the test may take
}

func TestARetryMissesNoTaskThatFailsMeanwhile(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{})
	r.submit(shellJob("work", 40, "false"))
	for range 30 {
		j, err := r.Retry(r.ctx, "work", nil)
		if r.check(err); j.Tasks.Failed > 0 {
			t.Fatalf("the retry left %d tasks failed", j.Tasks.Failed)
		}
		testenv.Eventually(t, "a failure", func() bool { j, _ := r.Job(r.ctx, "work"); return j.Tasks.Failed > 0 })
	}
}

func TestDeletingALargeJobShrinksTheState(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{})
	spec := shellJob("large", 0, "sleep 60")
	spec.Each, spec.MaxRunning = slices.Repeat([]string{strings.Repeat("x", 1000)}, 5*os.Getpagesize()/2), 1
	r.submit(spec)
	_, err := r.Cancel(r.ctx, "large")
	r.check(err)
	r.wantEnd("large", status.Cancelled)
	size := func() int64 {
		info, err := os.Stat(filepath.Join(r.config.StateDir, "state.db"))
		r.check(err)
		return info.Size()
	}
	before := size()
	if r.check(r.Delete(r.ctx, "large")); size() > before/4 {
		t.Errorf("the state went from %d to %d bytes", before, size())
	}
	r.submit(shellJob("next", 1, "true"))
	r.reopen()
	r.wantEnd("next", status.Succeeded)
}

package workers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
)

func TestEndsReadAsThoseOfPlainTasks(t *testing.T) {
	r := newRig(t)
	r.connectedWorker()
	slow := shell(`trap 'echo tidy; exit 0' TERM; sleep 60 & wait`)
	slow.Timeout = job.Duration(time.Second)
	deaf := shell(`trap '' TERM; sleep 60`)
	deaf.Timeout, deaf.KillGrace = job.Duration(200*time.Millisecond), job.Duration(50*time.Millisecond)
	unfetchable := shell("true")
	unfetchable.Files = []job.File{{URL: r.builder.BaseURL + "/missing", Path: "missing"}}
	for i, c := range []struct {
		spec       job.Spec
		way        attempt.Way
		cause, log string
	}{
		{shell(`echo $TASK_INDEX; [ "$PWD" = "$MESOS_SANDBOX" ] && [ -z "$SCHEDULER_WORKER_TICKET" ]`), attempt.Succeeded, "", "0\n"},
		{shell("echo no >&2; exit 3"), attempt.Failed, "exit status 3", "no\n"},
		{shell("kill 0"), attempt.Failed, "signal Terminated", ""},
		{job.Spec{Command: job.Command{Argv: []string{"no-such-program"}}}, attempt.Failed, "exit status 1", "Failed to execute 'no-such-program'"},
		{slow, attempt.Failed, "timed out", "tidy"},
		{deaf, attempt.Failed, "timed out", ""},
		{unfetchable, attempt.FailedToLaunch, "Failed to launch container: Failed to fetch the task's inputs", "404"},
		{job.Spec{Command: job.Command{Argv: []string{"echo", "a  b"}}}, attempt.Succeeded, "", "a  b\n"},
	} {
		r.assign(c.spec, i)
		got := r.result(i)
		if log := r.log(i, "stdout") + r.log(i, "stderr"); got.Ending.Way != c.way || got.Ending.Cause != c.cause || !strings.Contains(log, c.log) {
			t.Errorf("%v: got %+v and the log %q", c.spec.Command, got.Ending, log)
		}
	}
	if got := r.result(0); got.PeakMemMiB <= 0 || !got.Ended.After(got.Started) {
		t.Errorf("the first task was measured as %+v", got)
	}
}

func TestEachTaskStartsCleanWithInputsFetchedOnce(t *testing.T) {
	r := newRig(t)
	p, data := r.connectedWorker(), t.TempDir()
	r.check(os.WriteFile(filepath.Join(data, "word"), []byte("fresh\n"), 0o644))
	r.check(os.WriteFile(filepath.Join(data, "run"), []byte("cat data/word"), 0o755))
	r.check(os.Symlink("word", filepath.Join(data, "link")))
	spec := shell(`data/run; ls -A . data; echo spoilt > data/link; mkdir locked; touch locked/file; chmod 500 locked; sleep 60 & echo $! > "$SHARED/pid$TASK_INDEX"`)
	spec.Files = []job.File{{Source: data, Path: "data"}}
	r.assign(spec, 0, 1, 2)
	for i := range 3 {
		r.result(i)
		if got, want := strings.Fields(r.log(i, "stdout")), strings.Fields("fresh .: data stderr stdout data: link run word"); !slices.Equal(got, want) {
			t.Errorf("task %d saw %q, and said %q", i, got, r.log(i, "stderr"))
		}
		if isAlive(r.pid(fmt.Sprint("pid", i))) {
			t.Errorf("a process of task %d has outlived it", i)
		}
	}
	if left, err := os.ReadDir(filepath.Join(p.sandbox, "tasks")); err != nil || len(left) > 0 || r.fetches.Load() != 1 {
		t.Errorf("after %d fetches, the worker has kept %v (%v)", r.fetches.Load(), left, err)
	}
}

func TestOutputsAndLogsOfAnySizeComeHome(t *testing.T) {
	r := newRig(t)
	p := r.connectedWorker()
	r.assign(shell(`mkdir -p out/empty; seq 300000 | tee out/large; echo small > out/small; chmod 700 out/small; mkfifo out/pipe
		ln -s small out/inside; ln -s /etc/passwd out/outside; ln -s . out/loop; (sleep 0.1; echo late > late) &`, "out", "late", "*.png"), 0)
	result, got := r.result(0), map[string]string{}
	var large strings.Builder
	for n := range 300000 {
		fmt.Fprintln(&large, n+1)
	}
	for _, output := range result.Manifest.Outputs {
		if got[output.Path] = output.LeftBecause; output.IsFile() {
			got[output.Path] = r.content(output)
		}
		if output.Executable != (output.Path == "out/small" || output.Path == "out/inside") {
			t.Errorf("the run bit is wrong in %+v", output)
		}
	}
	for path, want := range map[string]string{"out/large": large.String(), "out/small": "small\n", "out/inside": "small\n", "late": "late\n", "out/empty": "",
		"out/pipe": "it is a pipe", "out/outside": "it is a link that leads out", "out/loop": "it is a link to a folder above"} {
		if content, listed := got[path]; !listed || !strings.HasPrefix(content, want) {
			t.Errorf("%s is %.80q", path, content)
		}
	}
	if r.log(0, "stdout") != large.String() || !slices.Equal(result.Unmatched, []string{"*.png"}) {
		t.Errorf("the log has %d bytes, and %q matched nothing", len(r.log(0, "stdout")), result.Unmatched)
	}
	testenv.Eventually(t, "the task's folder to go", func() bool {
		left, err := os.ReadDir(filepath.Join(p.sandbox, "tasks"))
		return err == nil && len(left) == 0
	})
}

func TestKillsTakeBacksAndLiveLogs(t *testing.T) {
	r := newRig(t)
	p := r.connectedWorker()
	r.assign(shell(`echo alive; `+awaitFile("never")), 0, 1, 2)
	testenv.Eventually(t, "the live log", func() bool {
		piece, _, _ := r.hub.Load().LiveLog(workerID(), id(0), "stdout")(t.Context(), 0)
		return string(piece) == "alive\n"
	})
	r.order(core.Order{Return: []record.AttemptID{id(0), id(2)}, Kill: []record.AttemptID{id(1)}})
	r.await("two tasks to come back", func(h *heard) bool { return h.started[0] && slices.Equal(h.returned, []int{1, 2}) })
	r.order(core.Order{Kill: []record.AttemptID{id(0)}})
	if got := r.result(0); got.Ending.Way != attempt.Killed || r.log(0, "stdout") != "alive\n" {
		t.Errorf("got %+v", got)
	}
	r.order(core.Order{Exit: true})
	r.check(p.Wait())
}

func TestASignalForTheWholeContainerIsNotTheTasksFailure(t *testing.T) {
	r := newRig(t)
	p := r.connectedWorker()
	r.assign(shell(`echo $$ > "$SHARED/pid"; `+awaitFile("never")), 0, 1)
	task := r.pid("pid")
	// This is the order in which Mesos does it.
	r.check(p.Process.Signal(syscall.SIGSTOP))
	r.check(p.Process.Signal(syscall.SIGTERM))
	r.check(syscall.Kill(task, syscall.SIGTERM))
	r.check(p.Process.Signal(syscall.SIGCONT))
	if got := r.result(0); got.Ending.Way != attempt.Killed {
		t.Errorf("got %+v", got.Ending)
	}
	r.await("the queue to come back", func(h *heard) bool { return h.leaving && slices.Equal(h.returned, []int{1}) })
	r.check(p.Wait())
}

func TestATaskDiesWithItsWorker(t *testing.T) {
	r := newRig(t)
	p := r.connectedWorker()
	r.assign(shell(`sleep 600 & echo $! > "$SHARED/pid"; wait`), 0)
	child := r.pid("pid")
	r.await("the start", func(h *heard) bool { return h.started[0] })
	r.check(p.Process.Kill())
	testenv.Eventually(t, "the task's child to die", func() bool { return !isAlive(child) })
}

func TestNoTaskFollowsOneWhoseProcessEscaped(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows such a process")
	}
	testenv.Program(t, "setsid")
	r := newRig(t)
	r.connectedWorker()
	r.assign(shell(`setsid sh -c 'touch "$SHARED/out"; `+awaitFile("never")+`' & `+awaitFile("out")), 0, 1)
	if got := r.result(0); got.Ending.Way != attempt.Succeeded {
		t.Errorf("got %+v", got.Ending)
	}
	r.await("the worker to leave", func(h *heard) bool { return h.leaving && slices.Equal(h.returned, []int{1}) })
}

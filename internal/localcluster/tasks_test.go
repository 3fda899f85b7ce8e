package localcluster_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/testenv"
)

func TestLogsHoldOnlyWhatTheTaskWrote(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{})
	f.launch(offer, shellTask("a b+c", `echo "$PATH $HOME"; echo oops >&2; [ ! -e /dev/fd/3 ]`))
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING, mesos.TASK_FINISHED)
	_, stdout := f.download("a b+c", "stdout")
	_, stderr := f.download("a b+c", "stderr")
	equal(t, "stdout", stdout, os.Getenv("PATH")+" "+os.Getenv("HOME")+"\n")
	equal(t, "stderr", stderr, "oops\n")
}

func TestArgumentVectorIsNotInterpreted(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{})
	task := shellTask("t", "printf")
	task.Command.Shell, task.Command.Arguments = new(false), []string{"printf", "<%s>", `$(echo x); "a b"`, ""}
	f.launch(offer, task)
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING, mesos.TASK_FINISHED)
	_, stdout := f.download("t", "stdout")
	equal(t, "stdout", stdout, `<$(echo x); "a b"><>`)
}

func TestFilesStayInsideTheSandbox(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{})
	f.launch(offer, shellTask("t", `echo x > real; ln -s "$PWD/real" inside; ln -s .. outside; mkfifo pipe`))
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING, mesos.TASK_FINISHED)
	for name, want := range map[string]int{"inside": 200, "outside": 400, "../..": 400, "pipe": 400, "real/x": 404} {
		status, _ := f.download("t", name)
		equal(t, name, status, want)
	}
}

func TestImageIsRefused(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{})
	task := shellTask("t", "true")
	task.Container = &mesos.ContainerInfo{Type: mesos.ContainerInfo_DOCKER.Enum(), Docker: &mesos.ContainerInfo_DockerInfo{Image: "python"}}
	f.launch(offer, task)
	contains(t, *f.expect(mesos.TASK_ERROR).Message, "cannot run images")
}

func (f *framework) awaitFile(task, name string) {
	testenv.Eventually(f.t, name, func() bool {
		status, _ := f.download(task, name)
		return status == http.StatusOK
	})
}

func grace(d time.Duration) *mesos.KillPolicy {
	return &mesos.KillPolicy{GracePeriod: &mesos.DurationInfo{Nanoseconds: d.Nanoseconds()}}
}

func TestLaterKillShortensTheGrace(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{})
	task := shellTask("t", `trap '' TERM; touch ready; sleep 600`)
	task.KillPolicy = grace(time.Hour)
	f.launch(offer, task)
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING)
	f.awaitFile("t", "ready")
	f.kill("t", nil)
	f.expect(mesos.TASK_KILLING)
	f.kill("t", grace(0))
	contains(t, *f.expect(mesos.TASK_KILLED).Message, "signal Killed")
}

func TestSignalledTaskIsKilledEvenIfItExitsZero(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{})
	f.launch(offer, shellTask("t", `trap 'exit 0' TERM; touch ready; while :; do sleep 0.1; done`))
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING)
	f.awaitFile("t", "ready")
	f.kill("t", grace(time.Hour))
	contains(t, *f.expect(mesos.TASK_KILLING, mesos.TASK_KILLED).Message, "status 0")
}

// stuckTask returns a task whose download never ends.
func stuckTask(t *testing.T) mesos.TaskInfo {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(server.Close)
	task := shellTask("t", "true")
	task.Command.URIs = []mesos.CommandInfo_URI{{Value: server.URL + "/slow"}}
	return task
}

func TestKillWhileFetching(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{})
	f.launch(offer, stuckTask(t))
	f.reconcile("t")
	f.expect(mesos.TASK_STAGING)
	f.kill("t", nil)
	equal(t, "reason", *f.expect(mesos.TASK_KILLED).Reason, mesos.REASON_TASK_KILLED_DURING_LAUNCH)
}

func TestSlowFetchTimesOut(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{RegistrationTimeout: 20 * time.Millisecond})
	f.launch(offer, stuckTask(t))
	equal(t, "reason", *f.expect(mesos.TASK_FAILED).Reason, mesos.REASON_EXECUTOR_REGISTRATION_TIMEOUT)
}

func TestFetchedProgramsStartSideBySide(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{CPUs: 100})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { must(w.Write([]byte("#!/bin/sh\n"))) }))
	defer server.Close()
	tasks := make([]mesos.TaskInfo, 100)
	for i := range tasks {
		tasks[i] = shellTask(strconv.Itoa(i), "./tool")
		tasks[i].Command.URIs = []mesos.CommandInfo_URI{{Value: server.URL + "/tool", Executable: new(true), Cache: new(true)}}
	}
	f.launch(offer, tasks...)
	for range 3 * len(tasks) {
		status := f.update()
		if f.acknowledge(status); status.GetState() == mesos.TASK_FAILED {
			_, stderr := f.download(status.TaskID.Value, "stderr")
			t.Fatal(status.GetMessage(), stderr)
		}
	}
}

func TestTCPHealthCheck(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	task := shellTask("t", "exec sleep 600")
	task.HealthCheck = &mesos.HealthCheck{
		Type: mesos.HealthCheck_TCP, TCP: &mesos.HealthCheck_TCPCheckInfo{Port: uint32(listener.Addr().(*net.TCPAddr).Port)},
		DelaySeconds: new(0.0), IntervalSeconds: new(0.05), ConsecutiveFailures: new(uint32(1)),
	}
	f.launch(offer, task)
	equal(t, "healthy", *f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING, mesos.TASK_RUNNING).Healthy, true)
	listener.Close()
	equal(t, "healthy", *f.expect(mesos.TASK_RUNNING, mesos.TASK_KILLING, mesos.TASK_KILLED).Healthy, false)
}

func TestOldSandboxesAreDeleted(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{SandboxLifetime: 20 * time.Millisecond})
	f.launch(offer, shellTask("runs", "sleep 600"))
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING)
	f.call(&scheduler.Call{Type: scheduler.Call_REVIVE})
	f.launch(f.offer(), shellTask("ends", "mkdir d; touch d/f; chmod 500 d"))
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING, mesos.TASK_FINISHED)
	testenv.Eventually(t, "the sandbox to go", func() bool {
		status, _ := f.download("ends", "stdout")
		return status == http.StatusNotFound
	})
	status, _ := f.download("runs", "stdout")
	equal(t, "the running task's sandbox", status, http.StatusOK)
}

func TestCloseRemovesTheTemporaryFolder(t *testing.T) {
	cluster, f, offer := begin(t, localcluster.Config{})
	f.launch(offer, shellTask("t", `echo "$MESOS_SANDBOX"; touch ready; sleep 600`))
	f.awaitFile("t", "ready")
	_, sandbox := f.download("t", "stdout")
	dir, _, _ := strings.Cut(sandbox, "/agents/")
	must(os.Stat(dir))
	equal(t, "Close", cluster.Close(), nil)
	if _, err := os.Stat(dir); err == nil {
		t.Errorf("%s is still there", dir)
	}
}

func TestSimulatedTasks(t *testing.T) {
	_, f, offer := begin(t, localcluster.Config{Simulate: true, TaskTime: time.Hour})
	quick := shellTask("quick", "exit 1")
	quick.Command.Environment = &mesos.Environment{Variables: []mesos.Environment_Variable{{Name: "SIMULATED_TASK_TIME", Value: new("1ms")}}}
	f.launch(offer, quick)
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING, mesos.TASK_FINISHED)

	f.call(&scheduler.Call{Type: scheduler.Call_REVIVE})
	custom := shellTask("custom", "")
	custom.Command, custom.Executor = nil, &mesos.ExecutorInfo{ExecutorID: mesos.ExecutorID{Value: "e"}, Command: quick.Command}
	f.launch(f.offer(), custom)
	f.expect(mesos.TASK_RUNNING, mesos.TASK_FINISHED)

	f.call(&scheduler.Call{Type: scheduler.Call_REVIVE})
	f.launch(f.offer(), shellTask("slow", "true"))
	equal(t, "executors in the offer", len(f.agent.ExecutorIDs), 1)
	f.expect(mesos.TASK_STARTING, mesos.TASK_RUNNING)
	f.kill("slow", nil)
	f.expect(mesos.TASK_KILLING, mesos.TASK_KILLED)
}

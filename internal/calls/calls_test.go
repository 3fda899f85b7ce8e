package calls_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/calls"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

func builder() *calls.Builder {
	own := func(*record.Version, *record.Inputs, int) (inputs.Task, error) { return inputs.Task{Item: "$(x)"}, nil }
	return &calls.Builder{BaseURL: "http://scheduler:1", User: "ops", Inputs: own}
}

// launch returns the task of an ACCEPT after a trip over the wire, which checks required fields.
func launch(t *testing.T, b *calls.Builder, spec job.Spec) mesos.TaskInfo {
	t.Helper()
	spec.Name = "work"
	message, err := b.Message(&core.Call{Type: sched.Call_ACCEPT, AgentID: "a", OfferIDs: []string{"o"}, Launches: []core.Launch{{
		Attempt: record.AttemptID{Name: "work", Job: 1, Index: 2, Number: 3}, Ports: []int{31000, 31001}, ExecutorID: "e",
		Version: &record.Version{Spec: spec, HasItems: true}}}})
	if err != nil {
		t.Fatal(err)
	}
	wire, err := message.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	var received sched.Call
	if err := received.Unmarshal(wire); err != nil {
		t.Fatal(err)
	}
	return received.Accept.Operations[0].Launch.TaskInfos[0]
}

func TestAnImageUnderEachContainerizer(t *testing.T) {
	spec := job.Spec{Image: "python:3.13", Command: job.Command{Argv: []string{"python", "x.py"}},
		Volumes: []job.Volume{{Host: "/data", Container: "/in", ReadOnly: true}, {Host: "/out", Container: "/out"}}}
	b := builder()
	task := launch(t, b, spec)
	if c := task.Container; c.GetType() != mesos.ContainerInfo_MESOS || c.Mesos.Image.Docker.Name != spec.Image || c.Docker != nil {
		t.Errorf("the container is %v", c)
	}
	if c := task.Command; c.GetShell() || c.GetValue() != "python" || !slices.Equal(c.Arguments, []string{"python", "x.py"}) {
		t.Errorf("the command is %v", c)
	}
	if v := task.Container.Volumes; v[0].GetHostPath() != "/data" || v[0].ContainerPath != "/in" || v[0].GetMode() != mesos.RO || v[1].GetMode() != mesos.RW {
		t.Errorf("the volumes are %v", v)
	}

	b.Docker = true
	task = launch(t, b, spec)
	if c := task.Container; c.GetType() != mesos.ContainerInfo_DOCKER || c.Docker.Image != spec.Image || len(c.Volumes) != 2 {
		t.Errorf("the container is %v", c)
	}
	if c := task.Command; c.Value != nil || !slices.Equal(c.Arguments, []string{"x.py"}) || !slices.Contains(parametersOf(task), "entrypoint=python") {
		t.Errorf("the command is %v", c)
	}
}

func TestLimitsAndHealthChecks(t *testing.T) {
	task := launch(t, builder(), job.Spec{Command: job.Command{Shell: "x"}, KillGrace: job.Duration(time.Second),
		Ports: []string{"admin", "http"}, Service: &job.Service{Health: &job.Health{Port: "http", Path: "/up", Grace: job.Duration(time.Minute)}}})
	if task.MaxCompletionTime != nil || task.KillPolicy.GracePeriod.Nanoseconds != 1e9 || task.Command.GetUser() != "ops" {
		t.Errorf("the task is %v", task)
	}
	if h := task.HealthCheck; h.Type != mesos.HealthCheck_HTTP || h.HTTP.Port != 31001 || h.HTTP.GetPath() != "/up" || h.GetGracePeriodSeconds() != 60 {
		t.Errorf("the health check is %v", h)
	}
}

func TestATimeoutIsACheckThatFails(t *testing.T) {
	task := launch(t, builder(), job.Spec{Command: job.Command{Shell: "x"}, Timeout: job.Duration(time.Minute), KillGrace: job.Duration(time.Hour)})
	if h := task.HealthCheck; h.GetDelaySeconds() != 60 || h.GetGracePeriodSeconds() != 0 || h.GetConsecutiveFailures() != 1 || h.Command.GetValue() != "false" {
		t.Errorf("the check is %v", h)
	}
	if last := time.Duration(task.MaxCompletionTime.Nanoseconds); last < 61*time.Minute || last > 62*time.Minute {
		t.Errorf("the task is killed without grace after %v", last)
	}
}

func TestACustomExecutorGetsItsTaskAsJSON(t *testing.T) {
	task := launch(t, builder(), job.Spec{Command: job.Command{Shell: "x"}, Executor: &job.File{Path: "exec", SHA256: strings.Repeat("a", 64)}})
	want := `{"command":{"shell":"x"},"env":{"JOB_NAME":"work","SCHEDULER_DISCOVERY_URL":"http://scheduler:1","TASK_ATTEMPT":"3","TASK_CPUS":"0","TASK_HOST":"","TASK_ID":"work.1.2.3","TASK_INDEX":"2","TASK_ITEM":"$(x)","TASK_MEM":"0"}}`
	if string(task.Data) != want || task.Command != nil {
		t.Errorf("the data is %s, and the command %v", task.Data, task.Command)
	}
	if c := task.Executor.Command; c.GetValue() != "./exec" || !c.URIs[0].GetExecutable() {
		t.Errorf("the executor's command is %v", c)
	}
}

func TestAnExecutorsIDChangesWithItsInfo(t *testing.T) {
	version := &record.Version{Spec: job.Spec{Name: "work", Executor: &job.File{Path: "exec", SHA256: strings.Repeat("a", 64)}}}
	cpus := []mesos.Resource{{Name: "cpus", Type: mesos.SCALAR.Enum(), Scalar: &mesos.Value_Scalar{Value: 0.1}}}
	moved := builder()
	moved.BaseURL = "http://scheduler:2"
	id := builder().ExecutorID(version, cpus)
	if id != builder().ExecutorID(version, cpus) || id == builder().ExecutorID(version, nil) || id == moved.ExecutorID(version, cpus) {
		t.Errorf("the id %s does not follow the ExecutorInfo", id)
	}
}

func TestNoFilterIsSaidOutright(t *testing.T) {
	message, err := builder().Message(&core.Call{Type: sched.Call_DECLINE, OfferIDs: []string{"o"}})
	if err != nil || message.Decline.Filters.GetRefuseSeconds() != 0 {
		t.Errorf("got %v, %v", message, err)
	}
}

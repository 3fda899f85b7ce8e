package calls_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/calls"
	"example.com/mesos-scheduler/job"
)

func parametersOf(task mesos.TaskInfo) (list []string) {
	for _, parameter := range task.Container.Docker.Parameters {
		list = append(list, parameter.Key+"="+parameter.Value)
	}
	return list
}

func TestABridgeMapsPortsAndChecksTheOneInside(t *testing.T) {
	spec := job.Spec{Image: "web", Network: job.NetworkBridge, Pull: job.PullAlways, Ports: []string{"dns", "http"},
		PortSettings: map[string]job.Port{"dns": {Protocol: job.ProtocolBoth}, "http": {Container: 80}},
		Service:      &job.Service{Health: &job.Health{Port: "http"}}}
	want := []string{"31000:31000/tcp", "31000:31000/udp", "31001:80/tcp"}

	task := launch(t, builder(), spec)
	var got []string
	for _, m := range task.Container.NetworkInfos[0].PortMappings {
		got = append(got, fmt.Sprintf("%d:%d/%s", m.HostPort, m.ContainerPort, m.GetProtocol()))
	}
	if !slices.Equal(got, want) || task.HealthCheck.TCP.Port != 80 || task.Container.Mesos.Image.GetCached() {
		t.Errorf("under Mesos the task is %v", task)
	}

	spec.Containerizer, got = job.ContainerizerDocker, nil
	task = launch(t, builder(), spec)
	docker := task.Container.Docker
	for _, m := range docker.PortMappings {
		got = append(got, fmt.Sprintf("%d:%d/%s", m.HostPort, m.ContainerPort, m.GetProtocol()))
	}
	if !slices.Equal(got, want) || docker.GetNetwork() != mesos.ContainerInfo_DockerInfo_BRIDGE || !docker.GetForcePullImage() || docker.Parameters != nil {
		t.Errorf("under Docker the task is %v", task)
	}
}

func TestDockerGetsAChosenUserAndTheJobsOwnParametersLast(t *testing.T) {
	b := builder()
	b.Docker, b.UserIsChosen = true, true
	task := launch(t, b, job.Spec{Image: "web", Docker: &job.Docker{Privileged: true, Parameters: []string{"user=1000", "label=a=b"}}})
	if got := parametersOf(task); !slices.Equal(got, []string{"user=ops", "user=1000", "label=a=b"}) || !task.Container.Docker.GetPrivileged() {
		t.Errorf("the container is %v", task.Container)
	}
}

func TestGraceUnderDockerIsTheDocumentedOneInWholeSeconds(t *testing.T) {
	for given, want := range map[time.Duration]time.Duration{0: 3 * time.Second, 1500 * time.Millisecond: 2 * time.Second} {
		task := launch(t, builder(), job.Spec{Image: "web", Containerizer: job.ContainerizerDocker, KillGrace: job.Duration(given)})
		if got := time.Duration(task.KillPolicy.GetGracePeriod().GetNanoseconds()); got != want {
			t.Errorf("a kill_grace of %v gives %v, want %v", given, got, want)
		}
	}
}

func TestASlowStartUnderDockerDoesNotCostATimeoutItsGrace(t *testing.T) {
	task := launch(t, builder(), job.Spec{Image: "web", Containerizer: job.ContainerizerDocker, Timeout: job.Duration(time.Second)})
	if last := time.Duration(task.MaxCompletionTime.Nanoseconds); last < time.Minute {
		t.Errorf("the task is killed without grace after %v", last)
	}
}

func TestTheMesosContainerizerGetsTheRegistryLoginAsASecret(t *testing.T) {
	b := builder()
	b.OpenInput = func(job.File) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(`{"auths":{}}`)), nil }
	task := launch(t, b, job.Spec{Image: "private", Files: []job.File{{Path: job.RegistryLoginPath, SHA256: strings.Repeat("a", 64)}}})
	if got := task.Container.Mesos.Image.Docker.Config.GetValue().GetData(); string(got) != `{"auths":{}}` {
		t.Errorf("the secret is %q", got)
	}
}

func TestAListReachesTheSandboxOfTheMesosContainerizerWithoutAShell(t *testing.T) {
	b := builder()
	b.StaticBinary = func() string { return "http://scheduler:1/binary" }
	c := launch(t, b, job.Spec{Image: "scratch", Command: argv("/app", "x"), Outputs: []string{"out"}}).Command
	if want := []string{"/mnt/mesos/sandbox/" + c.URIs[0].GetOutputFile(), calls.EnterCommand, "/app", "x"}; !slices.Equal(c.Arguments, want) || c.GetValue() != want[0] {
		t.Errorf("the command is %v", c)
	}
}

func TestAliasesCopyVariablesAndGiveWayToEnv(t *testing.T) {
	task := launch(t, builder(), job.Spec{Command: job.Command{Shell: "x"}, Ports: []string{"http"},
		Env:      map[string]string{"PORT": "80", "TASK_HOST": "mine"},
		EnvAlias: map[string]string{"PORT": "PORT_HTTP", "PORT0": "PORT_HTTP", "HOST": "TASK_HOST", "ID": "TASK_ID", "WHEN": "SCHEDULED_TIME"}})
	got := map[string]string{}
	for _, variable := range task.Command.Environment.Variables {
		got[variable.Name] += variable.GetValue()
	}
	if _, set := got["WHEN"]; set || got["PORT"] != "80" || got["PORT0"] != "31000" || got["HOST"] != "mine" || got["ID"] != "work.1.2.3" {
		t.Errorf("the variables are %v", got)
	}
}

package calls_test

import (
	"slices"
	"testing"

	"example.com/mesos-scheduler/internal/calls"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

func TestSecretsInAnImageNeedNoShell(t *testing.T) {
	b := builder()
	b.SecretsURL = func(record.AttemptID) string { return "http://scheduler:1/secrets" }
	b.WorkerStart = func(record.AttemptID) (calls.WorkerStart, error) {
		return calls.WorkerStart{URL: "http://scheduler:1/binary"}, nil
	}
	const launcher = ".archives/secrets/scheduler"
	spec := job.Spec{Image: "bare", Command: job.Command{Argv: []string{"serve", "-v"}}, Secrets: map[string]string{"KEY": "key"}}
	want := []string{"/mnt/mesos/sandbox/" + launcher, "with-secrets", "--", "serve", "-v"}

	task := launch(t, b, spec)
	if !slices.Equal(task.Command.Arguments, want) || len(task.Command.URIs) != 1 || task.Command.URIs[0].GetOutputFile() != launcher {
		t.Errorf("under Mesos the command is %v", task.Command)
	}
	spec.Containerizer = job.ContainerizerDocker
	task = launch(t, b, spec)
	if !slices.Contains(parametersOf(task), "entrypoint="+want[0]) || !slices.Equal(task.Command.Arguments, want[1:]) {
		t.Errorf("under Docker the task is %v", task)
	}
}

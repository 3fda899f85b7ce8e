package calls

import (
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/workers/channel"
	"example.com/mesos-scheduler/job"
)

const (
	// workerCommand is the hidden command of the binary.
	workerCommand = "worker"
	// handInTime is what a worker gets beyond its task's grace, to report how that ended.
	handInTime = job.Duration(2 * time.Second)
)

// WorkerStart is what one worker is launched with.
type WorkerStart struct {
	Ticket string
	// The binary is fetched from URL, or else is at Path on the agent.
	URL, Path string
}

// worker launches the binary with the job's image and none of its variables, which are for its tasks.
func (b *Builder) worker(task *mesos.TaskInfo, launch *core.Launch) error {
	spec := &launch.Version.Spec
	start, err := b.WorkerStart(launch.Attempt)
	if err != nil {
		return err
	}
	command := job.Command{Argv: []string{start.Path, workerCommand}}
	switch {
	case start.URL == "":
	case spec.Image == "":
		command.Argv[0] = "./" + channel.BinaryName
	case spec.Command.Shell == "": // the image may have no shell, and another working folder
		if command.Argv[0] = sandboxInImage + "/" + channel.BinaryName; spec.StartsInSandbox() && !b.usesDocker(spec) {
			command.Argv = append([]string{command.Argv[0], EnterCommand}, command.Argv...)
		}
	default:
		command = job.Command{Shell: `exec "$MESOS_SANDBOX/` + channel.BinaryName + `" ` + workerCommand}
	}
	env := &mesos.Environment{}
	set(env, channel.TicketVariable, start.Ticket)
	b.offerSecrets(launch, env) // its tasks inherit them
	if task.Command, task.Container, err = b.launchOf(spec, command, env, launch.Ports); err != nil {
		return err
	}
	task.Name, task.KillPolicy = spec.Name+" worker", &mesos.KillPolicy{GracePeriod: duration(killGrace(spec) + handInTime)}
	// It fetches the job's inputs itself, but Docker needs this one before that.
	if login, ok := spec.RegistryLogin(); ok {
		task.Command.URIs = append(task.Command.URIs, artifacts.URI(b.BaseURL, login))
	}
	if start.URL != "" {
		task.Command.URIs = append(task.Command.URIs, mesos.CommandInfo_URI{Value: start.URL, Executable: new(true), Extract: new(false), Cache: new(true)})
	}
	return nil
}

// TaskID returns the name of an attempt on a worker's channel.
func TaskID(id record.AttemptID) channel.TaskID {
	return channel.TaskID{Index: id.Index, Attempt: id.Number}
}

// WorkerJob returns what an assignment shares with all others of its version.
func (b *Builder) WorkerJob(launch *core.Launch) (*channel.Job, error) {
	spec := &launch.Version.Spec
	argv := spec.Command.Argv
	if len(argv) == 0 {
		argv = []string{"/bin/sh", "-c", spec.Command.Shell, "sh"}
	}
	return &channel.Job{Argv: argv, Inputs: b.workerInputs(spec.Files), Outputs: spec.Outputs, Required: spec.RequiredOutputs, KeepFailed: spec.KeepFailed,
		Timeout: time.Duration(spec.Timeout), KillGrace: time.Duration(killGrace(spec)), FailureMayHalt: spec.MaxFailures > 0}, nil
}

// WorkerTask returns what is an assignment's own.
func (b *Builder) WorkerTask(assigned *core.Launch) (channel.Task, error) {
	launch, spec := *assigned, &assigned.Version.Spec
	own, err := b.Inputs(launch.Version, launch.Inputs, launch.Attempt.Index)
	if err != nil {
		return channel.Task{}, err
	}
	// The worker's overhead is not for its tasks.
	launch.Resources = []mesos.Resource{
		{Name: "cpus", Scalar: &mesos.Value_Scalar{Value: spec.Resources.CPUs}}, {Name: "mem", Scalar: &mesos.Value_Scalar{Value: spec.Resources.MemMiB}}}
	env := b.environment(&launch, own)
	// Scripts take this for a name that no other task has.
	if _, overridden := spec.Env["MESOS_EXECUTOR_ID"]; !overridden {
		set(env, "MESOS_EXECUTOR_ID", launch.Attempt.String())
	}
	task := channel.Task{ID: TaskID(launch.Attempt), Env: make([]string, len(env.Variables)), Inputs: b.workerInputs(own.Files)}
	for i, variable := range env.Variables {
		task.Env[i] = variable.Name + "=" + *variable.Value
	}
	if launch.Inputs == nil || launch.Inputs.Sources == nil {
		return task, nil
	}
	forTask, forAll, err := b.Outputs.WorkerURIs(launch.Version, launch.Inputs, launch.Attempt.Index)
	for i := range forTask {
		task.Inputs = append(task.Inputs, inputOf(&forTask[i]))
	}
	for i := range forAll {
		task.Shared = append(task.Shared, inputOf(&forAll[i]))
	}
	return task, err
}

func (b *Builder) workerInputs(files []job.File) (inputs []channel.Input) {
	for _, file := range files {
		input := inputOf(new(artifacts.URI(b.BaseURL, file)))
		if file.URL != "" {
			input.SHA256, input.Name = file.SHA256, file.Path
		}
		inputs = append(inputs, input)
	}
	return inputs
}

func inputOf(uri *mesos.CommandInfo_URI) channel.Input {
	return channel.Input{URL: uri.Value, Path: uri.GetOutputFile(), Extract: uri.GetExtract(), Executable: uri.GetExecutable()}
}

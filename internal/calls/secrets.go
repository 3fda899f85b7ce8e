package calls

import (
	"maps"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/secrets/launcher"
	"example.com/mesos-scheduler/job"
)

const (
	// launcherCommand is the hidden command of the binary, and launcherFile the binary in a sandbox.
	launcherCommand = "with-secrets"
	launcherFile    = launcher.Folder + "/scheduler"
)

// secretsLaunch has a task started by the launcher, so that its secrets are in no message to Mesos.
// It is nil for a job without secrets, and then changes nothing.
type secretsLaunch struct {
	spec   *job.Spec
	binary WorkerStart
}

func (b *Builder) secretsLaunch(launch *core.Launch, env *mesos.Environment) (*secretsLaunch, error) {
	if !b.offerSecrets(launch, env) {
		return nil, nil
	}
	binary, err := b.WorkerStart(launch.Attempt)
	return &secretsLaunch{spec: &launch.Version.Spec, binary: binary}, err
}

// offerSecrets tells a task or a worker where to ask, and reports whether the job has any.
func (b *Builder) offerSecrets(launch *core.Launch, env *mesos.Environment) bool {
	has := len(launch.Version.Spec.Secrets) > 0
	if has {
		url := b.SecretsURL(launch.Attempt)
		urls := []string{url}
		for _, peer := range b.PeerURLs {
			if peer != b.BaseURL {
				urls = append(urls, peer+strings.TrimPrefix(url, b.BaseURL))
			}
		}
		set(env, launcher.URLVariable, strings.Join(urls, " "))
	}
	return has
}

func (s *secretsLaunch) wrap(command job.Command) job.Command {
	if s == nil {
		return command
	}
	args := append([]string{launcherCommand, "--"}, shellArgv(command)...)
	if s.spec.Image != "" && s.spec.Command.Shell == "" && s.binary.URL != "" { // the image may have no shell
		return job.Command{Argv: append([]string{sandboxInImage + "/" + launcherFile}, args...)}
	}
	return afterScript(job.Command{Argv: args}, "exec "+s.program()+` "$@"`)
}

// complete has the binary fetched, and gives the secrets to a health check that is a command.
func (s *secretsLaunch) complete(task *mesos.TaskInfo) {
	if s == nil {
		return
	}
	if s.binary.URL != "" {
		task.Command.URIs = append(task.Command.URIs,
			mesos.CommandInfo_URI{Value: s.binary.URL, OutputFile: new(launcherFile), Executable: new(true), Extract: new(false), Cache: new(true)})
	}
	if check := task.HealthCheck.GetCommand(); check != nil && s.spec.Service != nil {
		variables := strings.Join(slices.Sorted(maps.Keys(s.spec.Secrets)), ",")
		check.Value = new("exec " + s.program() + " " + launcherCommand + " --of-task=" + variables + " -- " + shell + " -c " + quoted(*check.Value))
	}
}

// program is the binary, as a word for a shell.
func (s *secretsLaunch) program() string {
	if s.binary.URL == "" {
		return quoted(s.binary.Path)
	}
	return `"${MESOS_SANDBOX:-.}/` + launcherFile + `"`
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

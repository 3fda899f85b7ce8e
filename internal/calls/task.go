package calls

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// executorTask is what a custom executor finds in TaskInfo.data.
type executorTask struct {
	Command job.Command       `json:"command,omitzero"`
	Env     map[string]string `json:"env"`
}

func (b *Builder) task(task *mesos.TaskInfo, agentID string, launch *core.Launch) error {
	spec := &launch.Version.Spec
	*task = mesos.TaskInfo{
		Name:      spec.Name + " " + strconv.Itoa(launch.Attempt.Index),
		TaskID:    mesos.TaskID{Value: launch.Attempt.String()},
		AgentID:   mesos.AgentID{Value: agentID},
		Resources: launch.Resources,
	}
	if spec.Resources.MaxMemMiB > 0 || slices.Contains(spec.RetryOn, attempt.CodeMemory) {
		task.Labels = &mesos.Labels{Labels: []mesos.Label{{Key: EnforceMemoryLabel}}}
	}
	task.KillPolicy = b.killPolicy(spec)
	if launch.Worker {
		return b.worker(task, launch)
	}
	own, err := b.Inputs(launch.Version, launch.Inputs, launch.Attempt.Index)
	if err != nil {
		return err
	}
	env := b.environment(launch, own)
	if spec.Executor != nil {
		if task.Executor, err = b.executor(launch.Version, launch.ExecutorResources); err != nil {
			return err
		}
		task.Executor.ExecutorID.Value = launch.ExecutorID
		data := executorTask{Command: spec.Command, Env: map[string]string{}}
		for _, variable := range env.Variables {
			data.Env[variable.Name] = *variable.Value
		}
		task.Data, err = json.Marshal(data)
		return err
	}
	outputs, command, err := b.handOver(launch, afterChecksums(supervised(spec), slices.Concat(spec.Files, own.Files)))
	if err != nil {
		return err
	}
	secrets, err := b.secretsLaunch(launch, env)
	if err != nil {
		return err
	}
	if task.Command, task.Container, err = b.launchOf(spec, secrets.wrap(command), env, launch.Ports); err != nil {
		return err
	}
	task.Command.URIs = slices.Concat(task.Command.URIs, b.uris(spec.Files), outputs)
	for _, file := range own.Files {
		uri := artifacts.URI(b.BaseURL, file)
		if file.Path == own.Item {
			*uri.Cache = false // No other task wants it, so it would only push out what others do.
		}
		task.Command.URIs = append(task.Command.URIs, uri)
	}
	if spec.Timeout > 0 {
		limitTime(task, spec)
	}
	if spec.Service != nil && spec.Service.Health != nil {
		task.HealthCheck = healthCheck(launch, env)
	}
	secrets.complete(task)
	return nil
}

// environment is the only way in which an item reaches a task, so it is never read as a command.
func (b *Builder) environment(launch *core.Launch, own inputs.Task) *mesos.Environment {
	spec := &launch.Version.Spec
	env := &mesos.Environment{Variables: make([]mesos.Environment_Variable, 0, 11+len(spec.Env)+len(own.Env)+len(spec.Ports))}
	setAll(env, spec.Env)
	setAll(env, own.Env)
	for _, variable := range [...]struct{ name, value string }{
		{"TASK_CPUS", total(launch.Resources, "cpus")}, {"TASK_MEM", total(launch.Resources, "mem")},
		{"TASK_HOST", launch.Hostname}, {"TASK_ID", launch.Attempt.String()},
	} {
		if _, overridden := spec.Env[variable.name]; !overridden {
			set(env, variable.name, variable.value)
		}
	}
	if at := inputs.ScheduledTime(spec, launch.Inputs); at != "" {
		set(env, inputs.TimeVariable, at)
	}
	setAll(env, launch.ServiceEnv)
	set(env, "JOB_NAME", spec.Name)
	set(env, "TASK_INDEX", strconv.Itoa(launch.Attempt.Index))
	set(env, "TASK_ITEM", own.Item)
	set(env, "TASK_ATTEMPT", strconv.Itoa(launch.Attempt.Number))
	set(env, "SCHEDULER_DISCOVERY_URL", b.BaseURL)
	if _, overridden := spec.Env[peersVariable]; len(b.PeerURLs) > 0 && !overridden {
		set(env, peersVariable, b.DiscoveryURLs())
	}
	for i, name := range spec.Ports {
		set(env, job.PortVariable(name), strconv.Itoa(launch.Ports[i]))
	}
	setAliases(env, spec.EnvAlias)
	return env
}

// peersVariable lets a task that outlives the peer which launched it ask another.
const peersVariable = "SCHEDULER_DISCOVERY_URLS"

// setAliases leaves alone a variable that has a value already.
func setAliases(env *mesos.Environment, aliases map[string]string) {
	find := func(name string) int {
		return slices.IndexFunc(env.Variables, func(v mesos.Environment_Variable) bool { return v.Name == name })
	}
	copies := map[string]string{}
	for name, source := range aliases {
		if i := find(source); i >= 0 && find(name) < 0 {
			copies[name] = *env.Variables[i].Value
		}
	}
	setAll(env, copies)
}

// total adds up a resource, which may come from several reservations, to Mesos's three decimals.
func total(resources []mesos.Resource, name string) string {
	var sum float64
	for i := range resources {
		if resources[i].Name == name {
			sum += resources[i].GetScalar().GetValue()
		}
	}
	return strconv.FormatFloat(math.Round(sum*1000)/1000, 'f', -1, 64)
}

func set(env *mesos.Environment, name, value string) {
	env.Variables = append(env.Variables, mesos.Environment_Variable{Name: name, Value: &value})
}

func setAll(env *mesos.Environment, variables map[string]string) {
	if len(variables) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		set(env, name, variables[name])
	}
}

func (b *Builder) uris(files []job.File) (uris []mesos.CommandInfo_URI) {
	for _, file := range files {
		uris = append(uris, artifacts.URI(b.BaseURL, file))
	}
	return uris
}

func (b *Builder) executor(version *record.Version, resources []mesos.Resource) (*mesos.ExecutorInfo, error) {
	spec, program := &version.Spec, *version.Spec.Executor
	program.Executable = true
	env := &mesos.Environment{}
	setAll(env, spec.Env)
	command, container, err := b.launchOf(spec, job.Command{Argv: []string{"./" + program.Path}}, env, nil)
	command.URIs = slices.Concat(command.URIs, b.uris(spec.Files), b.uris([]job.File{program}))
	return &mesos.ExecutorInfo{
		Type: mesos.ExecutorInfo_CUSTOM, Name: new(fmt.Sprintf("%s.%d.%d", spec.Name, version.Job, version.Number)),
		Command: command, Container: container, Resources: resources,
	}, err
}

// ExecutorID derives an id from all the rest of an ExecutorInfo, since Mesos
// refuses a changed one under an id that it knows.
func (b *Builder) ExecutorID(version *record.Version, resources []mesos.Resource) string {
	info, _ := b.executor(version, resources) // an error comes up again at the launch
	content, _ := info.Marshal()              // fails only without a required field, and all are set
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%s-%x", version.Spec.Name, sum[:8])
}

func healthCheck(launch *core.Launch, env *mesos.Environment) *mesos.HealthCheck {
	spec := &launch.Version.Spec
	health := spec.Service.Health
	check := &mesos.HealthCheck{
		DelaySeconds: new(0.0), IntervalSeconds: seconds(health.Interval), TimeoutSeconds: seconds(health.Timeout),
		GracePeriodSeconds: seconds(health.Grace), ConsecutiveFailures: new(uint32(health.Failures)),
	}
	if health.Command != "" {
		check.Type, check.Command = mesos.HealthCheck_COMMAND, &mesos.CommandInfo{Value: &health.Command, Environment: env}
		return check
	}
	port := portInside(spec, launch.Ports, health.Port)
	if health.Path == "" {
		check.Type, check.TCP = mesos.HealthCheck_TCP, &mesos.HealthCheck_TCPCheckInfo{Port: port}
	} else {
		check.Type, check.HTTP = mesos.HealthCheck_HTTP, &mesos.HealthCheck_HTTPCheckInfo{Port: port, Path: &health.Path}
		if health.HTTPS {
			check.HTTP.Scheme = new("https")
		}
	}
	return check
}

func duration(d job.Duration) *mesos.DurationInfo { return &mesos.DurationInfo{Nanoseconds: int64(d)} }
func seconds(d job.Duration) *float64             { return new(time.Duration(d).Seconds()) }

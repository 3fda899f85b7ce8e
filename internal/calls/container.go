package calls

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/job"
)

const (
	shell = "/bin/sh"
	// sandboxInImage is where an agent mounts the sandbox, unless its --sandbox_directory says otherwise.
	sandboxInImage = "/mnt/mesos/sandbox"
	// bridgeNetwork is the CNI network of the Mesos containerizer, under the name that Marathon gave it.
	bridgeNetwork = "mesos-bridge"
	// maxLoginBytes is the most that Mesos takes in one secret.
	maxLoginBytes = 1 << 20
)

func (b *Builder) usesDocker(spec *job.Spec) bool { return spec.UsesDocker(b.Docker) }

// launchOf returns a command as the job's containerizer wants it, and the container to run it in, if any.
// An empty command is the image's own. ports are those on the agent.
func (b *Builder) launchOf(spec *job.Spec, command job.Command, env *mesos.Environment, ports []int) (*mesos.CommandInfo, *mesos.ContainerInfo, error) {
	info := &mesos.CommandInfo{User: new(cmp.Or(spec.User, b.User)), Environment: env}
	if spec.Image == "" {
		setCommand(info, command)
		return info, nil, nil
	}
	container := &mesos.ContainerInfo{}
	for _, volume := range spec.Volumes {
		mode := mesos.RW
		if volume.ReadOnly {
			mode = mesos.RO
		}
		container.Volumes = append(container.Volumes, mesos.Volume{Mode: &mode, HostPath: &volume.Host, ContainerPath: volume.Container})
	}
	if spec.RunsEntryPoint() {
		info.Shell, info.Arguments = new(false), spec.Args
	}
	if b.usesDocker(spec) {
		b.underDocker(info, container, spec, command, ports)
		return info, container, nil
	}
	return info, container, b.underMesos(info, container, spec, command, ports)
}

func setCommand(info *mesos.CommandInfo, command job.Command) {
	info.Value = &command.Shell
	if argv := command.Argv; len(argv) > 0 {
		info.Shell, info.Value, info.Arguments = new(false), &argv[0], argv
	}
}

// shellArgv returns a command as an argument vector.
func shellArgv(command job.Command) []string {
	if len(command.Argv) > 0 {
		return command.Argv
	}
	return []string{shell, "-c", command.Shell}
}

// underDocker says by parameters of "docker run" what this containerizer ignores in a command.
func (b *Builder) underDocker(info *mesos.CommandInfo, container *mesos.ContainerInfo, spec *job.Spec, command job.Command, ports []int) {
	docker := &mesos.ContainerInfo_DockerInfo{Image: spec.Image, ForcePullImage: new(spec.Pull == job.PullAlways)}
	container.Type, container.Docker = mesos.ContainerInfo_DOCKER.Enum(), docker
	add := func(name, value string) {
		docker.Parameters = append(docker.Parameters, mesos.Parameter{Key: name, Value: value})
	}
	if spec.User != "" || b.UserIsChosen {
		add("user", *info.User)
	}
	if spec.StartsInSandbox() {
		add("workdir", sandboxInImage)
	}
	if !spec.RunsEntryPoint() {
		info.Shell, info.Arguments = new(false), shellArgv(command)
		if !spec.Docker.Sets("entrypoint") { // or else Docker would append the command to the image's
			add("entrypoint", info.Arguments[0])
			info.Arguments = info.Arguments[1:]
		}
		// Docker signals only a container's first process, for which Linux drops a signal that it does
		// not handle. Docker's init takes that place, and passes SIGTERM to all, as the other executors do.
		add("init", "true")
		add("env", "TINI_KILL_PROCESS_GROUP=1")
	}
	if own := spec.Docker; own != nil {
		docker.Privileged = &own.Privileged
		for _, parameter := range own.Parameters {
			name, value, _ := strings.Cut(parameter, "=")
			add(name, value) // after ours, since the last one counts
		}
	}
	if spec.Network == job.NetworkBridge {
		docker.Network = mesos.ContainerInfo_DockerInfo_BRIDGE.Enum()
		for _, m := range portMappings(spec, ports) {
			docker.PortMappings = append(docker.PortMappings, mesos.ContainerInfo_DockerInfo_PortMapping(m))
		}
	}
}

func (b *Builder) underMesos(info *mesos.CommandInfo, container *mesos.ContainerInfo, spec *job.Spec, command job.Command, ports []int) (err error) {
	image := &mesos.Image{Type: mesos.Image_DOCKER.Enum(), Docker: &mesos.Image_Docker{Name: spec.Image}, Cached: new(spec.Pull != job.PullAlways)}
	container.Type, container.Mesos = mesos.ContainerInfo_MESOS.Enum(), &mesos.ContainerInfo_MesosInfo{Image: image}
	if spec.Network == job.NetworkBridge {
		container.NetworkInfos = []mesos.NetworkInfo{{Name: new(bridgeNetwork), PortMappings: portMappings(spec, ports)}}
	}
	if spec.StartsInSandbox() {
		command = b.inSandbox(info, spec, command)
	}
	if !spec.RunsEntryPoint() {
		setCommand(info, command)
	}
	image.Docker.Config, err = b.registryLogin(spec)
	return err
}

// registryLogin hands the Mesos containerizer the input that Docker finds in the sandbox by itself.
func (b *Builder) registryLogin(spec *job.Spec) (*mesos.Secret, error) {
	file, ok := spec.RegistryLogin()
	if !ok || file.URL != "" {
		return nil, nil
	}
	input, err := b.OpenInput(file)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", file.Path, err)
	}
	defer input.Close()
	content, err := io.ReadAll(io.LimitReader(input, maxLoginBytes))
	return &mesos.Secret{Type: mesos.Secret_VALUE, Value: &mesos.Secret_Value{Data: content}}, err
}

func portMappings(spec *job.Spec, ports []int) (mappings []mesos.NetworkInfo_PortMapping) {
	for i, name := range spec.Ports {
		for protocol := range strings.SplitSeq(string(cmp.Or(spec.PortSettings[name].Protocol, job.ProtocolTCP)), ",") {
			mappings = append(mappings, mesos.NetworkInfo_PortMapping{HostPort: uint32(ports[i]), ContainerPort: portInside(spec, ports, name), Protocol: &protocol})
		}
	}
	return mappings
}

// portInside returns the number that a port has in the task's own network, where health checks run.
func portInside(spec *job.Spec, ports []int, name string) uint32 {
	return uint32(cmp.Or(spec.PortSettings[name].Container, ports[slices.Index(spec.Ports, name)]))
}

// killPolicy returns nil where Mesos's default is the job's. Under Docker that
// default is the agent's, and "docker stop" drops a fraction of a second.
func (b *Builder) killPolicy(spec *job.Spec) *mesos.KillPolicy {
	grace := spec.KillGrace
	if second := job.Duration(time.Second); b.usesDocker(spec) {
		grace = (killGrace(spec) + second - 1) / second * second
	}
	if grace == 0 {
		return nil
	}
	return &mesos.KillPolicy{GracePeriod: duration(grace)}
}

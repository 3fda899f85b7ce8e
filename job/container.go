package job

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.com/mesos-scheduler/internal/limits"
)

// Containerizer is what runs an image on an agent.
type Containerizer string

// The containerizers of Mesos. The empty string leaves the choice to the scheduler.
const (
	ContainerizerMesos  Containerizer = "mesos"
	ContainerizerDocker Containerizer = "docker"
)

// Network is the network that the tasks of an image are on.
type Network string

// The choices for Network. The empty string means NetworkHost.
const (
	NetworkHost Network = "host"
	// NetworkBridge gives a task a network of its own, to which the agent forwards its ports.
	NetworkBridge Network = "bridge"
)

// Pull says when an agent asks the registry for an image.
type Pull string

// The choices for Pull. The empty string means PullMissing.
const (
	PullMissing Pull = "missing"
	PullAlways  Pull = "always"
)

// Workdir is where a command starts in an image.
type Workdir string

// The choices for Workdir. The empty string means WorkdirSandbox.
const (
	WorkdirSandbox Workdir = "sandbox"
	WorkdirImage   Workdir = "image"
)

// RegistryLoginPath is the input, in the format of Docker's config.json, with which a private image is pulled.
const RegistryLoginPath = ".docker/config.json"

// Docker holds what only the Docker containerizer has.
type Docker struct {
	// Parameters are options of "docker run", each as name=value.
	Parameters []string `json:"parameters,omitempty"`
	Privileged bool     `json:"privileged,omitempty"`
}

// Sets reports whether one of the parameters has a name. d may be nil.
func (d *Docker) Sets(name string) bool {
	return d != nil && slices.ContainsFunc(d.Parameters, func(parameter string) bool { return strings.HasPrefix(parameter, name+"=") })
}

// Volume is a folder of the agent that appears inside a task's image.
type Volume struct {
	Host      string `json:"host"`
	Container string `json:"container"`
	ReadOnly  bool   `json:"read_only,omitempty"`
}

var (
	parameterSyntax = regexp.MustCompile(`^[a-z][a-z0-9-]+=`)
)

// takenParameters are those that Mesos needs for itself, or that would undo a key of the job.
var takenParameters = map[string]string{
	"name":       "Mesos finds its containers by their names",
	"detach":     "Mesos must wait for the container",
	"rm":         "Mesos removes the container itself",
	"restart":    "the scheduler restarts tasks itself",
	"privileged": "write docker: {privileged: true}",
}

// RunsEntryPoint reports whether the job's tasks run their image's own command.
func (s *Spec) RunsEntryPoint() bool {
	return s.Image != "" && s.Executor == nil && s.Command.Shell == "" && len(s.Command.Argv) == 0
}

// StartsInSandbox reports whether the job's command starts there, and not where its image says.
func (s *Spec) StartsInSandbox() bool {
	return !s.RunsEntryPoint() && s.Workdir != WorkdirImage && !s.Docker.Sets("workdir")
}

// UsesSandbox reports whether the job's tasks get files or hand any back.
func (s *Spec) UsesSandbox() bool {
	return len(s.Files)+len(s.JobFiles)+len(s.Outputs)+len(s.KeepFailed) > 0 || s.Table != nil || s.EachTask != "" || s.EachOutput != nil
}

// UsesDocker reports whether the Docker containerizer runs the job, given whether that is the scheduler's choice.
func (s *Spec) UsesDocker(byDefault bool) bool {
	return s.Image != "" && (s.Containerizer == ContainerizerDocker || s.Containerizer == "" && byDefault)
}

// RegistryLogin returns the input at RegistryLoginPath, if the job has that and an image.
func (s *Spec) RegistryLogin() (File, bool) {
	i := slices.IndexFunc(s.Files, func(f File) bool { return f.Path == RegistryLoginPath })
	if i < 0 || s.Image == "" {
		return File{}, false
	}
	return s.Files[i], true
}

// applyContainerDefaults makes a new Docker, so cloneForDefaults need not copy it.
func (s *Spec) applyContainerDefaults() {
	s.Args, s.Volumes = nilIfEmpty(s.Args), nilIfEmpty(s.Volumes)
	if s.Network == NetworkHost {
		s.Network = ""
	}
	if s.Pull == PullMissing {
		s.Pull = ""
	}
	if s.Workdir == WorkdirSandbox && !s.RunsEntryPoint() {
		s.Workdir = ""
	}
	given := s.Docker
	s.Docker = nil
	if given == nil || len(given.Parameters) == 0 && !given.Privileged {
		return
	}
	s.Docker = &Docker{Privileged: given.Privileged}
	for _, parameter := range given.Parameters {
		s.Docker.Parameters = append(s.Docker.Parameters, strings.TrimPrefix(parameter, "--"))
	}
	s.Containerizer = cmp.Or(s.Containerizer, ContainerizerDocker)
}

func (s *Spec) validateContainer() *fault {
	if s.User != "" && !limits.IsUnixUser(s.User) {
		return faultf("user", "user must be the name of a Unix user, such as nobody, not %s", quote(s.User))
	}
	if s.Image == "" {
		return s.validateNoImage()
	}
	// An agent hands the name to docker, which would take a leading dash for a flag.
	if checkLine(s.Image, maxPathBytes) != nil || s.Image[0] == '-' || strings.ContainsFunc(s.Image, unicode.IsSpace) {
		return faultf("image", "image %s is not the name of an image, such as python:3.13", quote(s.Image))
	}
	if s.Executor != nil && s.Network == NetworkBridge {
		return faultf("network", "network: bridge cannot go with executor, which must reach its agent")
	}
	return cmp.Or(
		oneOf("containerizer", s.Containerizer, ContainerizerMesos, ContainerizerDocker),
		oneOf("network", s.Network, NetworkHost, NetworkBridge),
		oneOf("pull", s.Pull, PullMissing, PullAlways),
		oneOf("workdir", s.Workdir, WorkdirSandbox, WorkdirImage),
		s.validateEntryPoint(), s.validateVolumes(), s.validateDocker(),
	)
}

// oneOf also accepts the empty string.
func oneOf[T ~string](key string, value, first, second T) *fault {
	if value == "" || value == first || value == second {
		return nil
	}
	return faultf(key, "%s must be %s or %s, not %s", key, first, second, quote(string(value)))
}

func (s *Spec) validateNoImage() *fault {
	switch {
	case s.Volumes != nil:
		return faultf("volumes", "volumes need an image; without one a task sees the agent's folders as they are")
	case s.Args != nil:
		return faultf("args", "args are for the entry point of an image; without one, write command as a list")
	case s.Docker != nil:
		return faultf("docker", "docker needs an image")
	case s.Containerizer != "":
		return faultf("containerizer", "containerizer needs an image")
	case s.Workdir != "":
		return faultf("workdir", "workdir needs an image")
	case s.Pull != "":
		return faultf("pull", "pull needs an image")
	case s.Network != "":
		return faultf("network", "network needs an image; without one a task is on the agent's network")
	}
	return nil
}

func (s *Spec) validateEntryPoint() *fault {
	if s.Args != nil && !s.RunsEntryPoint() {
		return faultf("args", "args go to the image's entry point, which command and executor replace; keep one of them")
	}
	switch {
	case s.Workdir == WorkdirSandbox:
		return faultf("workdir", "workdir: sandbox needs a command, since an image's own starts in its WORKDIR")
	case s.Workdir == WorkdirImage && s.Executor != nil:
		return faultf("workdir", "workdir: image cannot go with executor, which is in the sandbox")
	}
	for i, argument := range s.Args {
		if err := checkText(argument); err != nil {
			return faultf(entryKey("args", i), "an argument %w", err)
		}
	}
	if i := slices.IndexFunc(s.Files, File.hasChecksum); i >= 0 && s.RunsEntryPoint() {
		return faultf(entryKey("files", i), "the sha256 of a URL needs a command, since it is checked at the start of that")
	}
	return nil
}

func (s *Spec) validateVolumes() *fault {
	mounted := map[string]bool{}
	for i, volume := range s.Volumes {
		key := entryKey("volumes", i)
		for _, folder := range []string{volume.Host, volume.Container} {
			if checkLine(folder, maxPathBytes) != nil || !path.IsAbs(folder) || climbs(folder) || strings.Contains(folder, ":") {
				return faultf(key, "volume path %s must be absolute, with no \"..\" and no colon", quote(folder))
			}
		}
		if mounted[path.Clean(volume.Container)] {
			return faultf(key, "two volumes are mounted on %s", quote(volume.Container))
		}
		mounted[path.Clean(volume.Container)] = true
	}
	return atMost("volumes", len(s.Volumes), maxListEntries)
}

// validateDocker never shows a parameter's value, since it may be a secret.
func (s *Spec) validateDocker() *fault {
	if s.Docker == nil {
		return nil
	}
	if s.Containerizer != ContainerizerDocker {
		return faultf("docker", "docker cannot go with containerizer: %s", s.Containerizer)
	}
	for i, parameter := range s.Docker.Parameters {
		key := entryKey("docker.parameters", i)
		name, _, _ := strings.Cut(parameter, "=")
		if checkLine(parameter, maxPathBytes) != nil || !parameterSyntax.MatchString(parameter) {
			return faultf(key, "Docker parameter %d must be one line with a long option of docker run and its value, such as shm-size=1g or init=true", i+1)
		}
		if why := takenParameters[name]; why != "" {
			return faultf(key, "the Docker parameter %s cannot be set: %s", name, why)
		}
	}
	return atMost("docker.parameters", len(s.Docker.Parameters), maxListEntries)
}

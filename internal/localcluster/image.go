package localcluster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/localcluster/process"
	"example.com/mesos-scheduler/internal/localcluster/wire"
)

// Image stands in for a container image in a test. A task runs this machine's programs,
// but with the command line, folder and reports that each containerizer would give it.
type Image struct {
	// WorkDir is the image's WORKDIR, as a folder of this machine.
	WorkDir         string
	EntryPoint, Cmd []string
	// Users are those that it has besides root. The task finds its own in IMAGE_USER.
	Users        []string
	NoShell, OCI bool
}

const sandboxInImage = "/mnt/mesos/sandbox"

// errDockerRun is a container that Docker did not start.
var errDockerRun = errors.New("docker run failed")

func imageName(info *mesos.ContainerInfo) string {
	return cmp.Or(info.GetDocker().GetImage(), info.GetMesos().GetImage().GetDocker().GetName())
}

func (k *container) underDocker() bool { return k.image.GetDocker() != nil }

// dockerParameter returns the last value of an option of "docker run".
func (k *container) dockerParameter(name string) (value string) {
	for _, parameter := range k.image.GetDocker().GetParameters() {
		if parameter.Key == name {
			value = parameter.Value
		}
	}
	return value
}

// enterImage changes a command into what would run in the container's image.
func (c *Cluster) enterImage(k *container, command *process.Command, stderr io.Writer) error {
	image, found := c.cfg.Images[imageName(k.image)]
	argv, dir, user := image.underMesos(k.info), image.WorkDir, k.user
	switch {
	case k.underDocker() && !found:
		return wire.Refusef("Failed to run 'docker -H unix:///var/run/docker.sock pull %s': exited with status 1", imageName(k.image))
	case k.underDocker():
		argv, dir = image.underDocker(k.info, k.dockerParameter("entrypoint")), cmp.Or(k.dockerParameter("workdir"), dir, "/")
		if user = cmp.Or(k.dockerParameter("user"), "root"); user != "root" && !slices.Contains(image.Users, user) {
			fmt.Fprintf(stderr, "docker: Error response from daemon: unable to find user %s: no matching entries in passwd file.\n", user)
			return errDockerRun
		}
	case !found || image.OCI:
		return wire.Refusef("Unexpected HTTP response '404 Not Found' when trying to get the manifest")
	default:
		fmt.Fprintf(stderr, "Marked '/' as rslave\nPreparing rootfs at '%[1]s'\nChanging root to %[1]s\n", "/provisioner/rootfs")
	}
	if len(argv) == 0 {
		return wire.Refusef("Failed to determine the launch command: No executable is found")
	}
	if image.NoShell && filepath.Base(argv[0]) == "sh" {
		fmt.Fprintf(stderr, "Failed to execute '%s': %v\n", argv[0], os.ErrNotExist)
		return process.ErrNoProgram
	}
	outside := strings.NewReplacer(sandboxInImage, k.sandbox.Dir).Replace
	command.Shell, command.Value, command.Args, command.Dir = false, outside(argv[0]), argv[1:], outside(cmp.Or(dir, sandboxInImage))
	command.Env["IMAGE_USER"] = user
	return nil
}

// underMesos lets a command replace the entry point.
func (image Image) underMesos(info *mesos.CommandInfo) []string {
	switch {
	case info.GetShell():
		return []string{"/bin/sh", "-c", info.GetValue()}
	case info.Value != nil:
		return append([]string{*info.Value}, info.Arguments[min(1, len(info.Arguments)):]...)
	case len(info.Arguments) == 0:
		return slices.Concat(image.EntryPoint, image.Cmd)
	case len(image.EntryPoint) == 0:
		return slices.Concat(image.Cmd[:min(1, len(image.Cmd))], info.Arguments)
	}
	return slices.Concat(image.EntryPoint, info.Arguments)
}

// underDocker appends all but a shell line to the entry point.
func (image Image) underDocker(info *mesos.CommandInfo, entryPoint string) []string {
	args := info.Arguments
	if info.Value != nil {
		args = append([]string{*info.Value}, args...)
	}
	switch {
	case info.GetShell():
		return []string{"/bin/sh", "-c", info.GetValue()}
	case entryPoint != "":
		return append([]string{entryPoint}, args...)
	case len(args) == 0:
		args = image.Cmd
	}
	return slices.Concat(image.EntryPoint, args)
}

// describeContainer words a wait status as the Docker executor does, which sees only that of "docker run".
func describeContainer(status syscall.WaitStatus) string {
	number := status.ExitStatus()
	if status.Signaled() {
		number = 128 + int(status.Signal())
	}
	return fmt.Sprint("Container exited with status ", number)
}

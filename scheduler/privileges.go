package scheduler

// This file keeps the tasks of a user who is no admin to the rights of their own Unix user.

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// adminsParameters are the Docker parameters that choose a user, or reach the agent's files or processes.
var adminsParameters = []string{"user", "u", "userns", "group-add", "privileged", "cap-add", "security-opt", "pid",
	"volume", "v", "mount", "volumes-from", "volume-driver", "env-file", "label-file", "cidfile", "use-api-socket"}

// steersExecutor matches the variables that change what Mesos's own executor loads or runs.
// Mesos gives a task's variables to that too, and for a task with an image it runs as root.
var steersExecutor = regexp.MustCompile(`^((LD|MESOS|LIBPROCESS|GLOG|DOCKER|OPENSSL|SASL)_.*|PATH|GCONV_PATH|BASH_ENV)$`)

// checkFor is [Config.Check] for the job of a user.
func (c *Config) checkFor(owner *record.User, spec *job.Spec) error {
	if !owner.Admin {
		if err := c.checkUnprivileged(owner, spec); err != nil {
			return err
		}
	}
	own := *c
	if owner.UnixUser != "" {
		own.User, own.userIsDefault = owner.UnixUser, false
	}
	if c.Allowed != nil && c.User != own.User { // an admin may still pick the server's
		own.Allowed = new(*c.Allowed)
		own.Allowed.Users = append(slices.Clip(c.Allowed.Users), c.User)
	}
	_, err := own.Check(spec)
	return err
}

func (c *Config) checkUnprivileged(owner *record.User, spec *job.Spec) error {
	refuse := func(what string) error {
		return core.Refuse(ErrForbidden, "job %s %s, which only an admin's job may", spec.Name, what)
	}
	if own := cmp.Or(owner.UnixUser, c.User); spec.User != "" && spec.User != own {
		return refuse("runs as user " + spec.User + " and not as " + own)
	}
	docker := cmp.Or(spec.Docker, &job.Docker{})
	if docker.Privileged {
		return refuse("asks for a privileged container")
	}
	for _, parameter := range docker.Parameters {
		if name, _, _ := strings.Cut(parameter, "="); slices.Contains(adminsParameters, name) {
			return refuse("sets the Docker parameter " + name)
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(spec.Env)), slices.Sorted(maps.Keys(spec.EnvAlias))) {
		if spec.Image != "" && steersExecutor.MatchString(name) {
			return core.Refuse(ErrForbidden, "job %s sets %s, which with an image also reaches a program of Mesos's that runs as root; set it in the command", spec.Name, name)
		}
	}
	allowed := cmp.Or(c.Allowed, &Allowed{}).Volumes
	for _, volume := range spec.Volumes {
		host := path.Clean(volume.Host)
		listed := slices.Contains(allowed, host) || (volume.ReadOnly && slices.Contains(allowed, host+":ro"))
		if !listed || strings.Contains(volume.Host, "..") { // Clean cannot know where ".." leads after a link
			return core.Refuse(ErrForbidden, "job %s mounts %s, which only an admin's job may unless the server is started with --allow-volume %s", spec.Name, volume.Host, host)
		}
	}
	return nil
}

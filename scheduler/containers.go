package scheduler

import (
	"cmp"
	"slices"
	"strings"

	"example.com/mesos-scheduler/job"
)

// Allowed lists what jobs may ask for that gives them power over an agent.
type Allowed struct {
	// Users are the Unix users that a job may name, besides Config.User.
	Users []string
	// Docker has "privileged", a parameter's name to allow any value, or name=value to allow that one.
	Docker []string
	// Volumes are the paths on agents that the jobs of users who are no admins may mount. With ":ro" that is read-only.
	Volumes []string
}

// checkContainer refuses what an agent would accept and then not do.
func (c *Config) checkContainer(spec *job.Spec) (key string, err error) {
	docker := spec.UsesDocker(c.Docker)
	if docker && spec.Resources.GPUs > 0 && !slices.ContainsFunc([]string{"gpus", "runtime", "device"}, spec.Docker.Sets) {
		return "resources.gpus", invalidf("job %s needs GPUs, which the Docker containerizer does not hand to a task; "+
			"use containerizer: mesos, or name them yourself, as in docker: {parameters: [gpus=all]}", spec.Name)
	}
	if login, ok := spec.RegistryLogin(); ok && !docker && login.URL != "" {
		return "files", invalidf("job %s fetches %s from a URL, which only the Docker containerizer does before it pulls; make it a local file", spec.Name, login.Path)
	}
	return "", nil
}

func (c *Config) checkAllowed(spec *job.Spec) (key string, err error) {
	allowed := c.Allowed
	if allowed == nil {
		return "", nil
	}
	refuse := func(what, flag, value string) error {
		return invalidf("job %s %s, which this server does not allow; its operator can start it with %s %s", spec.Name, what, flag, value)
	}
	mayBe := func(user string) bool { return user == c.User || slices.Contains(allowed.Users, user) }
	if spec.User != "" && !mayBe(spec.User) {
		return "user", refuse("runs as user "+spec.User, "--allow-user", spec.User)
	}
	imageChoosesUser := spec.UsesDocker(c.Docker) && spec.User == "" && (c.User == "" || c.userIsDefault)
	if imageChoosesUser && !c.Docker && len(spec.Volumes) > 0 && !mayBe("root") {
		return "volumes", refuse("names no user, so Docker may mount its volumes for root", "--allow-user", "root")
	}
	docker := cmp.Or(spec.Docker, &job.Docker{})
	if docker.Privileged && !slices.Contains(allowed.Docker, "privileged") {
		return "docker.privileged", refuse("is privileged", "--allow-docker", "privileged")
	}
	for _, parameter := range docker.Parameters {
		if name, _, _ := strings.Cut(parameter, "="); !slices.Contains(allowed.Docker, name) && !slices.Contains(allowed.Docker, parameter) {
			return "docker.parameters", refuse("has the Docker parameter "+name, "--allow-docker", name)
		}
	}
	return "", nil
}

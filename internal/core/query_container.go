package core

import (
	"strings"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// describeContainer says where and as whom a job's tasks run.
func describeContainer(described *status.Job, spec *job.Spec) {
	described.User = spec.User
	for _, name := range spec.Ports {
		port := spec.PortSettings[name]
		described.Ports = append(described.Ports, status.Port{Name: name, Host: port.Host, Container: port.Container, Protocol: port.Protocol})
	}
	if spec.Image == "" {
		return
	}
	c := &status.Container{Image: spec.Image, Containerizer: spec.Containerizer, Network: spec.Network, Pull: spec.Pull, Args: spec.Args}
	if described.Container = c; spec.Docker != nil {
		c.Privileged = spec.Docker.Privileged
		for _, parameter := range spec.Docker.Parameters {
			name, _, _ := strings.Cut(parameter, "=")
			c.Parameters = append(c.Parameters, name)
		}
	}
}

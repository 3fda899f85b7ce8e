package status

import (
	"fmt"
	"strings"

	"example.com/mesos-scheduler/job"
)

// Container is the image that a job's tasks run in, and how.
type Container struct {
	Image string `json:"image"`
	// Containerizer, Network and Pull are empty where the job takes the default.
	Containerizer job.Containerizer `json:"containerizer,omitempty"`
	Network       job.Network       `json:"network,omitempty"`
	Pull          job.Pull          `json:"pull,omitempty"`
	// Args go to the image's entry point.
	Args       []string `json:"args,omitempty"`
	Privileged bool     `json:"privileged,omitempty"`
	// Parameters are the names of the job's Docker parameters. Their values may be secret.
	Parameters []string `json:"parameters,omitempty"`
}

// String reads "nginx:1.27, under docker, on a bridge". It is empty for nil.
func (c *Container) String() string {
	if c == nil {
		return ""
	}
	text := c.Image
	add := func(applies bool, clause string) {
		if applies {
			text += ", " + clause
		}
	}
	add(c.Containerizer != "", "under "+string(c.Containerizer))
	add(c.Network == job.NetworkBridge, "on a bridge")
	add(c.Pull == job.PullAlways, "always pulled")
	add(c.Privileged, "privileged")
	add(len(c.Parameters) > 0, "with parameters "+strings.Join(c.Parameters, ", "))
	add(len(c.Args) > 0, "with arguments "+strings.Join(c.Args, " "))
	return text
}

// Port is a port that a job declares. Each attempt has the number that it was given.
type Port struct {
	Name string `json:"name"`
	// Host is zero for any free port, and Container zero for the same number.
	Host      int          `json:"host,omitempty"`
	Container int          `json:"container,omitempty"`
	Protocol  job.Protocol `json:"protocol,omitempty"`
}

// String reads "dns 31053 → 53/udp".
func (p Port) String() string {
	text := p.Name
	if p.Host != 0 {
		text += fmt.Sprint(" ", p.Host)
	}
	if p.Container != 0 {
		text += fmt.Sprint(" → ", p.Container)
	}
	if p.Protocol != "" {
		text += "/" + string(p.Protocol)
	}
	return text
}

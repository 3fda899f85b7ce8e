package cli

import (
	"context"

	"example.com/mesos-scheduler/internal/secrets/launcher"
)

// withSecretsCmd is what a scheduler launches on an agent, in front of a command. No user runs it.
type withSecretsCmd struct {
	OfTask []string `help:"For a health check: copy these variables from the running task."`
}

func (c *withSecretsCmd) Run(ctx context.Context, command taskCommand) error {
	if c.OfTask != nil {
		return launcher.HealthCheck(ctx, command, c.OfTask)
	}
	return launcher.Task(ctx, command)
}

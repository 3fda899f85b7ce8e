package cli

import (
	"context"

	"example.com/mesos-scheduler/internal/secrets/launcher"
	"example.com/mesos-scheduler/internal/workers/worker"
)

// workerCmd is what a scheduler launches on an agent. No user runs it.
type workerCmd struct{}

func (workerCmd) Run(ctx context.Context) error {
	if err := launcher.Load(ctx); err != nil {
		return err
	}
	return worker.Run()
}

package cli

import "example.com/mesos-scheduler/internal/workers/worker"

// workerCmd is what a scheduler launches on an agent. No user runs it.
type workerCmd struct{}

func (workerCmd) Run() error { return worker.Run() }

package cli

import (
	"fmt"

	"example.com/mesos-scheduler/internal/jobfile"
)

type schemaCmd struct{}

func (schemaCmd) Help() string {
	return `An editor then completes keys, explains them, and marks wrong ones. For the YAML language server, start a job file with the line "# yaml-language-server: $schema=job.schema.json".

Example:

  scheduler schema > job.schema.json`
}

func (schemaCmd) Run() error {
	_, err := fmt.Print(jobfile.Schema)
	return err
}

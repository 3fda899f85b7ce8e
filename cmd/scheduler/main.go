// Command scheduler runs batch jobs and services on Apache Mesos, or on a
// cluster embedded in its own process. See docs/commands.md.
package main

import (
	"os"

	"example.com/mesos-scheduler/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }

// Package cli is the command line: the flags and screens of each command, in a
// file of the command's name. docs/commands.md describes them.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"example.com/mesos-scheduler/internal/calls"
)

type commands struct {
	Run      runCmd      `cmd:"" group:"Run jobs" help:"Run jobs to their end, and save their results."`
	Validate validateCmd `cmd:"" group:"Run jobs" help:"Check a job file."`
	Cache    cacheCmd    `cmd:"" group:"Run jobs" help:"Show or prune the cache of results."`
	Import   importCmd   `cmd:"" group:"Run jobs" help:"Turn definitions of Marathon, Chronos or Metronome into a job file."`

	Serve    serveCmd    `cmd:"" group:"Use a server" help:"Keep a scheduler running, with an API and a dashboard."`
	Submit   submitCmd   `cmd:"" group:"Use a server" help:"Send a job file to the server."`
	Status   statusCmd   `cmd:"" group:"Use a server" help:"Show all jobs, one job or one task."`
	Show     showCmd     `cmd:"" group:"Use a server" help:"Print a job's spec as a job file."`
	Wait     waitCmd     `cmd:"" group:"Use a server" help:"Wait for jobs to end, or for services to be healthy."`
	Logs     logsCmd     `cmd:"" group:"Use a server" help:"Print what tasks have written."`
	Events   eventsCmd   `cmd:"" group:"Use a server" help:"List who did what, and how jobs ended."`
	Download downloadCmd `cmd:"" group:"Use a server" help:"Save the outputs of a job."`
	Cancel   cancelCmd   `cmd:"" group:"Use a server" help:"Stop a job or a service."`
	Retry    retryCmd    `cmd:"" group:"Use a server" help:"Run a job's failed and cancelled tasks again."`
	Scale    scaleCmd    `cmd:"" group:"Use a server" help:"Set the number of instances of a service."`
	Restart  restartCmd  `cmd:"" group:"Use a server" help:"Replace every instance of a service."`
	History  historyCmd  `cmd:"" group:"Use a server" help:"List the versions of a service."`
	Rollback rollbackCmd `cmd:"" group:"Use a server" help:"Take a service back to an earlier version."`
	Trigger  triggerCmd  `cmd:"" group:"Use a server" help:"Fire a schedule now."`
	Pause    pauseCmd    `cmd:"" group:"Use a server" help:"Keep a schedule from firing."`
	Resume   resumeCmd   `cmd:"" group:"Use a server" help:"Let a paused schedule fire again."`
	Delete   deleteCmd   `cmd:"" group:"Use a server" help:"Forget a job that has ended, a schedule or a route."`
	User     userCmd     `cmd:"" group:"Use a server" help:"Add, change and list the users of a team."`
	Secret   secretCmd   `cmd:"" group:"Use a server" help:"Set, list and delete the secrets that jobs use."`
	Peers    peersCmd    `cmd:"" group:"Use a server" help:"Go on from one peer when most are lost."`
	Teardown teardownCmd `cmd:"" group:"Use a server" help:"End all tasks, and remove the framework from Mesos."`

	Doctor  doctorCmd  `cmd:"" group:"Clusters" help:"Check that a Mesos cluster can run our tasks."`
	Cluster ClusterCmd `cmd:"" group:"Clusters" help:"Run a local, Mesos-compatible cluster."`
	Version versionCmd `cmd:"" help:"Print the version."`
	Worker  workerCmd  `cmd:"" hidden:"" help:"Run short tasks for the scheduler that launched this process."`

	WithSecrets withSecretsCmd `cmd:"" hidden:"" help:"Start the command after -- with the secrets of its job."`
}

// taskCommand is what follows "--" on the command line. It is nil without one.
type taskCommand []string

// Main runs the command that args name, and returns its exit status.
func Main(args []string) int {
	if len(args) > 1 && args[0] == calls.EnterCommand {
		return report(enterSandbox(args[1:]))
	}
	// The parser must not see the task's command, whose flags are not ours.
	var command taskCommand
	if i := slices.Index(args, "--"); i >= 0 && (args[0] == "run" || args[0] == "with-secrets") {
		args, command = args[:i], args[i+1:]
	}
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(1, len(args)):], "--help")
	}
	parser := kong.Must(&commands{}, kong.Name("scheduler"),
		kong.Description("Runs batch jobs and services on Apache Mesos, or without --master on this machine."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}))
	parsed, err := parser.Parse(args)
	if err != nil {
		return report(usageError{fmt.Errorf("%w; see --help", err)})
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	parsed.BindTo(ctx, (*context.Context)(nil))
	return report(parsed.Run(command))
}

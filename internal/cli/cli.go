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
	Run   runCmd   `cmd:"" group:"Start here" help:"Run jobs to their end, and save their results."`
	Serve serveCmd `cmd:"" group:"Start here" help:"Keep a scheduler running, with an API and a dashboard."`

	Validate validateCmd `cmd:"" group:"Job files" help:"Check a job file."`
	Schema   schemaCmd   `cmd:"" group:"Job files" help:"Print the JSON Schema of job files, for editors."`
	Import   importCmd   `cmd:"" group:"Job files" help:"Turn definitions of Marathon, Chronos or Metronome into a job file."`
	Cache    cacheCmd    `cmd:"" group:"Job files" help:"Show or prune the cache of results."`

	Submit   submitCmd   `cmd:"" group:"Jobs on a server" help:"Send a job file to the server."`
	Status   statusCmd   `cmd:"" group:"Jobs on a server" help:"Show all jobs, one job or one task."`
	Show     showCmd     `cmd:"" group:"Jobs on a server" help:"Print a job's spec as a job file."`
	Wait     waitCmd     `cmd:"" group:"Jobs on a server" help:"Wait for jobs to end, or for services to be healthy."`
	Logs     logsCmd     `cmd:"" group:"Jobs on a server" help:"Print what tasks have written."`
	Events   eventsCmd   `cmd:"" group:"Jobs on a server" help:"List who did what, and how jobs ended."`
	Download downloadCmd `cmd:"" group:"Jobs on a server" help:"Save the outputs of a job."`
	Cancel   cancelCmd   `cmd:"" group:"Jobs on a server" help:"Stop a job or a service."`
	Retry    retryCmd    `cmd:"" group:"Jobs on a server" help:"Run a job's failed and cancelled tasks again."`
	Delete   deleteCmd   `cmd:"" group:"Jobs on a server" help:"Forget a job that has ended, a schedule or a route."`
	Secret   secretCmd   `cmd:"" group:"Jobs on a server" help:"Set, list and delete the secrets that jobs use."`

	Scale    scaleCmd    `cmd:"" group:"Services and schedules" help:"Set the number of instances of a service."`
	Restart  restartCmd  `cmd:"" group:"Services and schedules" help:"Replace every instance of a service."`
	History  historyCmd  `cmd:"" group:"Services and schedules" help:"List the versions of a service."`
	Rollback rollbackCmd `cmd:"" group:"Services and schedules" help:"Take a service back to an earlier version."`
	Trigger  triggerCmd  `cmd:"" group:"Services and schedules" help:"Fire a schedule now."`
	Pause    pauseCmd    `cmd:"" group:"Services and schedules" help:"Keep a schedule from firing."`
	Resume   resumeCmd   `cmd:"" group:"Services and schedules" help:"Let a paused schedule fire again."`

	User     userCmd     `cmd:"" group:"Look after a server" help:"Add, change and list the users of a team."`
	Backup   backupCmd   `cmd:"" group:"Look after a server" help:"Save a running server's whole state in one file."`
	Restore  restoreCmd  `cmd:"" group:"Look after a server" help:"Make a state directory of a backup."`
	TakeOver takeOverCmd `cmd:"" group:"Look after a server" help:"Let a restored or copied state go on, or show what that would do."`
	Peers    peersCmd    `cmd:"" group:"Look after a server" help:"Go on from one peer when most are lost."`
	Teardown teardownCmd `cmd:"" group:"Look after a server" help:"End all tasks, and remove the framework from Mesos."`

	Doctor  doctorCmd  `cmd:"" group:"Clusters" help:"Check that a Mesos cluster can run our tasks."`
	Cluster ClusterCmd `cmd:"" group:"Clusters" help:"Run a local, Mesos-compatible cluster."`

	Completion completionCmd `cmd:"" group:"This program" help:"Print the lines that make a shell complete commands and job names."`
	Version    versionCmd    `cmd:"" group:"This program" help:"Print the version."`
	Worker     workerCmd     `cmd:"" hidden:"" help:"Run short tasks for the scheduler that launched this process."`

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
	if args[0] == "--version" {
		args = []string{"version"}
	}
	parser := kong.Must(&commands{}, kong.Name("scheduler"),
		kong.Description("Runs batch jobs and services on Apache Mesos, or without --master on this machine."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}))
	if args[0] == completeCommand {
		completeLine(parser)
		return 0
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		return report(usageError{fmt.Errorf("%w; see --help", err)})
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	parsed.BindTo(ctx, (*context.Context)(nil))
	return report(parsed.Run(command))
}

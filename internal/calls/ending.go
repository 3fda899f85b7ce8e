package calls

import (
	"cmp"
	_ "embed"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/job"
)

// EnforceMemoryLabel is the key of a task label that asks the local cluster to
// end the task when it uses more than its memory. Mesos ignores it.
const EnforceMemoryLabel = "mesos-scheduler/enforce-memory"

const (
	mesosKillGrace = job.Duration(3 * time.Second)
	supervisorTick = job.Duration(50 * time.Millisecond)
	// timeoutSlack is for a busy agent to run the check that starts a timeout's grace.
	timeoutSlack = job.Duration(10 * time.Second)
	// dockerSlack is for Docker to start a container, which max_completion_time counts and the check's delay does not.
	dockerSlack = job.Duration(time.Minute)
)

//go:embed supervisor.sh
var supervisorSource string

var (
	supervisorScript = oneLine(supervisorSource)
	// takesOverShell finds a line that may replace its shell, or that shell's traps or variables, if only in a file that it reads.
	takesOverShell = regexp.MustCompile(`\b(exec|trap|eval|readonly)\b|(^|[;&|({\n]|\b(if|then|else|do))\s*\.\s`)
)

// oneLine shortens a script, which travels with every task and shows in lists of processes.
func oneLine(script string) string {
	var statements []string
	for line := range strings.Lines(script) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			statements = append(statements, line)
		}
	}
	return strings.Join(statements, ";")
}

// supervised returns a job's command under supervisor.sh, where that is needed and can run.
func supervised(spec *job.Spec) job.Command {
	argv := spec.Command.Argv
	if spec.Image != "" && spec.Command.Shell == "" {
		return spec.Command // the image may have no shell
	}
	mode := "child"
	switch {
	case len(argv) > 0 && len(spec.Outputs) == 0 && spec.KillGrace == 0 && spec.Timeout == 0 && spec.Service == nil && !isScript(spec):
		return spec.Command
	case len(argv) == 0 && spec.Timeout == 0 && spec.Service == nil && !takesOverShell.MatchString(spec.Command.Shell):
		// Where a kill can be a failure, this shell's "Terminated" would pass for the task's last line.
		mode = "inline"
	}
	if len(argv) == 0 {
		argv = []string{"/bin/sh", "-c", spec.Command.Shell, "sh"}
	}
	ticks := (killGrace(spec) + supervisorTick - 1) / supervisorTick
	return job.Command{Argv: append([]string{"/bin/sh", "-c", supervisorScript, "sh", strconv.FormatInt(int64(ticks), 10), mode, outputRoots(spec)}, argv...)}
}

// outputRoots returns shell globs, joined by "/", for at least those names in a sandbox that its outputs are or lie under.
func outputRoots(spec *job.Spec) string {
	var roots []string
	for _, pattern := range spec.Outputs {
		root, _, _ := strings.Cut(path.Clean(pattern), "/")
		switch {
		case root == "." || strings.ContainsAny(root, `?[{\`):
			return "*/.*" // a shell reads these in other ways
		case strings.HasPrefix(root, "*"):
			roots = append(roots, "."+root) // a shell's "*" skips such names
		}
		roots = append(roots, root)
	}
	return strings.Join(roots, "/")
}

// isScript guesses whether an argument vector starts a shell, which dies before
// its programs. A wrong guess costs a job that names no kill_grace the default one.
func isScript(spec *job.Spec) bool { return strings.HasSuffix(spec.Command.Argv[0], "sh") }

func killGrace(spec *job.Spec) job.Duration { return cmp.Or(spec.KillGrace, mesosKillGrace) }

// limitTime gives a task its timeout. Mesos's max_completion_time kills without
// grace, so it is only the last resort. A health check that starts at the
// timeout and fails makes the executor kill the task by its kill policy instead,
// also while the scheduler is away. Only services have real health checks, and
// they have no timeout.
func limitTime(task *mesos.TaskInfo, spec *job.Spec) {
	task.MaxCompletionTime = duration(spec.Timeout + killGrace(spec) + timeoutSlack)
	if task.Container.GetDocker() != nil {
		task.MaxCompletionTime.Nanoseconds += int64(dockerSlack)
	}
	task.HealthCheck = &mesos.HealthCheck{
		Type: mesos.HealthCheck_COMMAND, Command: &mesos.CommandInfo{Value: new("false")},
		DelaySeconds: seconds(spec.Timeout), GracePeriodSeconds: new(0.0), ConsecutiveFailures: new(uint32(1)),
	}
}

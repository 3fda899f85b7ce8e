package job

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// validate returns the first fault of a spec that has its defaults.
func (s *Spec) validate() *fault {
	if s.Name == "" {
		return faultf("name", "a job needs a name")
	}
	if err := checkName(s.Name); err != nil {
		return faultf("name", "name %w", err)
	}
	for _, check := range []func() *fault{
		s.validateCommand, s.validateTaskSource, s.validateService, s.validateExecutor, s.validateTasks, s.Table.validate, s.Resources.validate, s.validatePorts,
		s.validateLabels, s.validateEnv, s.validateLaunchSize, s.validateConstraints, s.validateFiles, s.validateOutputs,
		s.validateContainer, s.validatePolicy, s.validateRetryOn, s.validateLinks, s.validateJobFiles, s.validateSchedule,
	} {
		if f := check(); f != nil {
			return f
		}
	}
	return nil
}

func inRange[T int | float64 | Duration](key string, value, low, high T) *fault {
	if value >= low && value <= high { // False for NaN.
		return nil
	}
	return faultf(key, "%s must be from %v to %v, not %v", key, low, high, value)
}

func atMost(key string, entries, limit int) *fault {
	if entries <= limit {
		return nil
	}
	return faultf(key, "%s has %d entries, over the limit of %d", key, entries, limit)
}

func (s *Spec) validateCommand() *fault {
	shell, argv := s.Command.Shell, s.Command.Argv
	switch {
	case shell != "" && argv != nil:
		return faultf("command", "command is a shell line or an argument vector, not both")
	case shell == "" && argv == nil && s.Executor == nil && s.Image == "":
		return faultf("command", "a job needs a command, or an executor, or an image that has its own command")
	case shell != "" && strings.TrimSpace(shell) == "", argv != nil && argv[0] == "":
		return faultf("command", "command is blank")
	}
	for _, text := range append([]string{shell}, argv...) {
		if err := checkText(text); err != nil {
			return faultf("command", "command %w", err)
		}
	}
	return nil
}

func (s *Spec) validateTasks() *fault {
	switch {
	case s.Count > maxTasks:
		return faultf("count", "count is over the limit of 10 million tasks")
	case len(s.Each) > maxTasks:
		return faultf("each", "each is over the limit of 10 million tasks")
	case s.Count < 0:
		return faultf("count", "count cannot be negative")
	}
	for i, item := range s.Each {
		if err := checkItem(item); err != nil {
			return faultf(entryKey("each", i), "the item of task %d %w", i, err)
		}
	}
	return nil
}

func checkItem(item string) error {
	if len(item) > maxItemBytes {
		return errLongItem
	}
	return checkText(item)
}

func (r Resources) validate() *fault {
	switch {
	case !(r.MemMiB >= 1 && r.MemMiB <= maxSizeMiB):
		return faultf("resources.mem", "resources.mem must be from 1 MiB to 1 PiB, not %v MiB", r.MemMiB)
	case r.MaxMemMiB != 0 && !(r.MaxMemMiB >= r.MemMiB && r.MaxMemMiB <= maxSizeMiB):
		return faultf("resources.max_mem", "resources.max_mem must be from resources.mem, which is %v MiB, to 1 PiB, not %v MiB", r.MemMiB, r.MaxMemMiB)
	case r.DiskMiB != 0 && !(r.DiskMiB >= 0.001 && r.DiskMiB <= maxSizeMiB):
		return faultf("resources.disk", "resources.disk must be 0, or from 0.001 MiB to 1 PiB, not %v MiB", r.DiskMiB)
	}
	return cmp.Or(inRange("resources.cpus", r.CPUs, 0.001, maxCPUs), inRange("resources.gpus", r.GPUs, 0, maxGPUs))
}

// What Mesos's JSON adds around an argument, and around a variable.
const argumentFraming, variableFraming = 3, 40

func (s *Spec) commandBytes() int {
	size := len(s.Command.Shell)
	for _, argument := range slices.Concat(s.Command.Argv, s.Args) {
		size += len(argument) + argumentFraming
	}
	return size
}

func envBytes(env map[string]string) (size int) {
	for name, value := range env {
		size += len(name) + len(value) + variableFraming
	}
	return size
}

func (s *Spec) validateLaunchSize() *fault {
	command, env, item := s.commandBytes(), envBytes(s.Env)+envBytes(s.EnvAlias), 0
	for _, each := range s.Each {
		item = max(item, len(each))
	}
	if command+env+item <= maxLaunchBytes {
		return nil
	}
	key := "command"
	if env > command {
		key = "env"
	}
	return faultf(key, "command, env and the longest item are over the limit of 120 KiB together; move the large text to an input file")
}

func (s *Spec) validateConstraints() *fault {
	if f := atMost("constraints", len(s.Constraints), maxListEntries); f != nil {
		return f
	}
	for i, constraint := range s.Constraints {
		if err := constraint.validate(); err != nil {
			return faultf(entryKey("constraints", i), "constraint %s: %w", quote(constraint.String()), err)
		}
	}
	return nil
}

func (s *Spec) validateOutputs() *fault {
	if f := cmp.Or(
		checkPatterns("outputs", "output", s.Outputs), checkPatterns("keep_failed", "keep_failed", s.KeepFailed),
		atMost("required_outputs", len(s.RequiredOutputs), maxListEntries),
	); f != nil {
		return f
	}
	for _, pattern := range s.RequiredOutputs {
		if !slices.Contains(s.Outputs, pattern) {
			return faultf("outputs", "the required output %s is not among the outputs", quote(pattern))
		}
	}
	return nil
}

func checkPatterns(key, noun string, patterns []string) *fault {
	for i, pattern := range patterns {
		if f := checkPattern(entryKey(key, i), noun, pattern); f != nil {
			return f
		}
	}
	return atMost(key, len(patterns), maxListEntries)
}

// checkPattern accepts a glob pattern for paths in a sandbox.
func checkPattern(key, noun, pattern string) *fault {
	switch err := checkLine(pattern, maxPathBytes); {
	case err != nil:
		return faultf(key, "%s %s %w", noun, quote(pattern), err)
	case path.IsAbs(pattern) || climbs(pattern):
		return faultf(key, "%s %s must stay inside the sandbox: no leading / and no \"..\"", noun, quote(pattern))
	case !doublestar.ValidatePattern(pattern):
		return faultf(key, "%s %s is not a valid pattern: close each [ and {, or put a backslash before it", noun, quote(pattern))
	}
	return nil
}

func (s *Spec) validatePolicy() *fault {
	if s.OnLost != OnLostRetry && s.OnLost != OnLostFail {
		return faultf("on_lost", "on_lost must be retry or fail, not %s", quote(string(s.OnLost)))
	}
	if s.Preemptible && s.OnLost == OnLostFail {
		return faultf("preemptible", "preemptible cannot go with on_lost: fail, since a task that is displaced starts again")
	}
	return cmp.Or(
		s.validateWorkers(),
		inRange("retries", s.Retries, 0, maxRetries),
		inRange("timeout", s.Timeout, 0, maxDuration),
		inRange("max_failures", s.MaxFailures, 0, maxTasks),
		inRange("max_running", s.MaxRunning, 0, maxTasks),
		inRange("kill_grace", s.KillGrace, 0, maxDuration),
		inRange("priority", s.Priority, -maxPriority, maxPriority),
	)
}

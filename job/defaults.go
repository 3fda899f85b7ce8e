package job

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// applyDefaults also gives each value one spelling, so that equal jobs have
// equal digests and come back from JSON unchanged.
func (s *Spec) applyDefaults() {
	s.Resources.CPUs = thousandths(cmp.Or(s.Resources.CPUs, 1))
	s.Resources.MemMiB = thousandths(cmp.Or(s.Resources.MemMiB, 128))
	s.Resources.DiskMiB = thousandths(s.Resources.DiskMiB)
	s.Resources.MaxMemMiB = thousandths(s.Resources.MaxMemMiB)
	s.OnLost = cmp.Or(s.OnLost, OnLostRetry)
	s.Schedule = s.Schedule.withDefaults()

	s.Command.Argv = nilIfEmpty(s.Command.Argv)
	s.Constraints = nilIfEmpty(s.Constraints)
	s.Files = nilIfEmpty(s.Files)
	s.After = nilIfEmpty(s.After)
	if len(s.Env) == 0 {
		s.Env = nil
	}
	if len(s.Labels) == 0 {
		s.Labels = nil
	}
	if len(s.EnvAlias) == 0 {
		s.EnvAlias = nil
	}
	s.applyPortDefaults()
	s.applyContainerDefaults()
	for i := range s.Constraints {
		s.Constraints[i].applyDefaults()
	}
	for i := range s.Files {
		s.Files[i].applyDefaults()
	}
	s.Outputs, s.RequiredOutputs, s.KeepFailed = cleanPatterns(s.Outputs), cleanPatterns(s.RequiredOutputs), cleanPatterns(s.KeepFailed)
	s.applyPipelineDefaults()
	if s.Executor != nil {
		s.Executor.applyDefaults()
		s.Executor.Executable = true
	}
	if s.Service != nil {
		s.Service.applyDefaults(s.Ports)
	}
}

// applyPipelineDefaults makes new lists and maps, so cloneForDefaults need not copy these.
func (s *Spec) applyPipelineDefaults() {
	if made := s.EachOutput; made != nil {
		s.EachOutput = &OutputsOf{Job: made.Job, Match: cleanPattern(made.Match), As: made.As}
	}
	var jobFiles []OutputsOf
	for _, made := range s.JobFiles {
		jobFiles = append(jobFiles, OutputsOf{Job: made.Job, Match: cleanPattern(made.Match), As: cleanPath(cmp.Or(made.As, made.Job))})
	}
	var retryOn []string
	for _, kind := range s.RetryOn {
		if status, err := strconv.Atoi(kind); err == nil {
			kind = strconv.Itoa(status)
		}
		retryOn = append(retryOn, strings.ToLower(kind))
	}
	slices.Sort(retryOn)
	s.JobFiles, s.RetryOn, s.When = jobFiles, slices.Compact(retryOn), maps.Clone(s.When)
	maps.DeleteFunc(s.When, func(_ string, when When) bool { return when == WhenSucceeded })
	if len(s.When) == 0 {
		s.When = nil
	}
}

// cleanPath leaves a path that climbs for validation to refuse.
func cleanPath(slashed string) string {
	if slashed == "" || climbs(slashed) {
		return slashed
	}
	return path.Clean(slashed)
}

func cleanPattern(pattern string) string {
	if pattern = cleanPath(pattern); pattern == "." {
		return "*"
	}
	return pattern
}

func cleanPatterns(patterns []string) (cleaned []string) {
	for _, pattern := range patterns {
		cleaned = append(cleaned, cleanPattern(pattern))
	}
	return cleaned
}

func (s *Service) applyDefaults(ports []string) {
	var onlyPort string
	if len(ports) == 1 {
		onlyPort = ports[0]
	}
	rollout := Duration(5 * time.Minute)
	if h := s.Health; h != nil {
		if h.Command == "" {
			h.Port = cmp.Or(h.Port, onlyPort)
		}
		if h.Command == "" && h.HTTPS {
			h.Path = cmp.Or(h.Path, "/")
		}
		h.Interval = cmp.Or(h.Interval, Duration(2*time.Second))
		h.Timeout = cmp.Or(h.Timeout, Duration(5*time.Second))
		h.Grace = cmp.Or(h.Grace, Duration(10*time.Minute))
		h.Failures = cmp.Or(h.Failures, 3)
		rollout = min(rollout+h.Grace, maxDuration)
	}
	s.RolloutTimeout = cmp.Or(s.RolloutTimeout, rollout)
	if m := s.Metrics; m != nil {
		m.Port = cmp.Or(m.Port, onlyPort)
		m.Path = cmp.Or(m.Path, "/metrics")
	}
	drain := Duration(2 * time.Second)
	if m := s.Models; m != nil {
		m.Port = cmp.Or(m.Port, onlyPort)
		drain = Duration(30 * time.Second)
	}
	s.Drain = cmp.Or(s.Drain, drain)
	if a := s.Autoscale; a != nil {
		a.Requests, a.Idle = cmp.Or(a.Requests, 16), cmp.Or(a.Idle, Duration(5*time.Minute))
		if s.Instances >= 0 { // validation refuses the others
			s.Instances = max(s.Instances, a.Min)
		}
	}
}

// thousandths rounds as Mesos does. A number that would round to zero is left
// for validation to refuse, since zero would be taken for "use the default".
func thousandths(x float64) float64 {
	if math.Abs(x) < 0.001 {
		return x
	}
	return math.Round(x*1000) / 1000
}

func nilIfEmpty[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

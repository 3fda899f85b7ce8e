package job

import (
	"cmp"
	"math"
	"path"
	"time"
)

// applyDefaults also gives each value one spelling, so that equal jobs have
// equal digests and come back from JSON unchanged.
func (s *Spec) applyDefaults() {
	s.Resources.CPUs = thousandths(cmp.Or(s.Resources.CPUs, 1))
	s.Resources.MemMiB = thousandths(cmp.Or(s.Resources.MemMiB, 128))
	s.Resources.DiskMiB = thousandths(s.Resources.DiskMiB)
	s.OnLost = cmp.Or(s.OnLost, OnLostRetry)

	s.Command.Argv = nilIfEmpty(s.Command.Argv)
	s.Ports = nilIfEmpty(s.Ports)
	s.Constraints = nilIfEmpty(s.Constraints)
	s.Files = nilIfEmpty(s.Files)
	s.Outputs = nilIfEmpty(s.Outputs)
	s.Volumes = nilIfEmpty(s.Volumes)
	s.After = nilIfEmpty(s.After)
	if len(s.Env) == 0 {
		s.Env = nil
	}
	for i := range s.Constraints {
		s.Constraints[i].applyDefaults()
	}
	for i := range s.Files {
		s.Files[i].applyDefaults()
	}
	for i, pattern := range s.Outputs {
		if pattern != "" && !climbs(pattern) {
			s.Outputs[i] = path.Clean(pattern)
		}
		if s.Outputs[i] == "." {
			s.Outputs[i] = "*"
		}
	}
	if s.Executor != nil {
		s.Executor.applyDefaults()
		s.Executor.Executable = true
	}
	if s.Service != nil {
		s.Service.applyDefaults(s.Ports)
	}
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
}

// thousandths rounds as Mesos does. It leaves a number that would round to
// zero for validation to refuse, where a second pass would take it for unset.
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

package job

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	millisecond = Duration(time.Millisecond)
	// maxRequests is far above what one instance can have in flight.
	maxRequests = 100_000
)

func (s *Spec) validateService() *fault {
	service := s.Service
	if service == nil {
		return nil
	}
	for _, batchOnly := range []struct {
		key, label, why string
		set             bool
	}{
		{"max_running", "max_running", "use service.instances", s.MaxRunning != 0},
		{"outputs", "outputs", "its instances never finish", s.Outputs != nil},
		{"keep_failed", "keep_failed", "its instances never finish", s.KeepFailed != nil},
		{"cache", "cache", "its instances never finish", s.Cache},
		{"timeout", "timeout", "its instances never finish", s.Timeout != 0},
		{"retries", "retries", "its instances always start again", s.Retries != 0},
		{"retry_on", "retry_on", "its instances always start again", s.RetryOn != nil},
		{"resources.max_mem", "resources.max_mem", "its instances all have the same resources", s.Resources.MaxMemMiB != 0},
		{"max_failures", "max_failures", "its instances always start again", s.MaxFailures != 0},
		{"on_lost", "on_lost: fail", "its instances always start again", s.OnLost == OnLostFail},
		{"executor", "an executor", "Mesos's own executor runs its health checks", s.Executor != nil},
	} {
		if batchOnly.set {
			return faultf(batchOnly.key, "a service cannot have %s: %s", batchOnly.label, batchOnly.why)
		}
	}
	return cmp.Or(
		service.validateAutoscale(),
		inRange("service.instances", service.Instances, 0, maxInstances),
		service.Health.validate(s.Ports),
		service.Metrics.validate(s.Ports),
		service.Models.validate(s.Ports),
		s.validateKeySecret(),
		inRange("service.drain", service.Drain, 0, maxDuration),
		inRange("service.rollout_timeout", service.RolloutTimeout, millisecond, maxDuration),
		service.validatePace(),
	)
}

func (s *Service) validatePace() *fault {
	extra, down := *cmp.Or(s.MaxExtra, new(1)), *cmp.Or(s.MaxDown, new(1))
	if extra == 0 && down == 0 {
		return faultf("service.max_down", "service.max_extra and service.max_down cannot both be 0, since no instance could ever be replaced")
	}
	return cmp.Or(inRange("service.max_extra", extra, 0, maxInstances), inRange("service.max_down", down, 0, maxInstances))
}

func (s *Service) validateAutoscale() *fault {
	const key = "service.autoscale"
	a := s.Autoscale
	switch {
	case a == nil:
		return nil
	case s.Models == nil:
		return faultf(key, "%s needs service.models, since it goes by the gateway's requests for them", key)
	case a.Max == 0:
		return faultf(key, "%s needs max, the most instances that it may keep", key)
	}
	f := cmp.Or(
		inRange(key+".max", a.Max, 1, maxInstances),
		inRange(key+".min", a.Min, 0, a.Max),
		inRange(key+".requests", a.Requests, 1, maxRequests),
		inRange(key+".idle", a.Idle, Duration(time.Second), maxDuration),
	)
	if f == nil && s.Instances > a.Max {
		return faultf("service.instances", "service.instances, the number to start with, is above the max of %s, which is %d", key, a.Max)
	}
	return f
}

// validateKeySecret leaves the name out of its error, since it may be a key in the wrong place.
func (s *Spec) validateKeySecret() *fault {
	const key = "service.models.key_secret"
	if m := s.Service.Models; m != nil && m.KeySecret != "" && !slices.Contains(s.SecretNames(), m.KeySecret) {
		return faultf(key, "%s must name one of the job's secrets, as llama-key does with secrets: {LLAMA_API_KEY: llama-key}", key)
	}
	return nil
}

func (h *Health) validate(ports []string) *fault {
	if h == nil {
		return nil
	}
	return cmp.Or(
		h.validateTarget(ports),
		inRange("service.health.interval", h.Interval, millisecond, maxDuration),
		inRange("service.health.timeout", h.Timeout, millisecond, maxDuration),
		inRange("service.health.grace", h.Grace, 0, maxDuration),
		inRange("service.health.failures", h.Failures, 1, maxListEntries),
	)
}

func (h *Health) validateTarget(ports []string) *fault {
	const key = "service.health.command"
	switch err := checkText(h.Command); {
	case h.Command == "":
		return cmp.Or(checkPort("service.health.port", h.Port, ports), checkURLPath("service.health.path", cmp.Or(h.Path, "/")))
	case h.Port != "" || h.Path != "":
		return faultf(key, "service.health takes a command, or a port and a path, not both")
	case h.HTTPS:
		return faultf("service.health.https", "service.health.https goes with a port and a path, not with a command")
	case strings.TrimSpace(h.Command) == "":
		return faultf(key, "%s is blank", key)
	case len(h.Command) > maxItemBytes:
		return faultf(key, "%s is over the limit of 64 KiB", key)
	case err != nil:
		return faultf(key, "%s %w", key, err)
	}
	return nil
}

func (m *Metrics) validate(ports []string) *fault {
	if m == nil {
		return nil
	}
	return cmp.Or(
		checkPort("service.metrics.port", m.Port, ports),
		checkURLPath("service.metrics.path", m.Path),
		inRange("service.metrics.interval", cmp.Or(m.Interval, millisecond), millisecond, maxDuration),
	)
}

func (m *Models) validate(ports []string) *fault {
	const key = "service.models.names"
	if m == nil {
		return nil
	}
	if len(m.Names) == 0 {
		return faultf(key, "%s needs at least one model", key)
	}
	if f := atMost(key, len(m.Names), maxListEntries); f != nil {
		return f
	}
	for i, name := range m.Names {
		if f := checkModel(entryKey(key, i), name); f != nil {
			return f
		}
		if slices.Contains(m.Names[:i], name) {
			return faultf(entryKey(key, i), "%s lists %q twice", key, name)
		}
	}
	return checkPort("service.models.port", m.Port, ports)
}

func (r Route) validate() *fault {
	if f := cmp.Or(checkModel("model", r.Model), atMost("targets", len(r.Targets), maxListEntries)); f != nil {
		return f
	}
	total := 0
	for _, target := range slices.Sorted(maps.Keys(r.Targets)) {
		key, weight := "targets."+target, r.Targets[target]
		if f := checkModel(key, target); f != nil {
			return f
		}
		if weight < 0 || weight > maxWeight {
			return faultf(key, "the weight of %q must be from 0 to %d, not %d", target, maxWeight, weight)
		}
		total += weight
	}
	if total == 0 {
		return faultf("targets", "targets needs at least one model with a weight above zero")
	}
	return nil
}

func checkPort(key, port string, ports []string) *fault {
	switch {
	case slices.Contains(ports, port):
		return nil
	case port == "":
		return faultf(key, "%s is missing: name one of the job's ports", key)
	}
	return faultf(key, "%s is %s, which is not declared in ports%s", key, quote(port), didYouMean(port, ports))
}

func checkURLPath(key, path string) *fault {
	if checkLine(path, maxPathBytes) != nil || path[0] != '/' || strings.Contains(path, " ") {
		return faultf(key, "%s must start with / and hold no spaces, unlike %s", key, quote(path))
	}
	return nil
}

func checkModel(key, name string) *fault {
	if err := checkLine(name, maxLabelBytes); err != nil {
		return faultf(key, "model name %s %w", quote(name), err)
	}
	return nil
}

package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/autoscale"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// autoscaler is what a service with `autoscale` has beyond others. Only its settings
// are stored, so after a restart all instances count as needed a moment ago.
type autoscaler struct {
	settings *job.Autoscale
	window   autoscale.Window
}

func (r ReportLoad) apply(c *Core) error {
	c.load.Report(c.clock.Now(), r.Gateway, r.InFlight)
	for _, s := range c.jobs.services {
		s.followLoad()
	}
	return nil
}

// setScale sets the wanted instances, and the settings by which they change from now on, if any.
func (s *service) setScale(instances int, settings *job.Autoscale) {
	s.wanted, s.autoscaler = instances, autoscaler{settings: settings}
	if settings != nil {
		s.autoscaler.window.Reset(s.core.clock.Now(), instances)
	}
}

// instancesAfter is how many are wanted once a spec is submitted. A service
// that goes on autoscaling keeps what its load has led to, within the new limits.
func (s *service) instancesAfter(submitted *job.Service) int {
	if limits := submitted.Autoscale; limits != nil && s.autoscaler.settings != nil {
		return min(max(s.wanted, limits.Min), limits.Max)
	}
	return submitted.Instances
}

// followLoad changes the wanted instances, if the service autoscales.
func (s *service) followLoad() {
	c, settings := s.core, s.autoscaler.settings
	if settings == nil || !s.mayLaunch() {
		return
	}
	inFlight, _ := c.load.Of(c.clock.Now(), s.name)
	needed, held := s.neededInstances()
	wanted := s.autoscaler.window.Keep(c.clock.Now(), needed, time.Duration(settings.Idle))
	if wanted == s.wanted {
		return
	}
	why := fmt.Sprintf("for %s in flight", counted(max(1, int(inFlight+0.5)), "request"))
	if wanted < s.wanted {
		why = fmt.Sprintf("after %v with less to do", settings.Idle)
	} else if wanted > autoscale.Needed(settings, inFlight) {
		why = "since " + held
	}
	c.addEvent(s.event(status.EventScale, fmt.Sprintf("autoscaled from %d to %d, %s", s.wanted, wanted, why)))
	s.wanted = wanted
	s.save()
}

// neededInstances is how many are called for now. If something but the load and the settings decides that, held says what.
func (s *service) neededInstances() (needed int, held string) {
	c, settings := s.core, s.autoscaler.settings
	inFlight, gateways := c.load.Of(c.clock.Now(), s.name)
	needed = max(autoscale.Needed(settings, inFlight), settings.Min)
	if allowed := max(s.quotaAllows(), settings.Min, 1); needed > allowed {
		needed, held = allowed, fmt.Sprintf("the quota of %s has no room for more", s.owner.Name)
	}
	atLeast := func(instances int, why string) {
		if needed < instances {
			needed, held = instances, why
		}
	}
	switch {
	case s.versionToStart().Spec.Service.Models == nil: // as after a rollback
		atLeast(max(s.wanted, 1), "its version serves no model")
	case gateways == 0:
		atLeast(s.wanted, "no gateway reports its requests")
	case !c.reconciler.inStep: // an instance that is given up now could not be had back
		atLeast(s.wanted, "the master is away")
	}
	switch {
	case s.rolling() && s.stalled == "":
		atLeast(1, "a rollout needs an instance to try")
	case s.isUsedByAJob():
		atLeast(1, "a job that runs after it needs its address")
	case s.healthy == 0: // a model may take longer to load than the idle time
		atLeast(min(s.wanted, 1), "it has no healthy instance yet")
	}
	return needed, held
}

// quotaAllows is how many instances its owner's quota has room for, once batch tasks have ended.
func (s *service) quotaAllows() int {
	return s.placement.Running() + s.versionToStart().demand.RoomInQuota(s.autoscaler.settings.Max)
}

// versionToStart is the one that a further instance would run.
func (s *service) versionToStart() *version {
	if s.stalled != "" {
		return cmp.Or(s.fallback(), s.current)
	}
	return s.current
}

// isUsedByAJob matters since such a job goes past the gateway, and could not wake it.
func (s *service) isUsedByAJob() bool {
	return slices.ContainsFunc(s.core.jobs.children[s.name], func(child *jobState) bool {
		return !child.ended() && slices.Contains(child.servicesUsed, s.name)
	})
}

// wakeServicesUsed does not wait for a gateway's next report, since there may be no gateway.
func (j *jobState) wakeServicesUsed() {
	for _, name := range j.servicesUsed {
		if s := j.core.jobs.service(name); s != nil && s.wanted == 0 && s.autoscaler.settings != nil {
			s.markChanged()
		}
	}
}

// describeAutoscale leaves out what changes with each report, so that a directory stays true.
func (s *service) describeAutoscale() *status.Autoscale {
	a := s.autoscaler.settings
	if a == nil || s.halted != "" {
		return nil
	}
	return &status.Autoscale{Min: a.Min, Max: a.Max, Requests: a.Requests, Idle: a.Idle, Models: modelsOf(&s.versionToStart().Spec)}
}

func (s *service) describeLoad(described *status.Autoscale) {
	if described != nil {
		described.InFlight, _ = s.core.load.Of(s.core.clock.Now(), s.name)
		_, described.Held = s.neededInstances()
	}
}

package core

import (
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// getService returns the service with an id. only completes "only a service ...".
func (x *jobIndex) getService(id record.JobID, only string) (*service, error) {
	j, err := x.get(id)
	if err != nil {
		return nil, err
	}
	s, isService := j.kind.(*service)
	if !isService {
		return nil, Refuse(ErrInvalid, "%s is a batch job; only a service %s", j.name, only)
	}
	return s, nil
}

// getLiveService is getService for a command that changes it.
func (x *jobIndex) getLiveService(id record.JobID, only string) (*service, error) {
	s, err := x.getService(id, only)
	if err == nil && s.halted != "" {
		return nil, Refuse(ErrConflict, "service %s has been stopped; submit it again", s.name)
	}
	return s, err
}

func (r Scale) apply(c *Core) error {
	s, err := c.jobs.getLiveService(r.Job, "can be scaled")
	if err != nil {
		return err
	}
	if limits := s.autoscaler.settings; limits != nil {
		if r.Instances < limits.Min || r.Instances > limits.Max {
			return Refuse(ErrConflict, "service %s autoscales from %d to %d instances; for %d, change its autoscale and submit it again", s.name, limits.Min, limits.Max, r.Instances)
		}
		s.setScale(r.Instances, limits)
		s.save()
		return nil
	}
	if s.scaledFrom == nil {
		s.scaledFrom = new(s.wanted)
	}
	if s.wanted = r.Instances; s.wanted == *s.scaledFrom {
		s.scaledFrom = nil
	}
	s.save()
	return nil
}

func (r Restart) apply(c *Core) error {
	s, err := c.jobs.getLiveService(r.Job, "can be restarted")
	switch {
	case err != nil:
		return err
	case c.stopping:
		return errStopping()
	case s.stalled != "" && s.current.Number != s.stable:
		return Refuse(ErrConflict, "the rollout of version %d of %s has stopped; first go back with: scheduler rollback %s %d, or submit it again",
			s.current.Number, s.name, s.name, s.stable)
	}
	s.restartBelow, s.stalled, s.stalledBy = s.nextIndex, "", nil
	s.changeFate(s.current.Number, func(fate *record.Fate) { fate.Restarted = c.clock.Now() })
	s.save()
	return nil
}

func (r Rollback) apply(c *Core) error {
	s, err := c.jobs.getLiveService(r.Job, "can be rolled back")
	if err != nil {
		return err
	}
	if r.Version == 0 {
		if r.Version = s.lastGoodVersion(); r.Version == 0 {
			return Refuse(ErrConflict, "service %s keeps no good version before version %d; name one that scheduler history %s lists", s.name, s.current.Number, s.name)
		}
	}
	stored, err := s.keptVersion(r.Version)
	switch {
	case err != nil:
		return err
	case c.stopping:
		return errStopping()
	case c.jobs.leadsTo(stored.Spec.Parents(), s.jobState, nil):
		return Refuse(ErrConflict, "version %d of %s would run after a job that runs after it", r.Version, s.name)
	}
	if err := c.checkModels(s.owner.Name, modelsOf(&stored.Spec)...); err != nil {
		return Refuse(ErrConflict, "version %d of %s serves a model that another user has taken since", r.Version, s.name)
	}
	return s.rollBackTo(stored)
}

func (s *service) rollBackTo(stored *record.Version) error {
	v := s.version(stored.Number)
	if v == nil {
		var err error
		if v, err = s.loadVersion(stored); err != nil {
			s.versions = without(s.versions, v)
			return Refuse(ErrInvalid, "version %d of %s: %v", stored.Number, s.name, err)
		}
		s.history.shelved = without(s.history.shelved, stored)
	}
	if v == s.current && s.stalled == "" {
		return nil
	}
	s.stalled, s.stalledBy = "", nil
	s.goBackTo(v)
	s.bindParents()
	// Its parents let it run before. A later job of their name may be the very reason to go back.
	if outcome := s.history.fates[v.Number].Outcome; outcome == status.VersionGood || outcome == status.VersionRolledBack {
		s.waitsFor = nil
	}
	return nil
}

// goBackTo makes an earlier version current. Instances of it that never left stay.
func (s *service) goBackTo(v *version) {
	if v != s.current {
		s.changeFate(v.Number, func(fate *record.Fate) { fate.Restored = s.core.clock.Now() })
	}
	s.switchTo(v)
}

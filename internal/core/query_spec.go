package core

import (
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// Spec returns a version of a job, or for zero its latest. That of a service has the instances and the autoscale that hold now.
func (c *Core) Spec(id record.JobID, number int) (record.Version, error) {
	if j := c.jobs.byID[id]; j != nil && number == 0 && j.spec().Service == nil {
		stored := *j.current.Version
		if j.tally.Total == 0 && stored.Spec.Tasks() > 0 {
			stored.Spec.Each = []string{} // an empty list of items is not stored
		}
		return stored, nil
	}
	s, err := c.jobs.getService(id, "has versions")
	if err != nil {
		return record.Version{}, err
	}
	stored := s.current.Version
	if number != 0 {
		if stored, err = s.keptVersion(number); err != nil {
			return record.Version{}, err
		}
	}
	scaled := *stored
	settings := s.autoscaler.settings
	if stored.Spec.Service.Models == nil { // a job file cannot have the one without the other
		settings = nil
	}
	scaled.Spec = withScale(stored.Spec, s.wanted, settings)
	return scaled, nil
}

// SpecInForce returns the spec that an owner's submission under a name would meet, or nil.
func (c *Core) SpecInForce(owner, name string) *job.Spec {
	if s := c.starter(ownedName{owner, name}); s != nil {
		plan := s.Plan()
		for i := range plan.Jobs {
			if plan.Jobs[i].Spec.Name == name {
				return &plan.Jobs[i].Spec
			}
		}
	}
	if j := c.jobs.unfinished(ownedName{owner, name}); j != nil {
		return j.spec()
	}
	return nil
}

func withScale(spec job.Spec, instances int, autoscale *job.Autoscale) job.Spec {
	spec.Service = new(*spec.Service)
	spec.Service.Instances, spec.Service.Autoscale = instances, autoscale
	return spec
}

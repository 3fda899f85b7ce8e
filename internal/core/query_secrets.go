package core

import (
	"slices"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// Recipient is an attempt or a worker that asks for its job's secrets. The core never sees a value.
type Recipient struct {
	Owner   string
	Version *record.Version
	Sandbox Sandbox
}

// Recipient returns nil unless the id is that of a Mesos task which has not ended.
func (c *Core) Recipient(id record.AttemptID) *Recipient {
	a := c.jobs.liveAttempt(id)
	if w := c.jobs.worker(id); w != nil && !w.gone() {
		a = w.own
	}
	if a == nil || a.worker != nil {
		return nil
	}
	return &Recipient{Owner: a.task.job.owner.Name, Version: a.task.version.Version, Sandbox: SandboxOf(id, new(a.record()))}
}

// SecretsInUse returns, by secret, the names of an owner's jobs that may yet launch with it, scheduled ones included.
func (c *Core) SecretsInUse(owner string) map[string][]string {
	users := map[string][]string{}
	note := func(spec *job.Spec) {
		for _, name := range spec.Secrets {
			users[name] = append(users[name], spec.Name)
		}
	}
	for _, j := range c.jobs.byAge {
		if j.owner.Name == owner && !j.ended() {
			for _, v := range j.versions {
				note(&v.Spec)
			}
		}
	}
	for _, plan := range c.schedules.Plans() {
		for i := range plan.Jobs {
			note(&plan.Jobs[i].Spec)
		}
	}
	for name, jobs := range users {
		slices.Sort(jobs)
		users[name] = slices.Compact(jobs)
	}
	return users
}

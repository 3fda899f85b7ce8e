package core

import (
	"cmp"
	"slices"
	"strings"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// usersInRefusal is how many jobs the refusal to delete a secret names.
const usersInRefusal = 5

// ChangeSecret stores a sealed secret, or deletes one that has no value. The core keeps nothing
// of it: it is a command so that it shares a commit with its event.
type ChangeSecret struct{ Secret record.Secret }

func (r ChangeSecret) apply(c *Core) error {
	if r.Secret.Deleted() {
		if jobs := c.SecretsInUse(r.Secret.Owner)[r.Secret.Name]; jobs != nil {
			if len(jobs) > usersInRefusal {
				jobs = append(jobs[:usersInRefusal], "and others")
			}
			return Refuse(ErrConflict, "secret %s is in use by %s; cancel or delete what uses it, or submit that without it", r.Secret.Name, strings.Join(jobs, ", "))
		}
	}
	c.writes().Secrets = append(c.writes().Secrets, r.Secret)
	return nil
}

func (r ChangeSecret) event() record.Event {
	if r.Secret.Deleted() {
		return record.Event{Kind: status.EventSecret, Text: "deleted the secret " + r.Secret.Name}
	}
	return record.Event{Kind: status.EventSecret, Text: "set the secret " + r.Secret.Name}
}

// Recipient is an attempt or a worker that asks for its job's secrets.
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
		if cmp.Or(plan.Owner, record.FirstAdmin) != owner {
			continue
		}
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

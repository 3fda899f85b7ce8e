package scheduler

// This file has the only ways from a reference to a job. Outside a server the caller is the first admin, who may do all.

import (
	"context"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// askAbout is ask for the job that a name or an id means. It refuses all but the job's owner and admins.
func askAbout[T any](ctx context.Context, s *Scheduler, ref string, do func(*core.Core, record.JobID) (T, error)) (T, error) {
	return askBy(ctx, s, (*core.Core).Find, ref, do)
}

// watch is askAbout for what every user may see. Its answer must have been redacted for the caller.
func watch[T any](ctx context.Context, s *Scheduler, ref string, do func(*core.Core, record.JobID) (T, error)) (T, error) {
	return askBy(ctx, s, (*core.Core).FindToWatch, ref, do)
}

func askBy[K, T any](ctx context.Context, s *Scheduler, find func(*core.Core, caller.Caller, string) (K, error), ref string, do func(*core.Core, K) (T, error)) (T, error) {
	return ask(ctx, s, func(c *core.Core) (none T, _ error) {
		found, err := find(c, caller.From(ctx), ref)
		if err != nil {
			return none, err
		}
		return do(c, found)
	})
}

// describeJob returns a job's status as the caller may see it.
func describeJob(ctx context.Context, c *core.Core, id record.JobID) (status.Job, error) {
	whole, err := c.Job(now(), id)
	if err != nil {
		return whole, err
	}
	return c.JobFor(caller.From(ctx), whole), nil
}

// asOwnerOf has the caller act for the owner of a job, so that an admin's change to it stays that user's.
func (s *Scheduler) asOwnerOf(ctx context.Context, ref string) (context.Context, error) {
	j, err := askAbout(ctx, s, ref, func(c *core.Core, id record.JobID) (status.Job, error) { return c.Job(now(), id) })
	return caller.ActingFor(ctx, j.Owner), err
}

// submitter returns the user who is to own what the caller submits.
func (s *Scheduler) submitter(ctx context.Context) (record.User, error) {
	who := caller.From(ctx)
	if !who.MayActFor(who.Owner()) {
		return record.User{}, core.Refuse(ErrForbidden, "only an admin may submit for another user")
	}
	return ask(ctx, s, func(c *core.Core) (record.User, error) {
		owner, known := c.Owner(who.Owner())
		if !known && owner.Name != who.Name {
			return owner, invalidf("there is no user %q", owner.Name)
		}
		return owner, nil
	})
}

// ownKey keeps one user's idempotency keys apart from another's. No header can hold the separator.
func ownKey(ctx context.Context, key string) string {
	if who := caller.From(ctx); key != "" && who.Name != record.FirstAdmin {
		return who.Name + "\x00" + key
	}
	return key
}

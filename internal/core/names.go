package core

// This file says what a name means, and whose it is. Each user has their own names for
// batch jobs and schedules. A service, a model and a route have one name for all.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// ownedName is a name among those of one user.
type ownedName struct{ owner, name string }

func (n ownedName) full() string { return record.FullName(n.owner, n.name) }

// sibling is another name of the same user.
func (n ownedName) sibling(name string) ownedName { return ownedName{n.owner, name} }

func (j *jobState) ownedName() ownedName { return ownedName{j.owner.Name, j.name} }
func (n *NewJob) ownedName() ownedName {
	return ownedName{cmp.Or(n.Owner, record.FirstAdmin), n.Spec.Name}
}

// nameFor is the job's name as a user would write it.
func (j *jobState) nameFor(reader string) string { return record.NameFor(reader, j.ownedName().full()) }

// parseRef reads NAME, which is among the caller's own, or OWNER/NAME.
func parseRef(who caller.Caller, ref string) (_ ownedName, namesOwner bool) {
	if owner, name, found := strings.Cut(ref, "/"); found {
		return ownedName{owner, name}, true
	}
	return ownedName{who.Owner(), ref}, false
}

// meant returns the job that a user means by a plain name: their own, or else anyone's
// service. A service that they once had gives way to a later one. It may return nil.
func (x *jobIndex) meant(n ownedName) *jobState {
	if own := x.latest(n); own != nil && own.asService() == nil {
		return own
	}
	if s := x.service(n.name); s != nil {
		return s.jobState
	}
	return nil
}

// Find returns the id of the job that NAME, OWNER/NAME or a number means, if
// the caller may change it and read all of it. Every command begins here.
func (c *Core) Find(who caller.Caller, ref string) (record.JobID, error) {
	id, err := c.FindToWatch(who, ref)
	if err != nil {
		return 0, err
	}
	j := c.jobs.byID[id]
	if !who.MayActFor(j.owner.Name) {
		return 0, Refuse(ErrForbidden, "job %s belongs to %s; only its owner or an admin may change it, or read its spec, items, logs or outputs", j.name, j.owner.Name)
	}
	return id, nil
}

// FindToWatch is Find for anyone's job. What is said of that job must be redacted; see redact.go.
func (c *Core) FindToWatch(who caller.Caller, ref string) (record.JobID, error) {
	name, namesOwner := parseRef(who, ref)
	j, starter := c.jobs.latest(name), c.starter(name)
	if !namesOwner && starter == nil {
		j = c.jobs.meant(name)
	}
	if j != nil {
		return j.id, nil
	}
	if id, err := strconv.ParseUint(ref, 10, 64); err == nil && c.jobs.byID[record.JobID(id)] != nil {
		return record.JobID(id), nil
	}
	if starter != nil {
		return 0, Refuse(ErrNotFound, "there is no job %q until the schedule %s fires; trigger fires it now", ref, record.NameFor(who.Owner(), starter.Name()))
	}
	return 0, Refuse(ErrNotFound, "there is no job %q%s", ref, c.pointToOthers(name, func(n ownedName) bool { return c.jobs.latest(n) != nil }))
}

// FindSchedule is Find for a schedule. It returns the name that commands know it by.
func (c *Core) FindSchedule(who caller.Caller, ref string) (string, error) {
	full, err := c.FindScheduleToWatch(who, ref)
	if err != nil {
		return "", err
	}
	return full, mayHaveSchedule(who, full)
}

func mayHaveSchedule(who caller.Caller, full string) error {
	if owner, name := record.SplitName(full); !who.MayActFor(owner) {
		return Refuse(ErrForbidden, "schedule %s belongs to %s; only its owner or an admin may change it, or read its spec", name, owner)
	}
	return nil
}

// FindScheduleToWatch is FindSchedule for anyone's schedule.
func (c *Core) FindScheduleToWatch(who caller.Caller, ref string) (string, error) {
	name, _ := parseRef(who, ref)
	exists := func(n ownedName) bool { return c.starter(n) != nil && c.starter(n).Name() == n.full() }
	if exists(name) {
		return name.full(), nil
	}
	if s := c.starter(name); s != nil {
		return "", Refuse(ErrNotFound, "%s has no schedule of its own; it fires with %s", ref, record.NameFor(who.Owner(), s.Name()))
	}
	return "", Refuse(ErrNotFound, "there is no schedule %q%s", ref, c.pointToOthers(name, exists))
}

// pointToOthers ends the message for a name that is not there, if another user has it.
func (c *Core) pointToOthers(missing ownedName, exists func(ownedName) bool) string {
	for _, owner := range slices.Sorted(maps.Keys(c.users)) {
		if exists(ownedName{owner, missing.name}) {
			return fmt.Sprintf("; that of %s is %[1]s/%s", owner, missing.name)
		}
	}
	return ""
}

// onlyOwnParents ends the message for a parent that is not there, if another user has one of its name.
func (c *Core) onlyOwnParents(name string) string {
	_, name = record.SplitName(name)
	if c.pointToOthers(ownedName{name: name}, func(n ownedName) bool { return c.jobs.latest(n) != nil }) == "" {
		return ""
	}
	return " among yours; of other users' jobs, only a service can be waited for, by its plain name"
}

// checkSharedNames keeps a submission from taking the service, model or route of another user.
func (c *Core) checkSharedNames(submit *Submit) error {
	jobs := slices.Clip(submit.Jobs)
	for _, submitted := range submit.Schedules {
		jobs = append(jobs, submitted.Jobs...)
	}
	for i := range jobs {
		name, spec := jobs[i].ownedName(), &jobs[i].Spec
		// One who had the name for batch jobs before the service came may go on using it.
		hadItBefore := spec.Service == nil && (c.starter(name) != nil || c.jobs.meant(name) == c.jobs.latest(name))
		if s := c.jobs.service(name.name); s != nil && !s.ended() && s.owner.Name != name.owner && !hadItBefore {
			return c.errOwnedByOther(name.owner, "the service "+s.name, s.owner.Name)
		}
		if err := c.checkModels(name.owner, modelsOf(spec)...); err != nil {
			return err
		}
	}
	for _, route := range submit.Routes {
		if err := c.checkModels(cmp.Or(submit.RouteOwner, record.FirstAdmin), route.Model); err != nil {
			return err
		}
	}
	return nil
}

func modelsOf(spec *job.Spec) []string {
	if spec.Service == nil || spec.Service.Models == nil {
		return nil
	}
	return spec.Service.Models.Names
}

// checkModels sees that no other user's route or service gets the requests for some models.
func (c *Core) checkModels(owner string, models ...string) error {
	for _, model := range models {
		if route, found := c.routes[model]; found && route.owner != owner {
			return c.errOwnedByOther(owner, fmt.Sprintf("the route for the model %q", model), route.owner)
		}
		serves := func(v *version) bool { return slices.Contains(modelsOf(&v.Spec), model) }
		for _, s := range c.jobs.services {
			if s.owner.Name != owner && slices.ContainsFunc(s.versions, serves) {
				return c.errOwnedByOther(owner, fmt.Sprintf("the model %q, of the service %s,", model, s.name), s.owner.Name)
			}
		}
	}
	return nil
}

// errOwnedByOther refuses an admin too, who may just as well have chosen the name by chance.
func (c *Core) errOwnedByOther(submitter, what, owner string) error {
	if c.user(submitter).Admin {
		return Refuse(ErrConflict, "%s belongs to %s; choose another name, or change theirs with: scheduler submit --owner %[2]s", what, owner)
	}
	return Refuse(ErrForbidden, "%s belongs to %s; choose another name", what, owner)
}

package core

import (
	"cmp"
	"reflect"
	"slices"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

// apply adds the jobs, all or none. If a job's name is that of an unfinished one,
// the kind of that job (batch or service) decides what the new spec does to it.
func (s Submit) apply(c *Core) error {
	if err := c.checkSubmit(&s); err != nil {
		return err
	}
	inUse, err := c.jobs.sourcesInUse(s.Jobs)
	if err != nil {
		return err
	}
	var changed []*jobState
	for _, submitted := range s.Jobs {
		j := c.jobs.latest(submitted.ownedName())
		if j == nil || (j.ended() && !inUse[j.name]) {
			j = c.createJob(submitted)
			c.submitted(j.event(status.EventSubmit, "submitted"))
			changed = append(changed, j)
		} else if j.kind.resubmit(submitted) {
			changed = append(changed, j)
		}
		s.Receipt.Jobs = append(s.Receipt.Jobs, j.id)
	}
	for _, j := range changed { // last, since a job may run after one that comes later in the submission
		j.bindParents()
	}
	c.putSchedules(s.Schedules)
	for _, route := range s.Routes {
		if !reflect.DeepEqual(c.routes[route.Model].Route, route) {
			c.submitted(record.Event{Kind: status.EventSubmit, Text: "submitted the route of the model " + route.Model})
		}
		c.putRoute(route, s.RouteOwner)
		c.effects.DirectoryChanged = true
	}
	c.saveMeta()
	if s.Receipt.Key != "" {
		c.writes().Receipts = append(c.writes().Receipts, s.Receipt)
	}
	return nil
}

// createJob makes a job whose spec is its first version. Its tasks are only a
// count: a task is opened, which gives it a record, when its turn comes.
//
// Later in this step the job tells placement that the version has tasks ready,
// which is a demand. When offers are there, [placement.Placer.Round] serves it.
func (c *Core) createJob(submitted NewJob) *jobState {
	c.jobs.lastID++
	j := c.addJob(c.jobs.lastID, submitted.Owner, &submitted.Spec)
	j.submitted = c.clock.Now()
	j.switchTo(j.addVersion(submitted))
	if table := submitted.Spec.Table; table != nil {
		j.changeInputs().Table = table.SHA256
	}
	if !submitted.ScheduledTime.IsZero() {
		j.changeInputs().ScheduledTime = submitted.ScheduledTime
	}
	if items := submitted.Spec.Each; len(items) > 0 {
		c.writes().Items = append(c.writes().Items, record.Items{Job: j.id, Items: items})
	}
	return j
}

func (c *Core) checkSubmit(s *Submit) error {
	return cmp.Or(c.checkSharedNames(s), c.checkSchedules(s), c.checkSubmission(s.Jobs))
}

func (c *Core) checkSubmission(jobs []NewJob) error {
	if c.stopping {
		return errStopping()
	}
	together := map[string]*NewJob{}
	for i := range jobs {
		together[jobs[i].Spec.Name] = &jobs[i]
	}
	for _, submitted := range jobs {
		j := c.jobs.unfinished(submitted.ownedName())
		err := c.checkSpec(submitted.ownedName().owner, &submitted.Spec, j, together)
		switch {
		case err != nil || j == nil:
		case j.halted != "":
			err = Refuse(ErrConflict, "job %s is still stopping; wait for it to end, then submit again", j.name)
		default:
			err = j.kind.checkResubmission(submitted, together)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkSpec checks a spec that is new, or that is to replace the one of j.
// together has the jobs of the same submission. A parent is a job that the spec
// runs after; it may be a deleted one only if j had that parent already.
func (c *Core) checkSpec(owner string, spec *job.Spec, j *jobState, together map[string]*NewJob) error {
	if _, err := offers.NeedOf(spec); err != nil {
		return Refuse(ErrInvalid, "job %s: %v", spec.Name, err)
	}
	for _, parent := range spec.Parents() {
		if together[parent] == nil && c.jobs.meant(ownedName{owner, parent}) == nil && (j == nil || !slices.Contains(j.spec().Parents(), parent)) {
			return Refuse(ErrInvalid, "job %s runs after %q, but there is no job of that name%s", spec.Name, parent, c.onlyOwnParents(parent))
		}
	}
	for _, source := range sourcesOf(spec) {
		switch submitted := together[source]; {
		case (submitted != nil && submitted.Spec.Service != nil) || (submitted == nil && c.jobs.meant(ownedName{owner, source}).asService() != nil):
			return Refuse(ErrInvalid, "job %s reads the outputs of %s, which is a service and has none", spec.Name, source)
		case submitted == nil && c.jobs.latest(ownedName{owner, source}) == nil:
			return Refuse(ErrInvalid, "job %s reads the outputs of %s, which has been deleted", spec.Name, source)
		}
	}
	return nil
}

func errNameTaken(j *jobState) error {
	return Refuse(ErrConflict, "a different job named %s is unfinished; cancel it, wait for it, or choose another name", j.name)
}

package core

import (
	"slices"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
)

func (s Submit) apply(c *Core) error {
	if err := c.checkSubmission(s.Jobs); err != nil {
		return err
	}
	var changed []*jobState
	for _, submitted := range s.Jobs {
		j := c.jobs.unfinished(submitted.Spec.Name)
		if j == nil {
			j = c.createJob(submitted)
			changed = append(changed, j)
		} else if j.kind.resubmit(submitted) {
			changed = append(changed, j)
		}
		s.Receipt.Jobs = append(s.Receipt.Jobs, j.id)
	}
	for _, j := range changed { // only now do all names mean the new jobs
		j.bindParents()
	}
	for _, route := range s.Routes {
		c.routes[route.Model] = route
		c.effects.DirectoryChanged = true
	}
	c.saveMeta()
	if s.Receipt.Key != "" {
		c.writes().Receipts = append(c.writes().Receipts, s.Receipt)
	}
	return nil
}

// createJob opens no task: each gets its record when it is first launched. When
// the job settles, at the end of this step, its version demands room from placement.
func (c *Core) createJob(submitted NewJob) *jobState {
	c.jobs.lastID++
	j := c.addJob(c.jobs.lastID, &submitted.Spec)
	j.submitted = c.clock.Now()
	j.switchTo(j.addVersion(submitted))
	if table := submitted.Spec.Table; table != nil {
		j.changeInputs().Table = table.SHA256
	}
	if items := submitted.Spec.Each; len(items) > 0 {
		c.writes().Items = append(c.writes().Items, record.Items{Job: j.id, Items: items})
	}
	return j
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
		j := c.jobs.unfinished(submitted.Spec.Name)
		err := c.checkSpec(&submitted.Spec, j, together)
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
// It may name a parent that has been pruned only if j had that parent already.
func (c *Core) checkSpec(spec *job.Spec, j *jobState, together map[string]*NewJob) error {
	if _, err := offers.NeedOf(spec); err != nil {
		return Refuse(ErrInvalid, "job %s: %v", spec.Name, err)
	}
	for _, parent := range spec.Parents() {
		if together[parent] == nil && c.jobs.latest(parent) == nil && (j == nil || !slices.Contains(j.spec().Parents(), parent)) {
			return Refuse(ErrInvalid, "job %s runs after %q, but there is no job of that name", spec.Name, parent)
		}
	}
	for _, source := range sourcesOf(spec) {
		switch submitted := together[source]; {
		case (submitted != nil && submitted.Spec.Service != nil) || (submitted == nil && c.jobs.service(source) != nil):
			return Refuse(ErrInvalid, "job %s reads the outputs of %s, which is a service and has none", spec.Name, source)
		case submitted == nil && c.jobs.latest(source) == nil:
			return Refuse(ErrInvalid, "job %s reads the outputs of %s, which has been deleted", spec.Name, source)
		}
	}
	return nil
}

func errNameTaken(j *jobState) error {
	return Refuse(ErrConflict, "a different job named %s is unfinished; cancel it, wait for it, or choose another name", j.name)
}

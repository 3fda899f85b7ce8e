package core

import (
	"fmt"
	"maps"
	"slices"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

// refusal is an error of a kind, whose text is for the user alone.
type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

// Refuse returns an error that is ErrNotFound, ErrConflict or ErrInvalid.
func Refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

func errStopping() error {
	return Refuse(ErrConflict, "the scheduler is stopping, and launches no more")
}

func (c *Core) job(id JobID) (*jobState, error) {
	if j := c.jobs[id]; j != nil {
		return j, nil
	}
	return nil, Refuse(ErrNotFound, "there is no job %d", id)
}

// unfinished returns the job that holds a name, if any does.
func (c *Core) unfinished(name string) *jobState {
	if j := c.latest(name); j != nil && !j.ended() {
		return j
	}
	return nil
}

func (s Submit) apply(c *Core) error {
	if err := c.checkSubmission(s.Jobs); err != nil {
		return err
	}
	var changed []*jobState
	for _, submitted := range s.Jobs {
		j := c.unfinished(submitted.Spec.Name)
		switch {
		case j == nil:
			j = c.createJob(submitted)
			changed = append(changed, j)
		case j.isService():
			if c.updateService(j, submitted) {
				changed = append(changed, j)
			}
		}
		s.Receipt.Jobs = append(s.Receipt.Jobs, j.ID)
	}
	for _, j := range changed { // only now do all names mean the new jobs
		c.bindParents(j)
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

func (c *Core) checkSubmission(jobs []NewJob) error {
	if c.interrupted {
		return errStopping()
	}
	submitted := map[string]*job.Spec{}
	for i := range jobs {
		submitted[jobs[i].Spec.Name] = &jobs[i].Spec
	}
	for _, n := range jobs {
		spec := &n.Spec
		if _, err := offers.NeedOf(spec); err != nil {
			return Refuse(ErrInvalid, "job %s: %v", spec.Name, err)
		}
		j := c.unfinished(spec.Name)
		if err := c.checkAfter(spec, j, submitted); err != nil {
			return err
		}
		switch {
		case j == nil:
		case j.Halt != "":
			return Refuse(ErrConflict, "job %s is still stopping; wait for it to end, then submit again", j.Name)
		case j.isService() && spec.Service != nil:
			if c.leadsTo(spec.After, j.Name, submitted, map[string]bool{}) {
				return Refuse(ErrInvalid, "service %s would run after a job that runs after it", j.Name)
			}
		case j.current.Digest != n.Digest:
			return Refuse(ErrConflict, "a different job named %s is unfinished; cancel it, wait for it, or choose another name", j.Name)
		}
	}
	return nil
}

// checkAfter refuses an unknown parent, unless the job that the spec is for, if
// there is one, had it already: then it has been pruned since.
func (c *Core) checkAfter(spec *job.Spec, j *jobState, submitted map[string]*job.Spec) error {
	for _, parent := range spec.After {
		if submitted[parent] == nil && c.latest(parent) == nil && (j == nil || !slices.Contains(j.spec().After, parent)) {
			return Refuse(ErrInvalid, "job %s runs after %q, but there is no job of that name", spec.Name, parent)
		}
	}
	return nil
}

// leadsTo reports whether following `after` from names reaches target.
func (c *Core) leadsTo(names []string, target string, submitted map[string]*job.Spec, seen map[string]bool) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		if name == target || seen[name] {
			return name == target
		}
		seen[name] = true
		spec := submitted[name]
		if j := c.unfinished(name); spec == nil && j != nil {
			spec = j.spec()
		}
		return spec != nil && c.leadsTo(spec.After, target, submitted, seen)
	})
}

func (c *Core) createJob(submitted NewJob) *jobState {
	c.lastJobID++
	spec := &submitted.Spec
	j := c.addJob(jobProgress{ID: c.lastJobID, Name: spec.Name, Submitted: c.now})
	c.switchVersion(j, c.addVersion(j, submitted))
	if spec.Service != nil {
		j.Instances = spec.Service.Instances
		c.services = append(c.services, j)
	} else {
		j.Total = spec.Tasks()
	}
	if len(spec.Each) > 0 {
		c.writes().Items = append(c.writes().Items, Items{Job: j.ID, Items: spec.Each})
	}
	return j
}

func (r Cancel) apply(c *Core) error {
	j, err := c.job(r.Job)
	if err == nil {
		c.halt(j, haltCancelled, "cancelled on request")
	}
	return err
}

func (r Delete) apply(c *Core) error {
	j, err := c.job(r.Job)
	if err != nil {
		return err
	}
	if !j.ended() {
		return Refuse(ErrConflict, "job %s has not ended; cancel it first", j.Name)
	}
	delete(c.jobs, j.ID)
	age := c.jobsBefore(j.ID)
	c.jobsByAge = slices.Delete(c.jobsByAge, age, age+1)
	if c.jobsByName[j.Name] = without(c.jobsByName[j.Name], j); len(c.jobsByName[j.Name]) == 0 {
		delete(c.jobsByName, j.Name)
	}
	c.unfollow(j)
	c.recount(j, status.Counts{}, "")
	c.writes().DeletedJobs = append(c.writes().DeletedJobs, j.ID)
	return nil
}

func (r DeleteRoute) apply(c *Core) error {
	if _, ok := c.routes[r.Model]; !ok {
		return Refuse(ErrNotFound, "there is no route for the model %q", r.Model)
	}
	delete(c.routes, r.Model)
	c.effects.DirectoryChanged = true
	c.saveMeta()
	return nil
}

func (c *Core) sortedRoutes() []job.Route {
	var routes []job.Route
	for _, model := range slices.Sorted(maps.Keys(c.routes)) {
		routes = append(routes, c.routes[model])
	}
	return routes
}

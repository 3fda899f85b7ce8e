package core

import (
	"fmt"
	"slices"

	"example.com/mesos-scheduler/status"
)

// follow makes a job hear of changes to the jobs in its `after`.
func (c *Core) follow(j *jobState) {
	for _, name := range j.spec().After {
		c.dependents[name] = append(c.dependents[name], j)
	}
}

func (c *Core) unfollow(j *jobState) {
	for _, name := range j.spec().After {
		if c.dependents[name] = without(c.dependents[name], j); len(c.dependents[name]) == 0 {
			delete(c.dependents, name)
		}
	}
}

func (c *Core) touchDependents(j *jobState) {
	for _, child := range c.dependents[j.Name] {
		if !child.ended() {
			c.touch(child)
		}
	}
}

// bindParents ties a job to what the names in its `after` mean now.
func (c *Core) bindParents(j *jobState) {
	j.WaitsFor, j.Uses = nil, nil
	for _, name := range j.spec().After {
		parent := c.latest(name)
		if parent == nil {
			continue // it was there at submission, and has been pruned since
		}
		j.WaitsFor = append(j.WaitsFor, Parent{ID: parent.ID, Name: name})
		if parent.isService() {
			j.Uses = append(j.Uses, name)
		}
	}
}

// checkParents strikes off the parents that have succeeded. Since that is
// stored with the child, the parent may be pruned afterwards.
func (c *Core) checkParents(j *jobState) {
	if j.Halt != "" {
		return
	}
	before := len(j.WaitsFor)
	j.WaitsFor = slices.DeleteFunc(j.WaitsFor, func(p Parent) bool {
		parent := c.jobs[p.ID]
		return parent != nil && (parent.state() == status.Succeeded || parent.serving)
	})
	if len(j.WaitsFor) < before {
		c.saveJob(j)
	}
	switch why := c.failedParent(j); {
	case why == "":
	case j.Stable != 0: // it is the change to a working service that cannot go ahead
		j.Stalled, j.WaitsFor = why, nil
		c.saveJob(j)
	default:
		c.halt(j, haltParent, why)
	}
}

// failedParent names a parent that will never succeed, if there is one.
func (c *Core) failedParent(j *jobState) string {
	for _, p := range j.WaitsFor {
		switch parent := c.jobs[p.ID]; {
		case parent == nil:
			return fmt.Sprintf("it runs after %s, which was deleted", p.Name)
		case parent.state() == status.Failed:
			return fmt.Sprintf("it runs after %s, which failed", p.Name)
		case parent.state() == status.Cancelled:
			return fmt.Sprintf("it runs after %s, which was cancelled", p.Name)
		}
	}
	return ""
}

// successorsOfFailedParents lets a retried job wait for the new job that has taken a failed parent's name.
func (c *Core) successorsOfFailedParents(j *jobState) []Parent {
	parents := slices.Clone(j.WaitsFor)
	for i, p := range parents {
		old, latest := c.jobs[p.ID], c.latest(p.Name)
		if (old == nil || old.ended()) && latest != nil && latest.ID > p.ID && !c.leadsTo([]string{p.Name}, j.Name, nil, map[string]bool{}) {
			parents[i].ID = latest.ID
		}
	}
	return parents
}

// unblocked reports whether a queue's parents let it launch. The working
// version of a service does not wait for those of its successor.
func (c *Core) unblocked(q *queue) bool {
	return (len(q.job.WaitsFor) == 0 || q.Number == q.job.Stable) && c.missingService(q) == ""
}

// servicesUsed returns the parents of a version that are services.
func (c *Core) servicesUsed(q *queue) []string {
	if q == q.job.current {
		return q.job.Uses
	}
	return slices.DeleteFunc(slices.Clone(q.Spec.After), func(name string) bool {
		parent := c.latest(name)
		return parent == nil || !parent.isService()
	})
}

// missingService names a service that a version uses and that has no address to give it.
func (c *Core) missingService(q *queue) string {
	for _, name := range c.servicesUsed(q) {
		if service := c.latest(name); service == nil || service.healthy == 0 {
			return name
		}
	}
	return ""
}

// reviveChildren takes back the cancellations that a job's failure caused.
func (c *Core) reviveChildren(parent *jobState) {
	for _, child := range c.dependents[parent.Name] {
		if child.Halt == haltParent && c.latest(child.Name) == child && c.failedParent(child) == "" {
			c.reopen(child)
		}
	}
}

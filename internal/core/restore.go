package core

import (
	"fmt"

	"example.com/mesos-scheduler/status"
)

// restore rebuilds memory from the store. Its cost follows the jobs and their
// open tasks, however many tasks have ended.
func (c *Core) restore(stored Snapshot) error {
	c.link.frameworkID, c.lastJobID = stored.Meta.FrameworkID, stored.Meta.LastJobID
	for _, route := range stored.Meta.Routes {
		c.routes[route.Model] = route
	}
	for _, record := range stored.Meta.Executors {
		c.executorOn(c.agentFor(record.Agent), record.ID)
	}
	for _, record := range stored.Jobs {
		c.addJob(progressOf(record))
	}
	for _, record := range stored.Versions {
		j, err := c.job(record.Job)
		if err == nil {
			_, err = j.addQueue(record)
		}
		if err != nil {
			return fmt.Errorf("stored spec: %w", err)
		}
	}
	for _, j := range c.jobsByAge {
		if j.current = j.version(j.Version); j.current == nil {
			return fmt.Errorf("the spec of job %s is missing", j.Name)
		}
		c.follow(j)
		if j.isService() && !j.ended() {
			c.services = append(c.services, j)
		}
	}
	for _, record := range stored.OpenTasks {
		j := c.jobs[record.Job]
		if j == nil || j.version(record.Version) == nil {
			return fmt.Errorf("task %d belongs to job %d, which is missing", record.Index, record.Job)
		}
		c.restoreTask(c.addTask(j.version(record.Version), record))
	}
	c.settle()
	return nil
}

func (c *Core) restoreTask(t *task) {
	if len(t.Attempts) == 0 || t.attempt().Outcome != "" {
		c.enqueue(t) // what was left of a back-off is forgiven
		return
	}
	attempt := t.attempt()
	if !attempt.Ended.IsZero() {
		t.job.tally(t.Index, status.Running, +1)
		c.startSaving(t)
		return
	}
	a := c.agentFor(attempt.Agent)
	if *a.record == *attempt.Agent {
		attempt.Agent = a.record // one copy for all its tasks
	}
	c.occupy(t, a)
	t.restored = true
	if attempt.Healthy {
		t.phase = running
	}
	switch {
	case t.job.Halt != "" && t.job.Halt != haltHopeless:
		c.kill(t, killCancelled)
	case !t.RetireAt.IsZero():
		c.killAt(t, killRetired, t.RetireAt)
	}
}

package core

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// The queries change nothing that a later step depends on. What they return
// shares no memory that the core will change.

// Find returns the id of the job that a name or a number means.
func (c *Core) Find(ref string) (record.JobID, error) {
	if j := c.jobs.latest(ref); j != nil {
		return j.id, nil
	}
	if id, err := strconv.ParseUint(ref, 10, 64); err == nil && c.jobs.byID[record.JobID(id)] != nil {
		return record.JobID(id), nil
	}
	return 0, Refuse(ErrNotFound, "there is no job %q", ref)
}

// Job returns the status of a job.
func (c *Core) Job(now time.Time, id record.JobID) (status.Job, error) {
	j, err := c.jobs.get(id)
	if err != nil {
		return status.Job{}, err
	}
	c.clock.MoveTo(now)
	return j.report(), nil
}

// Jobs returns a page of jobs, newest first.
func (c *Core) Jobs(now time.Time, filter status.JobFilter) status.JobPage {
	c.clock.MoveTo(now)
	end := len(c.jobs.byAge)
	if filter.Before != 0 {
		end = c.jobs.olderThan(record.JobID(filter.Before))
	}
	search := strings.ToLower(filter.Search)
	page := status.JobPage{Jobs: []status.Job{}}
	for _, j := range slices.Backward(c.jobs.byAge[:end]) {
		if (filter.State != "" && j.state() != filter.State) || !strings.Contains(strings.ToLower(j.name), search) {
			continue
		}
		if filter.Limit > 0 && len(page.Jobs) == filter.Limit {
			page.Next = page.Jobs[len(page.Jobs)-1].ID
			break
		}
		page.Jobs = append(page.Jobs, j.report())
	}
	return page
}

func (j *jobState) report() status.Job {
	spec := j.spec()
	described := status.Job{
		ID: uint64(j.id), Name: j.name, State: j.state(), Waiting: j.waitingReason(), Message: j.haltMessage, Tasks: j.kind.counts(),
		Command:   cmp.Or(spec.Command.Shell, strings.Join(spec.Command.Argv, " ")),
		Resources: placement.DescribeResources(j.current.demand.Resources()),
		Priority:  spec.Priority, After: spec.After, Outputs: spec.Outputs,
		Submitted: j.submitted, Started: j.started, Ended: j.endedAt,
	}
	if described.Waiting != "" {
		described.WaitingSince = j.placement.WaitingSince
	}
	j.failures.Describe(&described)
	j.kind.describe(&described)
	return described
}

// TaskMap returns the states of all tasks of a batch job, at a cost that does not grow with them.
func (c *Core) TaskMap(id record.JobID) (status.TaskMap, error) {
	j, err := c.jobs.get(id)
	if err != nil {
		return status.TaskMap{}, err
	}
	return j.tally.Map(j.firstCancelledUnopened()), nil
}

// Version returns a job's latest spec.
func (c *Core) Version(id record.JobID) (*record.Version, error) {
	j, err := c.jobs.get(id)
	if err != nil {
		return nil, err
	}
	return j.current.Version, nil
}

// EndedBefore returns the jobs that ended before a time.
func (c *Core) EndedBefore(limit time.Time) []record.JobID {
	var ids []record.JobID
	for _, j := range c.jobs.byAge {
		if j.ended() && j.endedAt.Before(limit) {
			ids = append(ids, j.id)
		}
	}
	return ids
}

// Totals is the part of the overview that the core knows. It costs no scan.
func (c *Core) Totals() status.Overview {
	overview := status.Overview{FrameworkID: c.connection.frameworkID, Ready: c.reconciler.inStep, Jobs: c.jobs.totals.Jobs, Tasks: c.jobs.totals.Tasks}
	c.placer.Describe(&overview)
	return overview
}

// AgentLost reports whether Mesos has lately said that an agent is lost or unreachable.
func (c *Core) AgentLost(id string) bool {
	agent := c.placer.Agent(id)
	return agent != nil && agent.Lost()
}

// Agents returns a page of agents.
func (c *Core) Agents(offset, limit int) status.AgentPage {
	agents := c.placer.Agents()
	page := status.AgentPage{Agents: []status.Agent{}, Total: len(agents)}
	offset = min(max(offset, 0), page.Total)
	end := min(offset+limit, page.Total)
	if end < page.Total {
		page.Next = end
	}
	for _, agent := range agents[offset:end] {
		page.Agents = append(page.Agents, agent.Describe())
	}
	return page
}

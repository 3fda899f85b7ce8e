package core

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

// The queries change nothing that a later step depends on. What they return
// shares no memory that the core will change.

// Find returns the id of the job that a name or a number means.
func (c *Core) Find(ref string) (JobID, error) {
	if j := c.latest(ref); j != nil {
		return j.ID, nil
	}
	if id, err := strconv.ParseUint(ref, 10, 64); err == nil && c.jobs[JobID(id)] != nil {
		return JobID(id), nil
	}
	return 0, Refuse(ErrNotFound, "there is no job %q", ref)
}

// Job returns the status of a job.
func (c *Core) Job(now time.Time, id JobID) (status.Job, error) {
	j, err := c.job(id)
	if err != nil {
		return status.Job{}, err
	}
	c.now = now
	return c.describe(j), nil
}

// Jobs returns a page of jobs, newest first.
func (c *Core) Jobs(now time.Time, filter status.JobFilter) status.JobPage {
	c.now = now
	end := len(c.jobsByAge)
	if filter.Before != 0 {
		end = c.jobsBefore(JobID(filter.Before))
	}
	search := strings.ToLower(filter.Search)
	page := status.JobPage{Jobs: []status.Job{}}
	for _, j := range slices.Backward(c.jobsByAge[:end]) {
		if (filter.State != "" && j.state() != filter.State) || !strings.Contains(strings.ToLower(j.Name), search) {
			continue
		}
		if filter.Limit > 0 && len(page.Jobs) == filter.Limit {
			page.Next = page.Jobs[len(page.Jobs)-1].ID
			break
		}
		page.Jobs = append(page.Jobs, c.describe(j))
	}
	return page
}

func (c *Core) describe(j *jobState) status.Job {
	spec := j.spec()
	described := status.Job{
		ID: uint64(j.ID), Name: j.Name, State: j.state(), Waiting: c.waitingReason(j), Message: j.Message, Tasks: j.counts(),
		Command: cmp.Or(spec.Command.Shell, strings.Join(spec.Command.Argv, " ")), Resources: describeResources(j.current.need.Resources),
		Priority: spec.Priority, After: spec.After, Outputs: spec.Outputs,
		Submitted: j.Submitted, Started: j.Started, Ended: j.Ended,
		Failures: slices.Clone(j.Failures), Unmatched: maps.Clone(j.Unmatched), RunTime: j.RunTimes.summary(),
	}
	if described.Waiting != "" {
		described.WaitingSince = j.waitingSince
	}
	slices.SortStableFunc(described.Failures, func(a, b status.Failure) int { return b.Count - a.Count })
	if j.isService() {
		described.Service = new(j.describeService())
	}
	return described
}

func describeResources(r offers.Resources) status.Resources {
	return status.Resources{CPUs: r.CPUs.Float(), MemMiB: r.Mem.Float(), DiskMiB: r.Disk.Float(), GPUs: r.GPUs.Float()}
}

// TaskMap returns the states of all tasks of a batch job, at a cost that does not grow with them.
func (c *Core) TaskMap(id JobID) (status.TaskMap, error) {
	j, err := c.job(id)
	if err != nil {
		return status.TaskMap{}, err
	}
	taskMap := status.TaskMap{CellSize: j.cellSize(), Cells: []status.Counts{}}
	for cell, first := 0, 0; first < j.Total; cell, first = cell+1, first+taskMap.CellSize {
		var tally tally
		if cell < len(j.Cells) {
			tally = j.Cells[cell]
		}
		taskMap.Cells = append(taskMap.Cells, j.countsBetween(first, min(first+taskMap.CellSize, j.Total), tally))
	}
	return taskMap, nil
}

// Version returns a job's latest spec.
func (c *Core) Version(id JobID) (*VersionRecord, error) {
	j, err := c.job(id)
	if err != nil {
		return nil, err
	}
	return j.current.VersionRecord, nil
}

// Versions returns every spec that may still be launched, if only by a retry.
func (c *Core) Versions() []*VersionRecord {
	var versions []*VersionRecord
	for _, j := range c.jobsByAge {
		if j.state() == status.Succeeded {
			continue
		}
		for _, q := range j.queues {
			versions = append(versions, q.VersionRecord)
		}
	}
	return versions
}

// EndedBefore returns the jobs that ended before a time.
func (c *Core) EndedBefore(limit time.Time) []JobID {
	var ids []JobID
	for _, j := range c.jobsByAge {
		if j.ended() && j.Ended.Before(limit) {
			ids = append(ids, j.ID)
		}
	}
	return ids
}

// Totals is the part of the overview that the core knows. It costs no scan.
func (c *Core) Totals() status.Overview {
	return status.Overview{
		FrameworkID: c.link.frameworkID, Ready: c.recovery.reconciled, WantsOffers: len(c.classes) > 0,
		Jobs: c.jobTotals, Tasks: c.taskTotals, Agents: len(c.agents),
		InUse: describeResources(c.inUse), Capacity: describeResources(c.capacity),
	}
}

// AgentLost reports whether Mesos has lately said that an agent is lost or unreachable.
func (c *Core) AgentLost(id string) bool { return c.agents[id] != nil && c.agents[id].lost }

// Agents returns a page of agents.
func (c *Core) Agents(offset, limit int) status.AgentPage {
	page := status.AgentPage{Agents: []status.Agent{}, Total: len(c.agentsByAge)}
	offset = min(max(offset, 0), page.Total)
	end := min(offset+limit, page.Total)
	if end < page.Total {
		page.Next = end
	}
	for _, a := range c.agentsByAge[offset:end] {
		described := status.Agent{
			ID: a.record.ID, Hostname: a.record.Hostname, Attributes: map[string]string{}, Tasks: map[string]int{},
			OfferedAt: a.offeredAt, Offered: describeResources(a.offered), OfferedPorts: a.offeredPorts,
			Declined: c.declineReason(a), InUse: describeResources(a.inUse), Lost: a.lost, Maintenance: a.maintenance(),
		}
		for _, attribute := range a.host.Attributes {
			described.Attributes[attribute.Name], _ = a.host.Field(attribute.Name)
		}
		for _, t := range a.tasks {
			described.Tasks[t.job.Name]++
		}
		if a.avoided() {
			described.AvoidedUntil = a.alarm.at.time()
		}
		page.Agents = append(page.Agents, described)
	}
	return page
}

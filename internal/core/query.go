package core

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/core/tally"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// The queries change nothing that a later step depends on. What they return
// shares no memory that the core will change.

// Job returns the status of a job.
func (c *Core) Job(now time.Time, id record.JobID) (status.Job, error) {
	j, err := c.jobs.get(id)
	if err != nil {
		return status.Job{}, err
	}
	c.clock.MoveTo(now)
	described := j.report()
	described.CancelsToo, described.UsedBy = j.consequencesOfCancel()
	return described, nil
}

// Jobs returns a page of jobs, newest first.
func (c *Core) Jobs(now time.Time, filter status.JobFilter) status.JobPage {
	c.clock.MoveTo(now)
	search := strings.ToLower(filter.Search)
	var counted tally.Totals
	// newer are the jobs of the pages before this one.
	var newer []record.JobID
	page := status.JobPage{Jobs: []status.Job{}}
	for _, j := range slices.Backward(c.jobs.byAge) {
		if !matchesSearch(search, j.placement.Name, j.spec().Labels) || (filter.Services && !j.isLatestService()) {
			continue
		}
		state := j.state()
		counted.Replace(&tally.Part{}, tally.Part{State: state})
		switch {
		case filter.State != "" && state != filter.State:
		case filter.Before != 0 && uint64(j.id) >= filter.Before:
			newer = append(newer, j.id)
		case filter.Limit > 0 && len(page.Jobs) == filter.Limit:
			page.Next = page.Jobs[len(page.Jobs)-1].ID
		default:
			page.Jobs = append(page.Jobs, j.report())
		}
	}
	if filter.Limit > 0 && len(newer) > filter.Limit {
		page.Previous = uint64(newer[len(newer)-filter.Limit-1])
	}
	page.Counts = counted.Jobs
	return page
}

// isLatestService reports whether no later service, and no later job of its owner, has taken its name.
func (j *jobState) isLatestService() bool {
	return j.asService() != nil && j.core.jobs.service(j.name).jobState == j && j.core.jobs.latest(j.ownedName()) == j
}

func (j *jobState) report() status.Job {
	spec := j.spec()
	described := status.Job{
		ID: uint64(j.id), Name: j.name, State: j.state(), Waiting: j.waitingReason(), Message: j.explainHalt(), Tasks: j.kind.counts(),
		Labels:    spec.Labels,
		Secrets:   spec.SecretNames(),
		Command:   cmp.Or(spec.Command.Shell, strings.Join(spec.Command.Argv, " ")),
		Resources: placement.DescribeResources(j.current.demand.Resources()),
		Priority:  spec.Priority, After: spec.Parents(), Outputs: spec.Outputs, KeepFailed: spec.KeepFailed, When: spec.When,
		Owner: j.owner.Name, Preemptible: spec.Preemptible, Displaced: j.displaced,
		Submitted: j.submitted, Started: j.started, Ended: j.endedAt, IdleSeconds: j.idle.total().Seconds(),
	}
	described.CancelledBy = j.canceller()
	if j.inputs != nil {
		described.Schedule, described.ScheduledTime = j.inputs.Schedule, j.inputs.ScheduledTime
	}
	if described.Waiting != "" {
		described.WaitingSince = j.placement.WaitingSince
		described.NeverFits = slices.ContainsFunc(j.versions, func(v *version) bool { return v.demand.Waits() && j.core.placer.NeverFits(v.demand) })
	}
	describeContainer(&described, &j.current.toRun().Spec)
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
	return j.tally.Map(j.kind.unopened()), nil
}

// Version returns a job's latest spec.
func (c *Core) Version(id record.JobID) (*record.Version, error) {
	j, err := c.jobs.get(id)
	if err != nil {
		return nil, err
	}
	return j.current.Version, nil
}

// Inputs returns where a job's tasks get what its spec does not hold. It may be nil.
func (c *Core) Inputs(id record.JobID) *record.Inputs {
	if j := c.jobs.byID[id]; j != nil {
		return j.inputs
	}
	return nil
}

// EndedBefore returns the jobs that ended before a time, and whose outputs no job may still need.
func (c *Core) EndedBefore(limit time.Time) []record.JobID {
	mayRunAgain := func(child *jobState) bool { return child.state() != status.Succeeded }
	var ids []record.JobID
	for _, j := range c.jobs.byAge {
		if j.ended() && j.endedAt.Before(limit) && j.reader(mayRunAgain) == nil && j.neededBySchedule() == nil {
			ids = append(ids, j.id)
		}
	}
	return ids
}

// Totals is the part of the overview that the core knows. It costs no scan.
func (c *Core) Totals() status.Overview {
	overview := status.Overview{FrameworkID: c.connection.frameworkID, Ready: c.reconciler.inStep, Jobs: c.jobs.totals.Jobs, Tasks: c.jobs.totals.Tasks}
	overview.Workers, overview.Schedules = c.jobs.workers, c.schedules.Len()
	overview.Team = c.hasTeam()
	c.placer.Describe(&overview)
	return overview
}

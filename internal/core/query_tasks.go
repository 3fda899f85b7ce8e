package core

import (
	"math"
	"slices"

	"example.com/mesos-scheduler/internal/core/mesosstatus"
	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

// TaskView is what it takes to list a job's tasks together with the store,
// which has the records of those that have ended.
type TaskView struct {
	Job      record.JobID
	Name     string
	Owner    string
	HasItems bool
	Version  *record.Version
	Inputs   *record.Inputs
	// Total tasks exist. Those from Launched on have no record, and are in the state Unlaunched.
	Total, Launched int
	Unlaunched      status.State
	// Open are the first open tasks that were asked for, by index.
	Open []ListedTask
}

// AttemptID names an attempt of one of the job's tasks.
func (v *TaskView) AttemptID(index, number int) record.AttemptID {
	return record.AttemptID{Name: v.Name, Job: v.Job, Index: index, Number: number}
}

// ListedTask is a task's record with what only the core knows of it.
type ListedTask struct {
	Record record.Task
	State  status.State
	Phase  string
}

// Tasks returns a view with up to limit open tasks from an index on, in one state or with "" in any.
func (c *Core) Tasks(id record.JobID, state status.State, from, limit int) (TaskView, error) {
	j, err := c.jobs.get(id)
	if err != nil {
		return TaskView{}, err
	}
	view := TaskView{Job: id, Name: j.name, Owner: j.owner.Name, HasItems: j.hasPlainItems(), Version: j.current.Version, Inputs: j.inputs,
		Total: max(j.tally.Total, j.nextIndex), Launched: j.nextIndex, Unlaunched: j.kind.unopened().State}
	if state.Ended() || from >= j.nextIndex {
		return view, nil
	}
	end := j.nextIndex
	if state == "" {
		end = min(end, from+limit) // every index in between is on the page
	}
	for _, t := range j.openBetween(from, end, state, limit) {
		open := ListedTask{Record: t.record(), State: t.state(), Phase: "waiting"}
		if t.current != nil {
			open.Phase = t.current.Phase()
		}
		view.Open = append(view.Open, open)
	}
	return view, nil
}

// openBetween walks the indexes if they are few, and else the open tasks.
func (j *jobState) openBetween(from, end int, state status.State, limit int) []*task {
	var found []*task
	wanted := func(t *task) bool {
		return t != nil && t.index >= from && t.index < end && (state == "" || t.state() == state)
	}
	if end-from <= 4*len(j.open) {
		for index := from; index < end && len(found) < limit; index++ {
			if wanted(j.open[index]) {
				found = append(found, j.open[index])
			}
		}
		return found
	}
	for _, t := range j.open {
		if wanted(t) {
			found = append(found, t)
		}
	}
	slices.SortFunc(found, func(a, b *task) int { return a.index - b.index })
	return found[:min(len(found), limit)]
}

// DescribeAttempt words an attempt for users. The phase counts only if it has not ended.
func DescribeAttempt(id record.AttemptID, a *record.Attempt, phase string) status.Attempt {
	described := status.Attempt{
		Number: a.Number, MesosID: id.String(), AgentID: a.Agent.ID, Hostname: a.Agent.Hostname, Ports: a.Ports,
		Outcome: a.Outcome, Cause: a.Cause, Message: a.Message, Launched: a.Launched, Started: a.Started, Ended: a.Ended,
		LastLine: a.LastLine, LastLineFrom: a.LastLineFrom, DisplacedBy: a.DisplacedBy,
	}
	described.Worker, described.CPUSeconds, described.PeakMemMiB = a.Worker, rounded(a.CPUSeconds), rounded(a.PeakMemMiB)
	had := a.Resources
	described.Resources = placement.DescribeResources(offers.Resources{
		CPUs: offers.Amount(had.CPUs), Mem: offers.Amount(had.Mem), Disk: offers.Amount(had.Disk), GPUs: offers.Amount(had.GPUs)})
	if a.Outcome == "" {
		described.Phase = phase
	} else if a.Outcome != status.OutcomeDropped {
		described.ExitStatus = mesosstatus.ExitStatus(a.Message)
	}
	return described
}

func rounded(measured float32) float64 { return math.Round(float64(measured)*1000) / 1000 }

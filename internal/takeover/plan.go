// Package takeover tells a state that was copied from the original, and works
// out what one that may be out of date would do to its framework's tasks.
package takeover

import (
	"cmp"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/master"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Belief is what a state takes to be true.
type Belief struct {
	Jobs      []status.Job
	Attempts  []core.AttemptOnCluster
	Schedules []status.Schedule
}

// Plan compares a belief with what the master has. seen is nil if it could not be asked.
func Plan(now time.Time, belief Belief, seen *master.Framework) status.Takeover {
	plan := status.Takeover{Jobs: []status.TakeoverJob{}, Schedules: []string{}}
	rows := tally{}
	for i := range belief.Jobs {
		j := &belief.Jobs[i]
		rows[jobKey{record.JobID(j.ID), j.Name}] = &status.TakeoverJob{ID: j.ID, Name: j.FullName(), Start: j.Tasks.Pending}
	}
	if seen != nil {
		plan.Connected = seen.Connected
		if seen.Connected {
			plan.ConnectedURL = seen.WebURL
		}
		rows.compare(belief.Attempts, slices.Concat(seen.Tasks, seen.Unreachable))
	}
	for _, row := range rows {
		if row.Kill+row.Adopt+row.RunAgain+row.Start > 0 {
			plan.Jobs = append(plan.Jobs, *row)
		}
	}
	slices.SortFunc(plan.Jobs, func(a, b status.TakeoverJob) int {
		return cmp.Or(b.Kill-a.Kill, cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	for i := range belief.Schedules {
		if s := &belief.Schedules[i]; !s.Paused && s.Missed == job.MissedRun && !s.Next.IsZero() && s.Next.Before(now) {
			plan.Schedules = append(plan.Schedules, s.FullName())
		}
	}
	return plan
}

type jobKey struct {
	id   record.JobID
	name string
}

type tally map[jobKey]*status.TakeoverJob

func (t tally) rowOf(taskID string) *status.TakeoverJob {
	key := jobKey{name: taskID}
	if id, ours := record.ParseAttemptID(taskID); ours {
		key = jobKey{id.Job, id.Name}
	}
	if t[key] == nil {
		t[key] = &status.TakeoverJob{Name: key.name}
	}
	return t[key]
}

func (t tally) compare(attempts []core.AttemptOnCluster, tasks []master.Task) {
	unclaimed := map[string]master.Task{}
	for _, task := range tasks {
		unclaimed[task.ID] = task
	}
	for _, a := range attempts {
		id := a.ID.String()
		task, listed := unclaimed[id]
		delete(unclaimed, id)
		switch row := t.rowOf(id); {
		case a.Unwanted && listed && !task.Ended():
			row.Kill++
		case a.Unwanted:
		case listed:
			row.Adopt++
		case !a.ID.IsWorker(): // the master never lists a task in a worker, and such a task is short
			row.RunAgain++
		}
	}
	for id, task := range unclaimed {
		if !task.Ended() {
			t.rowOf(id).Kill++
		}
	}
}

// HasStrays reports whether the master lists a task that is none of the attempts.
// Until it is gone, its id cannot be launched, and a state that is out of date may use that very id next.
func HasStrays(attempts []core.AttemptOnCluster, seen *master.Framework) bool {
	known := map[string]bool{}
	for _, a := range attempts {
		known[a.ID.String()] = true
	}
	return slices.ContainsFunc(seen.Tasks, func(task master.Task) bool { return !known[task.ID] })
}

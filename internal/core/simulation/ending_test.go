package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/coretest"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// awaitEnding ends the run once nothing is left to do, or fails it when patience has run out.
func (w *world) awaitEnding() {
	w.cancelEndlessWaits()
	switch left := w.unfinished(); {
	case left == "":
		w.over = true
	case w.now > w.stormEnds+patience:
		w.failf("%v after the last fault, %s", patience, left)
	default:
		w.after(max(10*time.Second, w.now/8), w.awaitEnding)
	}
}

// unfinished names something that has yet to come right, if there is anything.
func (w *world) unfinished() string {
	p := w.process
	switch {
	case p == nil || p.stopping || p.committing != nil || w.user.unsubmitted > 0 || w.master.stream == nil || !p.core.Totals().Ready:
		return "the scheduler is not at rest"
	case w.scheduleGoesOn():
		return "the schedule is not at rest"
	case slices.ContainsFunc(w.agents, func(a *agent) bool { return !a.heard() && len(a.runs)+len(a.executors) > 0 }):
		return "an agent is still away"
	}
	jobs, instances := p.core.Jobs(w.clock(), status.JobFilter{}).Jobs, 0
	for i := range jobs {
		j := &jobs[i]
		if j.Service != nil {
			instances += j.Service.Healthy
		}
		if stored := w.disk.Jobs[record.JobID(j.ID)]; j.State.Ended() && w.neglectedFollower(&stored) {
			w.failf("a task of %s has not run, though its parent task has succeeded", j.Name)
		}
		if !w.isDone(j) {
			return fmt.Sprintf("job %s is %s (%s): %+v %+v", j.Name, j.State, j.Waiting, j.Tasks, j.Service)
		}
	}
	for _, a := range w.agents {
		for _, r := range a.runs {
			if instances--; instances < 0 || !r.serves() || len(r.updates) > 0 {
				return "a stray task is left, such as " + r.id
			}
		}
		if len(a.executors) > 0 {
			return "an executor is left: " + a.executors[0].id
		}
	}
	if len(w.master.offers) > 0 || !w.master.suppressed {
		return "the framework still takes offers"
	}
	for _, j := range jobs {
		if j.Service != nil && j.Service.Version > 1 {
			w.seen["rollout "+string(j.Service.Rollout)]++
		}
	}
	return ""
}

// cancelEndlessWaits ends those that only the user can end.
func (w *world) cancelEndlessWaits() {
	p := w.process
	if p == nil || w.now <= w.stormEnds+patience/2 {
		return
	}
	for _, j := range p.core.Jobs(w.clock(), status.JobFilter{}).Jobs {
		if w.waitsForAnInstancesPort(&j) || w.goesBackWithoutRoom(&j) {
			w.user.cancelled[record.FullName(j.Owner, j.Name)] = true
			p.step(core.Cancel{Job: record.JobID(j.ID)})
		}
	}
}

// waitsForAnInstancesPort is so if a service got the port by chance before the job asked for it.
func (w *world) waitsForAnInstancesPort(j *status.Job) bool {
	hasIt := func(r *run) bool { return r.serves() && r.resources.ports&(1<<(fixedPort-firstPort)) != 0 }
	return strings.Contains(j.Waiting, fmt.Sprint("port ", fixedPort)) &&
		slices.ContainsFunc(w.agents, func(a *agent) bool { return slices.ContainsFunc(a.runs, hasIt) })
}

// goesBackWithoutRoom is so since a return to the stable version has no timeout, and max_down may forbid making room.
func (w *world) goesBackWithoutRoom(j *status.Job) bool {
	stored := w.disk.Jobs[record.JobID(j.ID)]
	if j.Service == nil || stored.Stable != stored.Version || !strings.Contains(j.Waiting, "unique") {
		return false
	}
	down := w.referee.specOf(stored.ID, stored.Version).Service.MaxDown
	return down != nil && *down == 0 && j.Service.Healthy == j.Service.Wanted
}

func (w *world) isDone(j *status.Job) bool {
	if j.State.Ended() {
		return true
	}
	for _, name := range j.After {
		// It waits, and says so, for someone to bring a service back. So do its children.
		if stored := w.storedJob(j.Owner, name); stored != nil {
			parent, _ := w.process.core.Job(w.clock(), stored.ID)
			if ((parent.State.Ended() || parent.Waiting != "") && j.Waiting == "service "+name+" has no healthy instance") || (parent.Waiting != "" && (j.Waiting == "runs after "+name || j.Waiting == "each task runs after its task of "+name)) {
				return true
			}
		}
	}
	s := j.Service
	if stable := w.disk.Versions[coretest.Key{Job: record.JobID(j.ID), Number: w.disk.Jobs[record.JobID(j.ID)].Stable}]; stable != nil && stable.Spec.Command.Shell == brokenServer {
		// With no health check, a version passes if word of its crashes is held up for long enough.
		return !w.calm && stable.Spec.Service.Health == nil
	}
	return s != nil && s.Rollout != status.RolloutRunning && len(s.Instances) == s.Wanted && w.referee.reallyHealthy(j.Name, s) == s.Wanted
}

func (r *run) serves() bool {
	return r.state == mesos.TASK_RUNNING && r.spec.Command.Shell == server && (r.spec.Service.Health == nil || (r.healthy != nil && *r.healthy))
}

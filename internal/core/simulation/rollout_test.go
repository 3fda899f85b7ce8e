package simulation

import (
	"cmp"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/coretest"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// This file has the user's restarts and rollbacks, and the referee's rules for them and for a rollout's pace.

func (w *world) addPace(service *job.Service) {
	if w.chance(0.6) {
		service.MaxExtra, service.MaxDown = pick(w, nil, new(0), new(0), new(1), new(2)), pick(w, nil, new(0), new(1), new(2))
	}
	if *cmp.Or(service.MaxExtra, new(1)) == 0 && *cmp.Or(service.MaxDown, new(1)) == 0 {
		service.MaxDown = nil
	}
}

// planOperations has a service changed several times in a row, so that there are versions to go back to.
func (w *world) planOperations(spec job.Spec) {
	for range pick(w, 0, 2, 5) {
		w.after(w.between(0, w.stormEnds), func() {
			if j := w.storedService(spec.Name); w.process != nil && j != nil {
				pick(w, w.restart, w.rollBack, w.change, w.change)(spec, j)
			}
		})
	}
}

func (w *world) restart(_ job.Spec, j *record.Job) {
	w.logf("user: restart %s", j.Name)
	w.process.step(core.Asked{User: "ann", Command: core.Restart{Job: j.ID}})
}

func (w *world) rollBack(_ job.Spec, j *record.Job) {
	c := w.process.core
	rollback := core.Rollback{Job: j.ID, Version: pick(w, 0, 0, 1+w.random.IntN(j.LastVersion))}
	before, err := c.History(j.ID)
	if err != nil {
		return // deleted
	}
	w.logf("user: roll %s back to %d", j.Name, rollback.Version)
	if !w.process.step(rollback) || rollback.Version != 0 {
		return
	}
	w.seen["rollback"]++
	version, _ := c.Version(j.ID)
	if version.Number != before.RollbackTo || (w.calm && version.Spec.Command.Shell == brokenServer) {
		w.failf("%s goes back to version %d, which is not its last good one", j.Name, version.Number)
	}
}

// checkServiceRecord runs on each record of a service that a commit has brought.
func (r *referee) checkServiceRecord(j *record.Job, spec *job.Service) {
	for number := max(j.LastVersion-9, 1); number <= j.LastVersion; number++ {
		if r.disk.Versions[coretest.Key{Job: j.ID, Number: number}] == nil {
			r.failf("version %d of %s is not kept", number, j.Name)
		}
	}
	open := r.disk.TasksOf(j.ID, "")
	// More instances than allowed may be left from before a scale, but none may be added to those.
	if spec.MaxExtra != nil && j.Next > r.instancesMade[j.ID] && j.Instances >= r.mostWanted[j.Name] {
		if r.seen["instance started under max_extra"]++; len(open) > j.Instances+*spec.MaxExtra {
			r.failf("service %s has %d instances, past max_extra", j.Name, len(open))
		}
	}
	r.instancesMade[j.ID] = j.Next
	if below := r.restartsBelow[j.ID]; below > 0 && j.RestartBelow == 0 && j.Stalled == "" && j.Halt == "" && r.stalls[j.Name] == 0 {
		r.seen["restart done"]++
		for _, t := range open {
			if t.Index < below && t.RetireAt.IsZero() {
				r.failf("instance %d of %s has outlived a restart", t.Index, j.Name)
			}
		}
	}
	r.restartsBelow[j.ID] = j.RestartBelow
}

// noteServices keeps what may come and go between two commits.
func (r *referee) noteServices(directory *status.Directory) {
	for name, service := range directory.Services {
		r.mostWanted[name] = max(r.mostWanted[name], service.Wanted)
		if service.Rollout == status.RolloutStopped {
			r.stalls[name]++
		}
	}
}

// allowedDown is how many healthy instances a rollout may be short of.
func (r *referee) allowedDown(spec *job.Service) int {
	switch {
	case spec.MaxDown != nil:
		return *spec.MaxDown
	case r.roomy && *cmp.Or(spec.MaxExtra, new(1)) > 0:
		return 0
	}
	return 1
}

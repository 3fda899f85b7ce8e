package simulation

import (
	"cmp"
	"slices"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

func fullName(j *record.Job) string { return record.FullName(j.Owner, j.Name) }

// shareName may give a batch job the name of another user's.
func (w *world) shareName(spec *job.Spec, owner string) {
	if spec.Service != nil || w.team.owners == nil || len(w.user.specs) == 0 || !w.chance(0.6) {
		return
	}
	other := &w.user.specs[w.random.IntN(len(w.user.specs))]
	for i := range w.user.specs {
		if w.user.specs[i].Name == other.Name && w.user.owners[i] == owner {
			return
		}
	}
	if other.Service == nil {
		spec.Name = other.Name
		w.seen["name of two users"]++
	}
}

// useOthersService may have a batch job wait for the service of another user.
func (w *world) useOthersService(submitted *core.NewJob, place int) {
	i := slices.IndexFunc(w.user.specs, func(s job.Spec) bool { return s.Service != nil })
	if spec := &submitted.Spec; i >= 0 && w.user.owners[i] != submitted.Owner && spec.Service == nil && w.chance(0.3) {
		spec.After = []string{w.user.specs[i].Name}
		w.user.specs[place].After = spec.After
		w.seen["job after another user's service"]++
	}
}

// storedJob finds the latest job that a user means by a name. No batch job has the name of a service.
func (w *world) storedJob(owner, name string) *record.Job {
	for id := w.disk.Meta.LastJobID; id > 0; id-- {
		if j := w.disk.Jobs[id]; j.Name == name && (j.Owner == cmp.Or(owner, record.FirstAdmin) || isService(&j)) {
			return new(j)
		}
	}
	return nil
}

func (w *world) storedService(name string) *record.Job { return w.storedJob("", name) }

// checkOwnInputs sees that a batch job waits for, and reads, only its owner's, and that a firing is its schedule's owner's.
func (r *referee) checkOwnInputs(j *record.Job) {
	parents := j.WaitsFor
	if j.Inputs != nil {
		parents = slices.Concat(parents, j.Inputs.Sources)
	}
	for _, p := range parents {
		if parent, stored := r.disk.Jobs[p.ID]; stored && parent.Owner != j.Owner && !isService(&parent) {
			r.failf("%s depends on %s", fullName(j), fullName(&parent))
		}
	}
	if j.Inputs == nil || j.Inputs.Schedule == "" {
		return
	}
	if record.FullName(j.Owner, j.Inputs.Schedule) != r.timekeeper.name {
		r.failf("%s is a firing of the schedule %s", fullName(j), r.timekeeper.name)
	} else if j.Owner != record.FirstAdmin {
		r.seen["firing of a user"]++
	}
}

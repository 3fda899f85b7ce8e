package simulation

import (
	"slices"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/coretest"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// team is the users of a seed that has several, and what the referee has seen of their dealings.
type team struct {
	owners []string
	// displacements has the pairs of jobs of which the first has displaced the second, in this life of the scheduler.
	displacements map[[2]record.JobID]bool
	displaced     map[record.AttemptID]bool
	// lastDisplacement is by agent id.
	lastDisplacement map[string]time.Duration
	everHalted       map[record.JobID]bool
}

// planTeam gives ann a quota, which is lifted in the end so that all work can finish, and bob a say in priorities.
func (w *world) planTeam() {
	w.team = team{displacements: map[[2]record.JobID]bool{}, displaced: map[record.AttemptID]bool{},
		lastDisplacement: map[string]time.Duration{}, everHalted: map[record.JobID]bool{}}
	if w.roomy || !w.chance(0.4) {
		return
	}
	w.team.owners = []string{record.FirstAdmin, "ann", "ann", "bob"}
	w.disk.Commit(&record.Writes{Users: []record.User{
		{Name: "ann", Quota: record.Quota{CPUs: new(pick(w, 1.0, 2, 4))}}, {Name: "bob", MaxPriority: 1}}})
	var lift func()
	lift = func() {
		if p := w.process; w.disk.Users["ann"].Quota.CPUs != nil {
			if w.after(2*time.Second, lift); p != nil {
				p.step(core.SetUser{User: record.User{Name: "ann"}})
			}
		}
	}
	w.after(w.stormEnds+w.between(0, time.Minute), lift)
}

// chooseOwner may also make a job preemptible. Jobs that are submitted together have one owner.
func (w *world) chooseOwner(spec *job.Spec, together []core.NewJob) string {
	if w.team.owners == nil {
		return ""
	}
	if spec.Preemptible = spec.OnLost != job.OnLostFail && w.chance(0.6); spec.Preemptible {
		spec.Priority -= pick(w, 0, 1)
	}
	if len(together) > 0 {
		return together[0].Owner
	}
	return pick(w, w.team.owners...)
}

func (r *referee) hasQuota(j *record.Job) bool { return r.disk.Users[j.Owner].Quota.CPUs != nil }

func (r *referee) roomIsBeingMade(a *agent) bool {
	at, ok := r.team.lastDisplacement[a.id]
	return ok && r.now-at < time.Minute
}

// cpusOf sums what an owner's attempts take, by the disk.
func (r *referee) cpusOf(owner string, alsoPreemptible bool) (cpus float64) {
	var thousandths int64
	for _, t := range r.disk.Tasks {
		if last := len(t.Attempts) - 1; last >= 0 && t.Attempts[last].Ended.IsZero() && t.Attempts[last].Worker == "" &&
			r.disk.Jobs[t.Job].Owner == owner && (alsoPreemptible || !r.specOf(t.Job, t.Version).Preemptible) {
			thousandths += t.Attempts[last].Resources.CPUs
		}
	}
	return float64(thousandths) / 1000
}

// checkTeam follows each commit.
func (r *referee) checkTeam(writes *record.Writes) {
	for i := range writes.Jobs {
		r.checkOwnInputs(&writes.Jobs[i])
		r.team.everHalted[writes.Jobs[i].ID] = r.team.everHalted[writes.Jobs[i].ID] || writes.Jobs[i].Halt != ""
	}
	if quota := r.disk.Users["ann"].Quota.CPUs; quota != nil && len(writes.Tasks) > 0 {
		if firm := r.cpusOf("ann", false); firm > *quota {
			r.failf("ann runs %v CPUs that cannot be displaced, with a quota of %v", firm, *quota)
		} else if firm == *quota {
			r.seen["user at quota"]++
		}
		if r.cpusOf("ann", true) > *quota {
			r.seen["user beyond quota"]++
		}
	}
	for i := range writes.Tasks {
		t := &writes.Tasks[i]
		if j, ok := r.disk.Jobs[t.Job]; ok && len(t.Attempts) > 0 {
			last := &t.Attempts[len(t.Attempts)-1]
			if id := (record.AttemptID{Name: j.Name, Job: j.ID, Index: t.Index, Number: last.Number}); last.DisplacedBy != "" && !r.team.displaced[id] {
				r.team.displaced[id] = true
				r.checkDisplacement(&j, t, last)
			}
		}
	}
}

func (r *referee) checkDisplacement(victim *record.Job, t *record.Task, a *record.Attempt) {
	r.seen["attempt displaced"]++
	r.team.lastDisplacement[a.Agent.ID] = r.now
	by := r.storedJob(victim.Owner, a.DisplacedBy)
	if owner, name, namesOwner := strings.Cut(a.DisplacedBy, "/"); namesOwner {
		by = r.storedJob(owner, name)
	}
	if by == nil { // deleted in the same commit
		return
	}
	priority := func(j *record.Job) int {
		asked := r.specOf(j.ID, j.Version).Priority
		if j.Owner == record.FirstAdmin || victim.Owner == by.Owner {
			return asked
		}
		return min(asked, r.disk.Users[j.Owner].MaxPriority)
	}
	spec := r.specOf(by.ID, by.Version)
	wrongRack := func(c job.Constraint) bool { return c.Field == "rack" && r.agent(a.Agent.ID).rack != c.Values[0] }
	switch r.team.displacements[[2]record.JobID{by.ID, victim.ID}] = true; {
	case !r.specOf(victim.ID, victim.Version).Preemptible:
		r.failf("%s displaces task %d of %s, which is not preemptible", by.Name, t.Index, victim.Name)
	case priority(by) <= priority(victim) && victim.Owner != "ann":
		r.failf("%s displaces %s, which it does not outrank", by.Name, victim.Name)
	case r.team.displacements[[2]record.JobID{victim.ID, by.ID}]:
		r.failf("%s and %s displace each other", by.Name, victim.Name)
	case slices.ContainsFunc(spec.Constraints, wrongRack):
		r.failf("%s displaces a task on an agent that it may not run on", by.Name)
	case priority(by) <= priority(victim):
		r.seen["displaced for a quota"]++
	}
}

// checkVictim sees that being displaced costs a task nothing.
func (r *referee) checkVictim(t *record.Task) {
	before := r.disk.Tasks[coretest.Key{Job: t.Job, Number: t.Index}]
	last := len(t.Attempts) - 1
	if last < 0 || len(before.Attempts) == 0 || t.Attempts[last].DisplacedBy == "" || t.Attempts[last].Outcome == "" {
		return
	}
	if previous := &before.Attempts[len(before.Attempts)-1]; previous.Number == t.Attempts[last].Number && previous.Outcome == "" &&
		(t.Attempts[last].Outcome != status.OutcomeKilled || t.Failures > before.Failures || t.Losses > before.Losses || t.Result == status.Failed) {
		r.failf("task %d.%d is blamed for being displaced", t.Job, t.Index)
	}
}

// checkKill sees that with no fault about, a batch job's task is killed only by a halt or to make room.
func (r *referee) checkKill(id record.AttemptID) {
	j, ok := r.disk.Jobs[id.Job]
	if r.calm && ok && j.Total > 0 && !id.IsWorker() && !r.team.everHalted[id.Job] && !r.user.cancelled[fullName(&j)] && !r.team.displaced[id] {
		r.failf("%s is killed for no reason", id)
	}
}

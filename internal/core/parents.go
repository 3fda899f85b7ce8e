package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// parentsOf returns the jobs that a spec must wait for, by what their names mean
// now, and the names of the services among them.
func (x *jobIndex) parentsOf(owner string, spec *job.Spec) (parents []record.Parent, services []string) {
	whole := *spec
	whole.EachTask = "" // its tasks wait one by one
	for _, name := range whole.Parents() {
		parent := x.meant(ownedName{owner, name})
		if parent == nil {
			continue // it was there at submission, and has been pruned since
		}
		parents = append(parents, record.Parent{ID: parent.id, Name: name})
		if parent.asService() != nil && spec.When[name] == "" {
			services = append(services, name)
		}
	}
	return parents, services
}

// sourcesOf names the jobs whose outputs a spec reads.
func sourcesOf(spec *job.Spec) []string {
	reads := *spec
	reads.After = nil
	return reads.Parents()
}

// bindParents ties a new spec to the jobs that its names mean now.
func (j *jobState) bindParents() {
	jobs := &j.core.jobs
	j.waitsFor, j.servicesUsed = jobs.parentsOf(j.owner.Name, j.spec())
	if name := j.spec().EachTask; name != "" {
		j.readFrom(record.Parent{ID: jobs.latest(j.ownedName().sibling(name)).id, Name: name})
	}
}

// changeInputs gives the job a copy of its inputs, since effects may share the old ones.
func (j *jobState) changeInputs() *record.Inputs {
	j.inputs = new(*cmp.Or(j.inputs, &record.Inputs{}))
	j.save()
	return j.inputs
}

func (j *jobState) readFrom(source record.Parent) {
	inputs := j.changeInputs()
	inputs.Sources = slices.DeleteFunc(slices.Clone(inputs.Sources), func(p record.Parent) bool { return p.Name == source.Name })
	inputs.Sources = append(inputs.Sources, source)
}

// reader returns a job that reads this one's outputs and that matches, or nil.
func (j *jobState) reader(matches func(*jobState) bool) *jobState {
	for _, child := range j.core.jobs.children[j.name] {
		if child.inputs.Source(j.name) == j.id && matches(child) {
			return child
		}
	}
	return nil
}

// leadsTo reports whether following parents from names of target's owner reaches
// target, perhaps by way of other users' services. Jobs that are being submitted count as there.
func (x *jobIndex) leadsTo(names []string, target *jobState, together map[string]*NewJob) bool {
	seen := map[ownedName]bool{}
	var reaches func(owner string, names []string) bool
	reaches = func(owner string, names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			n := ownedName{owner, name}
			j, submitted := x.meant(n), together[name]
			if j == target || n == target.ownedName() || seen[n] {
				return !seen[n]
			}
			seen[n] = true
			if submitted != nil && (owner == target.owner.Name || (submitted.Spec.Service != nil && (j == nil || j.asService() != nil))) {
				return reaches(target.owner.Name, submitted.Spec.Parents())
			}
			return j != nil && !j.ended() && reaches(j.owner.Name, j.spec().Parents())
		})
	}
	return reaches(target.owner.Name, names)
}

func (j *jobState) markChildrenChanged() {
	for _, child := range j.core.jobs.children[j.name] {
		if !child.ended() {
			child.markChanged()
		}
	}
}

// checkParents strikes off the parents that let the job run. Since that is stored
// with the child, the parent may be pruned afterwards, unless the child reads its outputs.
func (j *jobState) checkParents() {
	if j.halted != "" || len(j.waitsFor) == 0 {
		return
	}
	jobs, spec := &j.core.jobs, j.spec()
	j.waitsFor = slices.DeleteFunc(j.waitsFor, func(p record.Parent) bool {
		parent := jobs.byID[p.ID]
		if parent == nil || !parent.meets(spec.When[p.Name]) {
			return false
		}
		if p.Name != spec.EachTask && slices.Contains(sourcesOf(spec), p.Name) {
			j.readFrom(p) // only now are its outputs complete
		}
		j.save()
		return true
	})
	if halt, why := jobs.judgeParents(j.waitsFor, spec); halt != "" {
		j.kind.parentFailed(halt, why)
	}
}

// meets reports whether the job has done what a child waits for.
func (j *jobState) meets(when job.When) bool {
	switch when {
	case job.WhenEnded:
		return j.ended()
	case job.WhenFailed:
		return j.failedHereOrBefore()
	}
	return j.kind.letsChildrenRun()
}

// failedHereOrBefore lets an alarm after a pipeline's last job ring for a failure of any of them.
func (j *jobState) failedHereOrBefore() bool {
	return j.state() == status.Failed || (j.ended() && j.halted == record.HaltParent && j.haltedByFailure)
}

// judgeParents returns how to halt a job that one of its parents will never let run, and why. Otherwise it returns nothing.
func (x *jobIndex) judgeParents(parents []record.Parent, spec *job.Spec) (record.Halt, string) {
	for _, p := range parents {
		if halt, why := x.judgeParent(p, spec.When[p.Name]); halt != "" {
			return halt, why
		}
	}
	return "", ""
}

func (x *jobIndex) judgeParent(p record.Parent, when job.When) (record.Halt, string) {
	parent := x.byID[p.ID]
	if parent == nil {
		return record.HaltParent, fmt.Sprintf("it runs after %s, which was deleted", p.Name)
	}
	if !parent.ended() || parent.meets(when) {
		return "", ""
	}
	did := map[status.State]string{status.Succeeded: "succeeded", status.Failed: "failed", status.Cancelled: "was cancelled", status.Skipped: "was skipped"}[parent.state()]
	switch {
	case when == job.WhenFailed:
		return record.HaltSkipped, fmt.Sprintf("it runs only if %s fails, which %s", p.Name, did)
	case parent.state() == status.Skipped:
		return record.HaltSkipped, fmt.Sprintf("it runs after %s, which %s", p.Name, did)
	}
	return record.HaltParent, fmt.Sprintf("it runs after %s, which %s", p.Name, did)
}

// anyParentFailed reports whether a job that this one still waits for, whole or task by task, has failed.
func (j *jobState) anyParentFailed() bool {
	parents := append(slices.Clip(j.waitsFor), record.Parent{ID: j.inputs.Source(j.spec().EachTask)})
	return slices.ContainsFunc(parents, func(p record.Parent) bool {
		parent := j.core.jobs.byID[p.ID]
		return parent != nil && parent.failedHereOrBefore()
	})
}

// parentsAllow reports whether the job's parents let this version launch. The
// version that a service falls back on does not wait for those of its successor.
func (v *version) parentsAllow() bool {
	return (len(v.job.waitsFor) == 0 || v == v.job.kind.fallback()) && v.unavailableService() == ""
}

// reopen takes back the job's halt and its end, and those of the children that were halted because of it.
func (j *jobState) reopen() {
	jobs := &j.core.jobs
	j.halted, j.haltMessage, j.haltedByFailure = "", "", false
	if j.ended() && !j.started.IsZero() {
		j.idle.known += j.core.clock.Since(j.endedAt)
	}
	if j.ended() {
		j.core.schedules.JobReopened(j.scheduleFullName(), j.id)
	}
	j.endedAt, j.readyAt = time.Time{}, time.Time{}
	j.save()
	j.awaitRetriedSources()
	for _, child := range jobs.children[j.name] {
		if reader := jobs.batch(child.id); reader != nil {
			reader.sourceReopened(j)
		}
		if child.owner != j.owner || (child.halted != record.HaltParent && child.halted != record.HaltSkipped) {
			continue
		}
		if halt, _ := jobs.judgeParents(child.waitsFor, child.spec()); halt == "" && jobs.latest(child.ownedName()) == child && !child.hasLaterFiring() && child.missingSource() == "" {
			child.reopen()
		}
	}
}

// missingSource names a job whose outputs this one reads and that has been deleted, or returns "".
func (j *jobState) missingSource() string {
	for _, name := range sourcesOf(j.spec()) {
		if id := j.inputs.Source(name); id != 0 && j.core.jobs.byID[id] == nil {
			return name
		}
	}
	return ""
}

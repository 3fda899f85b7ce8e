package core

import (
	"fmt"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// parentsOf returns the jobs that the names in a spec's `after` mean now, and the names of the services among them.
func (x *jobIndex) parentsOf(spec *job.Spec) (parents []record.Parent, services []string) {
	for _, name := range spec.After {
		parent := x.latest(name)
		if parent == nil {
			continue // it was there at submission, and has been pruned since
		}
		parents = append(parents, record.Parent{ID: parent.id, Name: name})
		if x.service(name) != nil {
			services = append(services, name)
		}
	}
	return parents, services
}

// leadsTo reports whether following `after` from the names reaches target. Jobs that are being submitted count as there.
func (x *jobIndex) leadsTo(names []string, target string, together map[string]*NewJob) bool {
	seen := map[string]bool{}
	var reaches func(name string) bool
	reaches = func(name string) bool {
		if name == target || seen[name] {
			return name == target
		}
		seen[name] = true
		if submitted := together[name]; submitted != nil {
			return slices.ContainsFunc(submitted.Spec.After, reaches)
		}
		j := x.unfinished(name)
		return j != nil && slices.ContainsFunc(j.spec().After, reaches)
	}
	return slices.ContainsFunc(names, reaches)
}

func (j *jobState) markChildrenChanged() {
	for _, child := range j.core.jobs.children[j.name] {
		if !child.ended() {
			child.markChanged()
		}
	}
}

// checkParents strikes off the parents that let the job run. Since that is
// stored with the child, the parent may be pruned afterwards.
func (j *jobState) checkParents() {
	if j.halted != "" {
		return
	}
	jobs, before := &j.core.jobs, len(j.waitsFor)
	j.waitsFor = slices.DeleteFunc(j.waitsFor, func(p record.Parent) bool {
		parent := jobs.byID[p.ID]
		return parent != nil && parent.kind.letsChildrenRun()
	})
	if len(j.waitsFor) < before {
		j.save()
	}
	if why := jobs.failedParent(j.waitsFor); why != "" {
		j.kind.parentFailed(why)
	}
}

// failedParent says which of the parents will never succeed, or returns "".
func (x *jobIndex) failedParent(parents []record.Parent) string {
	for _, p := range parents {
		switch parent := x.byID[p.ID]; {
		case parent == nil:
			return fmt.Sprintf("it runs after %s, which was deleted", p.Name)
		case parent.state() == status.Failed:
			return fmt.Sprintf("it runs after %s, which failed", p.Name)
		case parent.state() == status.Cancelled:
			return fmt.Sprintf("it runs after %s, which was cancelled", p.Name)
		}
	}
	return ""
}

// parentsAllow reports whether the job's parents let this version launch. The
// version that a service falls back on does not wait for those of its successor.
func (v *version) parentsAllow() bool {
	return (len(v.job.waitsFor) == 0 || v == v.job.kind.fallback()) && v.unavailableService() == ""
}

// reopen takes back the job's halt and its end, and those of the children that were cancelled because of it.
func (j *jobState) reopen() {
	jobs := &j.core.jobs
	j.halted, j.haltMessage = "", ""
	if j.ended() && !j.started.IsZero() {
		j.idle += j.core.clock.Since(j.endedAt)
	}
	j.endedAt, j.readyAt = time.Time{}, time.Time{}
	j.save()
	for _, child := range jobs.children[j.name] {
		if child.halted == record.HaltParent && jobs.latest(child.name) == child && jobs.failedParent(child.waitsFor) == "" {
			child.reopen()
		}
	}
}

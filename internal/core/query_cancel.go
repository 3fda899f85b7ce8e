package core

import (
	"slices"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// consequencesOfCancel names the jobs that would be cancelled or skipped with this
// one, and those that would go on but lack it as a service.
func (j *jobState) consequencesOfCancel() (cancelled, stranded []string) {
	if j.ended() || j.halted != "" {
		return nil, nil
	}
	children := j.core.jobs.children
	falling, falls := []*jobState{j}, map[*jobState]bool{j: true}
	for i := 0; i < len(falling); i++ { // the list grows meanwhile
		parent := falling[i]
		for _, child := range children[parent.name] {
			// A job with a version to fall back on loses only its change.
			if child.needs(parent) && !falls[child] && !child.ended() && child.halted == "" && child.kind.fallback() == nil {
				falling, falls[child], cancelled = append(falling, child), true, append(cancelled, child.nameFor(j.owner.Name))
			}
		}
	}
	for _, child := range children[j.name] {
		if j.asService() != nil && !falls[child] && !child.ended() && child.halted == "" && slices.Contains(child.servicesUsed, j.name) {
			stranded = append(stranded, child.nameFor(j.owner.Name))
		}
	}
	return cancelled, stranded
}

// needs reports whether the job waits for a parent, whole or task by task, in a way that the parent's cancellation would end.
func (j *jobState) needs(parent *jobState) bool {
	if j.spec().EachTask == parent.name && j.inputs.Source(parent.name) == parent.id {
		return true
	}
	return j.spec().When[parent.name] != job.WhenEnded && slices.ContainsFunc(j.waitsFor, func(p record.Parent) bool { return p.ID == parent.id })
}

package core

// This file keeps a job from passing off what it made of earlier inputs as
// current, when the job that it reads from is submitted again or retried.

import (
	"fmt"
	"slices"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// sourcesInUse returns the names of the submitted jobs from which an unfinished
// submitted job reads, directly or not. They are not made anew, even if they have
// ended, since that job would go on with the earlier outputs. So they must be unchanged.
func (x *jobIndex) sourcesInUse(jobs []NewJob) (map[string]bool, error) {
	digests, inUse := map[string]string{}, map[string]bool{}
	for i := range jobs {
		digests[jobs[i].Spec.Name] = jobs[i].Digest
	}
	var changedSource func(reader *jobState) string
	changedSource = func(reader *jobState) string {
		for _, name := range sourcesOf(reader.spec()) {
			source, bound := x.latest(reader.ownedName().sibling(name)), reader.inputs.Source(name)
			digest, submitted := digests[name]
			switch {
			case source == nil && !submitted:
			case source == nil, bound != 0 && bound != source.id, submitted && digest != source.current.Digest:
				return name
			case submitted && !inUse[name]:
				inUse[name] = true
				if changed := changedSource(source); changed != "" {
					return changed
				}
			}
		}
		return ""
	}
	for i := range jobs {
		if reader := x.unfinished(jobs[i].ownedName()); reader != nil {
			if name := changedSource(reader); name != "" {
				return nil, Refuse(ErrConflict, "job %s is unfinished, and works on the outputs of an earlier job %s; cancel %[1]s or wait for it, then submit again", reader.name, name)
			}
		}
	}
	return inUse, nil
}

// readsAllOf reports whether the job takes the outputs of a whole job, as one with `when: ended` may although that can still be retried.
func (j *jobState) readsAllOf(source *jobState) bool {
	spec := j.spec()
	inFiles := slices.ContainsFunc(spec.JobFiles, func(f job.OutputsOf) bool { return f.Job == source.name })
	return j.inputs.Source(source.name) == source.id && (inFiles || spec.EachOutput != nil && spec.EachOutput.Job == source.name)
}

// awaitRetriedSources has the job wait again for those that it reads, and whose outputs are no longer complete.
func (j *jobState) awaitRetriedSources() {
	for _, name := range sourcesOf(j.spec()) {
		source := j.core.jobs.byID[j.inputs.Source(name)]
		waits := slices.ContainsFunc(j.waitsFor, func(p record.Parent) bool { return p.Name == name })
		if source != nil && !source.ended() && j.readsAllOf(source) && !waits {
			j.waitsFor = append(slices.Clip(j.waitsFor), record.Parent{ID: source.id, Name: name})
			j.save()
		}
	}
}

// sourceReopened is for a job that runs after one which has just been retried.
func (b *batch) sourceReopened(source *jobState) {
	if !b.readsAllOf(source) {
		return
	}
	listed := b.spec().EachOutput != nil && b.spec().EachOutput.Job == source.name && (!b.totalUnknown || b.listing != nil)
	if listed || b.tally.In(status.Succeeded)+b.tally.In(status.Running) > 0 {
		b.outdated = fmt.Sprintf("it read the outputs of %s before that job was retried, and keeps what it made of them", source.name)
		b.save()
	}
	if !b.ended() {
		b.awaitRetriedSources()
	}
}

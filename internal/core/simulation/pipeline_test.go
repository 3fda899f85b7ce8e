package simulation

import (
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/coretest"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// hungryMiB is what the command hungry needs.
const hungryMiB = 256

// addPipelineKeys gives a batch job some of what pipelines have, perhaps with an earlier job as its parent.
func (w *world) addPipelineKeys(spec *job.Spec, earlier []core.NewJob) {
	if spec.Service != nil || spec.Executor != nil || w.crowded || w.chance(0.4) {
		return
	}
	spec.Cache = w.chance(0.3)
	switch w.random.IntN(6) {
	case 0:
		spec.Command.Shell, spec.Resources.MaxMemMiB = hungry, pick(w, 200.0, 300)
	case 1:
		spec.RetryOn = []string{pick(w, "1", "75")}
	case 2:
		spec.Outputs, spec.RequiredOutputs = []string{"out"}, []string{"out"}
	}
	if w.chance(0.3) {
		spec.KeepFailed = []string{"log"}
	}
	if len(earlier) == 0 {
		return
	}
	parent := pick(w, earlier...).Spec
	if parent.Service != nil {
		return
	}
	switch spec.After = nil; w.random.IntN(6) {
	case 0, 1, 2:
		spec.EachTask, spec.Count = parent.Name, 0
	case 3:
		spec.EachOutput, spec.Count = &job.OutputsOf{Job: parent.Name}, 0
	case 4:
		spec.JobFiles = []job.OutputsOf{{Job: parent.Name, Match: pick(w, "", "out")}}
		if w.chance(0.4) {
			spec.After, spec.When = []string{parent.Name}, map[string]job.When{parent.Name: job.WhenEnded}
		}
	case 5:
		spec.After, spec.When = []string{parent.Name}, map[string]job.When{parent.Name: pick(w, job.WhenFailed, job.WhenEnded)}
	}
}

func (p *process) listOutputs(request core.ListOutputs) {
	p.referee.checkSources(request.Version, request.Inputs, 0)
	p.later(p.between(0, 2*time.Second), func() {
		answer := core.Listed{Request: request, Table: "table", Rows: p.random.IntN(5)}
		if answer.Rows == 0 {
			answer.Error = "no output matches"
		}
		p.logf("job %d has %d outputs to go through", request.Job, answer.Rows)
		p.seen["outputs listed"]++
		p.step(answer)
	})
}

func (p *process) lookUp(request core.Lookup) {
	for _, index := range request.Indexes {
		p.referee.checkSources(request.Version, request.Inputs, index)
	}
	p.later(p.between(0, time.Second), func() {
		answer := core.LookedUp{Request: request}
		for _, index := range request.Indexes {
			hit := p.chance(0.5)
			answer.Results = append(answer.Results, core.CacheResult{Hit: hit, Why: "changed"})
			key := coretest.Key{Job: request.Job, Number: index}
			p.referee.inCache[key] = p.referee.inCache[key] || hit
		}
		p.logf("the cache says of %d.%v: %v", request.Job, request.Indexes, answer.Results)
		p.step(answer)
	})
}

// checkSources sees that all the outputs which a task reads are on disk.
func (r *referee) checkSources(version *record.Version, inputs *record.Inputs, index int) {
	spec := &version.Spec
	if own, ok := r.disk.Jobs[version.Job]; !ok || own.Halt != "" {
		return // it was cancelled in the same commit, so its sources may be gone
	}
	for _, name := range spec.Parents() {
		source, ok := r.disk.Jobs[inputs.Source(name)]
		switch {
		case slices.Contains(spec.After, name):
		case !ok:
			r.failf("task %d of %s reads the outputs of %s, which is not there", index, spec.Name, name)
		case name == spec.EachTask && r.disk.Tasks[coretest.Key{Job: source.ID, Number: index}].Result != status.Succeeded:
			r.failf("task %d of %s goes ahead before that of %s has succeeded", index, spec.Name, name)
		case name != spec.EachTask && source.Tally.Succeeded < source.Total:
			r.failf("task %d of %s goes ahead before %s has succeeded", index, spec.Name, name)
		case name == spec.EachTask && source.Ended.IsZero():
			r.seen["task ahead of its parent job"]++
		}
	}
}

// checkWhen is for a launch of a job that waits for another to fail or to end.
func (r *referee) checkWhen(launch *core.Launch, parent *record.Job, when job.When) {
	r.seen["launch when "+string(when)]++
	if r.user.anyRetry {
		return // the parent may have been reopened since
	}
	if parent.Ended.IsZero() || (when == job.WhenFailed && parent.Halt == "" && parent.Tally.Failed == 0) {
		r.failf("%s is launched, though %s has not %s", launch.Attempt, parent.Name, when)
	}
}

// checkRetryRules holds a task's failures against retry_on and max_mem.
func (r *referee) checkRetryRules(t *record.Task) {
	j := r.disk.Jobs[t.Job]
	spec := r.specOf(j.ID, j.Version)
	if len(t.Attempts) == 0 || r.user.retried[fullName(&j)] {
		return
	}
	last := t.Attempts[len(t.Attempts)-1]
	mem := float64(last.Resources.Mem) / 1000
	switch {
	case last.Outcome != status.OutcomeFailed:
	case last.Code == "memory" && mem < spec.Resources.MaxMemMiB:
		if r.seen["memory doubled"]++; t.Result == status.Failed || t.MemMiB != min(2*mem, spec.Resources.MaxMemMiB) {
			r.failf("task %d.%d ran out of %v MiB, and is %q with %v", t.Job, t.Index, mem, t.Result, t.MemMiB)
		}
	case last.Code != "" && len(spec.RetryOn) > 0 && !slices.Contains(spec.RetryOn, last.Code) && t.Result != status.Failed:
		r.failf("task %d.%d is retried after %s, which is not in retry_on", t.Job, t.Index, last.Code)
	}
}

// neglectedFollower names a task that stays cancelled for the sake of a parent task which has succeeded since.
func (w *world) neglectedFollower(j *record.Job) bool {
	parent := j.Inputs.Source(w.referee.specOf(j.ID, j.Version).EachTask)
	if parent == 0 || (j.Halt != "" && j.Halt != record.HaltParent) || w.user.stopped[fullName(j)] {
		return false
	}
	for index := range j.Total {
		own, opened := w.disk.Tasks[coretest.Key{Job: j.ID, Number: index}]
		if (!opened || own.Result == status.Cancelled) && w.disk.Tasks[coretest.Key{Job: parent, Number: index}].Result == status.Succeeded {
			return true
		}
	}
	return false
}

func (r *referee) isFollower(id record.JobID) bool {
	return r.specOf(id, r.disk.Jobs[id].Version).EachTask != ""
}

package simulation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// user submits jobs and meddles with them.
type user struct {
	specs []job.Spec
	// owners has that of each spec.
	owners []string
	// unsubmitted counts the groups of jobs that are not on disk yet.
	unsubmitted int
	changes     int
	// cancelled and retried are by full name.
	cancelled, retried map[string]bool
	// stopped names the jobs that have ever been halted for a reason of their own, or had single tasks retried.
	stopped  map[string]bool
	anyRetry bool
}

func (w *world) planWork() {
	w.user.cancelled, w.user.retried, w.user.stopped = map[string]bool{}, map[string]bool{}, map[string]bool{}
	for group := range 1 + w.random.IntN(2) + len(w.team.owners)/4 {
		var jobs []core.NewJob
		for range 1 + w.random.IntN(pick(w, 3, 4)) {
			spec := w.inventJob()
			if len(jobs) > 0 && w.chance(0.3) {
				spec.After = []string{pick(w, jobs...).Spec.Name}
			}
			w.addWorkers(&spec)
			w.addContainer(&spec)
			w.addPipelineKeys(&spec, jobs)
			owner := w.chooseOwner(&spec, jobs)
			w.shareName(&spec, owner)
			if spec.Service != nil {
				w.addPace(spec.Service)
				w.addAutoscale(&spec)
				w.planOperations(spec)
			}
			w.user.specs, w.user.owners = append(w.user.specs, spec), append(w.user.owners, owner)
			jobs = append(jobs, core.NewJob{Spec: spec, Owner: owner, Digest: spec.Name})
		}
		if w.planSchedule(jobs) {
			continue
		}
		w.useOthersService(&jobs[0], len(w.user.specs)-len(jobs))
		w.user.unsubmitted++
		w.after(time.Duration(group)*w.between(0, w.stormEnds/2), func() { w.submit(jobs) })
	}
	for range pick(w, 0, 0, 1, 4) {
		w.after(w.between(0, w.stormEnds), w.crashInstance)
	}
	for range w.random.IntN(7) {
		w.after(w.between(0, w.stormEnds), w.meddle)
	}
}

func (w *world) inventJob() job.Spec {
	spec := job.Spec{Name: "j" + strconv.Itoa(len(w.user.specs)), Priority: pick(w, 0, 0, 1),
		Resources: job.Resources{CPUs: pick(w, 0.5, 1, 1, 1.3), MemMiB: 128}}
	if w.chance(0.3) {
		spec.Ports = pick(w, []string{"http"}, []string{"http", "admin"})
	}
	if !w.roomy && w.chance(0.25) {
		spec.Constraints = []job.Constraint{{Field: "hostname", Operator: job.Unique}}
	}
	services := len(slices.DeleteFunc(slices.Clone(w.user.specs), func(s job.Spec) bool { return s.Service == nil }))
	if w.crowded {
		return w.inventCrowdingJob(spec.Name, services == 0)
	}
	if services < 2 && w.chance(0.25) {
		spec.Command.Shell, spec.Resources.CPUs, spec.Ports = server, 0.25, []string{"http"}
		spec.Service = w.inventService()
		return spec
	}
	spec.Count = 1 + w.random.IntN(7)
	spec.Command.Shell = pick(w, quick, quick, slow, slow, slow, flaky, flaky, pick(w, missingFile, forbidden, slow))
	spec.Retries, spec.MaxRunning, spec.MaxFailures = pick(w, 0, 1, 2), pick(w, 0, 0, 1, 3), pick(w, 0, 0, 0, 2)
	spec.OnLost = pick(w, job.OnLostRetry, job.OnLostRetry, job.OnLostFail)
	switch w.random.IntN(7) {
	case 0, 1:
		spec.Outputs = []string{"out"}
	case 2:
		spec.Executor = &job.File{Path: "executor"}
	case 3: // large, and likely to need a hold
		spec.Count, spec.Resources.CPUs, spec.Priority = min(spec.Count, 2), 3, 2
	case 4:
		spec.Timeout = job.Duration(5 * time.Minute)
		spec.Constraints = append(spec.Constraints, job.Constraint{Field: "rack", Operator: job.Equal, Values: []string{"x"}})
	}
	return spec
}

// addContainer puts some jobs under Docker, and fixes a port of some batch jobs.
func (w *world) addContainer(spec *job.Spec) {
	if spec.Executor == nil && w.chance(0.25) {
		spec.Image, spec.Containerizer = "image", job.ContainerizerDocker
	}
	if len(spec.Ports) > 0 && spec.Service == nil && spec.Executor == nil && !w.roomy && w.chance(0.3) {
		spec.PortSettings = map[string]job.Port{spec.Ports[len(spec.Ports)-1]: {Host: fixedPort}}
	}
}

func (w *world) inventService() *job.Service {
	return &job.Service{Instances: 2, Drain: job.Duration(2 * time.Second), RolloutTimeout: job.Duration(40 * time.Second),
		Health: pick(w, nil, &job.Health{Port: "http"})}
}

// inventCrowdingJob gives a service and batch jobs the same shape.
func (w *world) inventCrowdingJob(name string, service bool) job.Spec {
	spec := job.Spec{Name: name, Resources: job.Resources{CPUs: 2, MemMiB: 128}, Ports: []string{"http"}, Priority: pick(w, 0, 0, 0, 1)}
	if service {
		spec.Command.Shell, spec.Service = server, w.inventService()
	} else {
		spec.Command.Shell, spec.Count, spec.OnLost = slow, 2+w.random.IntN(6), job.OnLostRetry
	}
	return spec
}

// submit tries until the jobs are on disk, which is when a real submit is answered.
func (w *world) submit(jobs []core.NewJob) {
	if w.storedJob(jobs[0].Owner, jobs[0].Spec.Name) != nil {
		w.user.unsubmitted--
		return
	}
	if p := w.process; p != nil {
		if _, err := p.core.Find(caller.Caller{Name: cmp.Or(jobs[0].Owner, record.FirstAdmin)}, jobs[0].Spec.Name); err != nil {
			w.logSpecs("submit", jobs...)
			p.step(core.Submit{Jobs: jobs})
		}
	}
	w.after(2*time.Second, func() { w.submit(jobs) })
}

func (w *world) logSpecs(verb string, jobs ...core.NewJob) {
	for i := 0; w.tracing && i < len(jobs); i++ {
		text, _ := json.Marshal(jobs[i].Spec)
		w.logf("user: %s %s %s", verb, jobs[i].Owner, text)
	}
}

func (w *world) meddle() {
	chosen, p := w.random.IntN(len(w.user.specs)), w.process
	spec := w.user.specs[chosen]
	j := w.storedJob(w.user.owners[chosen], spec.Name)
	if p == nil || j == nil {
		return
	}
	w.user.changes++
	changed := core.NewJob{Spec: spec, Owner: j.Owner, Digest: fmt.Sprint(spec.Name, "-", w.user.changes)}
	var input core.Input
	switch choice := w.random.IntN(10); {
	case choice == 0 || (choice < 3 && spec.Service == nil):
		input, w.user.cancelled[fullName(j)] = core.Cancel{Job: j.ID}, true
		w.after(w.between(0, 5*time.Second), func() { w.retry(fullName(j), nil) })
	case choice == 3 && spec.Service == nil && w.user.unsubmitted == 0:
		input = core.Delete{Job: j.ID}
	case spec.Service == nil:
		changed.Spec.Command.Shell, changed.Spec.Resources.MemMiB = quick, 64
		w.retry(fullName(j), pick(w, nil, &changed))
		return
	case choice < 4:
		input = core.Scale{Job: j.ID, Instances: 1 + w.random.IntN(3-len(spec.Constraints))}
	default:
		w.change(spec, j)
		return
	}
	w.logf("user: %T%+v", input, input)
	p.step(core.Asked{User: "ann", Command: input})
}

func (w *world) change(spec job.Spec, j *record.Job) {
	if now, err := w.process.core.Job(w.clock(), j.ID); err != nil || now.State.Ended() {
		return
	}
	w.user.changes++
	changed := core.NewJob{Spec: spec, Owner: j.Owner, Digest: fmt.Sprint(spec.Name, "-", w.user.changes)}
	// Only a service that has worked is given a broken version, so that there is one to go back to.
	if j.Stable != 0 && w.chance(0.3) {
		changed.Spec.Command.Shell = brokenServer
	} else if w.chance(0.2) {
		changed.Digest = spec.Name
	}
	w.logSpecs("change", changed)
	w.process.step(core.Submit{Jobs: []core.NewJob{changed}})
}

// retry waits for the retry before it to be stored, as the real command does.
func (w *world) retry(name string, mended *core.NewJob) {
	p, j := w.process, w.storedJob(record.SplitName(name))
	if p == nil || j == nil || p.committing != nil || w.now > w.stormEnds {
		return
	}
	retry := core.Retry{Job: j.ID, Tasks: w.disk.TasksOf(j.ID, status.Failed, status.Cancelled), Ended: p.core.Unsuccessful(j.ID), Mended: mended}
	if mended == nil && len(retry.Tasks) > 0 && w.chance(0.3) {
		retry.Tasks, retry.OnlyThese, w.user.stopped[name] = retry.Tasks[:1], true, true
		if j.Halt != "" && j.Next < j.Total && w.chance(0.5) {
			retry.Tasks = []record.Task{{Job: j.ID, Index: j.Total - 1}} // whose turn never came
		}
	}
	w.logf("user: retry %s, mended: %v, one task: %v", name, mended != nil, retry.OnlyThese)
	w.user.retried[name], w.user.anyRetry = true, true
	w.referee.retrying(retry.Tasks)
	if !p.step(core.Asked{User: "ann", Command: retry}) {
		w.referee.retrying(nil)
	}
}

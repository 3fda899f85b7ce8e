package simulation

import (
	"slices"
	"strings"
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/coretest"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// heardOffer is an offer as the core has been told of it. The numbers count events.
type heardOffer struct {
	*offer
	heardAt                   time.Duration
	heard, rescinded, answers int
	executors                 []string
}

func (r *referee) hearingOfOffers(event *sched.Event) {
	r.heardCount++
	for _, message := range event.Offers.GetOffers() {
		o := r.offers[message.ID.Value]
		o.heard, o.heardAt = r.heardCount, r.now
		for _, id := range message.ExecutorIDs {
			o.executors = append(o.executors, id.Value)
		}
		r.kept = append(r.kept, o)
	}
	if event.Rescind != nil {
		o := r.offers[event.Rescind.OfferID.Value]
		if o.rescinded = r.heardCount; r.letGo(o) && r.now-o.heardAt > 4*time.Second {
			r.seen["held offer rescinded"]++
		}
	}
}

func (r *referee) letGo(o *heardOffer) (wasKept bool) {
	i := slices.Index(r.kept, o)
	if i >= 0 {
		r.kept = slices.Delete(r.kept, i, i+1)
	}
	return i >= 0
}

// spending checks an ACCEPT against its offers as the core knew them.
func (r *referee) spending(call *core.Call) {
	var left resources
	var newest *heardOffer
	for _, id := range call.OfferIDs {
		o := r.offers[id]
		r.letGo(o)
		if o.answers++; call.Type == sched.Call_ACCEPT && (o.answers > 1 || o.agent.id != call.AgentID) {
			r.failf("offer %s is accepted after it was answered, or for another agent", id)
		}
		if left = left.plus(o.resources); newest == nil || o.heard > newest.heard {
			newest = o
		}
	}
	if call.Type != sched.Call_ACCEPT {
		return
	}
	for _, id := range call.OfferIDs {
		if o := r.offers[id]; o.rescinded != 0 && o.rescinded < newest.heard {
			r.failf("offer %s is used after it was rescinded", id)
		}
	}
	executors, forExecutors := slices.Clone(newest.executors), resources{}
	for i := range call.Launches {
		launch := &call.Launches[i]
		need := readResources(launch.Resources)
		if !left.holds(need) {
			r.failf("%s overspends its offers", launch.Attempt)
		}
		left = left.minus(need)
		r.checkPlacement(launch, need, newest)
		if launch.ExecutorID != "" && !slices.Contains(executors, launch.ExecutorID) {
			executors, forExecutors = append(executors, launch.ExecutorID), forExecutors.plus(readResources(launch.ExecutorResources))
		}
	}
	if left = left.minus(forExecutors); left.cpus+left.reserved < 0 || left.mem < 0 {
		r.failf("the offers %v have no room for their executors", call.OfferIDs)
	}
}

func (r *referee) checkPlacement(launch *core.Launch, got resources, o *heardOffer) {
	spec := &launch.Version.Spec
	mem := float64(got.mem) / 1000
	if launch.Worker {
		mem -= core.WorkerOverhead
	}
	if float64(got.cpus+got.reserved)/1000 != spec.Resources.CPUs || mem < spec.Resources.MemMiB || mem > max(spec.Resources.MemMiB, spec.Resources.MaxMemMiB) || len(launch.Ports) != len(spec.Ports) {
		r.failf("%s does not get what it asks for", launch.Attempt)
	}
	for i, name := range spec.Ports {
		if fixed := spec.PortSettings[name].Host; fixed != 0 && launch.Ports[i] != fixed {
			r.failf("%s does not get its fixed port", launch.Attempt)
		}
	}
	for _, constraint := range spec.Constraints {
		if constraint.Field == "rack" && o.agent.rack != constraint.Values[0] {
			r.failf("%s is in the wrong rack", launch.Attempt)
		}
	}
	if r.calm && o.unfiltered && launch.Waited > 10*time.Second {
		r.failf("%s waited %v for one of our own filters to run out", launch.Attempt, launch.Waited)
	}
	mayUseUpPorts, bound := spec.EachTask != "" && len(spec.Ports) > 0, 2*time.Second
	if spec.EachOutput != nil || len(spec.JobFiles) > 0 {
		bound *= 2 // for the listing of outputs
	}
	if r.roomy && !mayUseUpPorts && spec.Workers != job.WorkersAlways && spec.Command.Shell != instant && spec.MaxRunning == 0 && len(spec.After) == 0 && spec.Executor == nil && launch.Waited > bound {
		r.failf("%s waited %v, with room all the while", launch.Attempt, launch.Waited)
	}
}

// stepped runs after each step of the core.
func (r *referee) stepped(c *core.Core, effects *core.Effects) {
	for _, note := range effects.Notes {
		if strings.Contains(note.Text, "displaces nothing") {
			if r.seen["room made in vain"]++; r.calm {
				r.failf("tasks were killed for one that did not get their room")
			}
		}
	}
	if len(r.kept) > 0 && r.now-r.kept[0].heardAt > core.MaxHold+r.timekeeper.setBack {
		r.failf("offer %s is kept past the bound", r.kept[0].id)
	}
	if len(r.unconfirmed) > 0 && c.Totals().Ready {
		for id := range r.unconfirmed {
			if isCurrent(c, id) {
				r.failf("the core is ready before Mesos has spoken of all its attempts")
			}
		}
		clear(r.unconfirmed)
	}
	if effects.DirectoryChanged {
		directory := c.Directory()
		if r.noteServices(directory); r.calm {
			r.checkFloors(directory)
		}
	}
}

// checkFloors sees that no rollout or scaling drops a service below what it had and still wants.
func (r *referee) checkFloors(directory *status.Directory) {
	for i := range r.user.specs {
		name := r.user.specs[i].Name
		service, ok := directory.Services[name]
		if j := r.storedService(name); !ok || j == nil || r.user.cancelled[fullName(j)] || r.crashed[name] || r.user.specs[i].Preemptible {
			continue
		}
		healthy, floor := r.reallyHealthy(name, &service), min(r.floors[name], service.Wanted)
		if healthy < floor {
			r.seen["rollout without room"]++
		}
		if healthy < floor-r.allowedDown(r.user.specs[i].Service) {
			r.failf("service %s is down to %d healthy instances of %d", name, healthy, floor)
		}
		r.floors[name] = max(floor, min(healthy, service.Wanted))
	}
}

// reallyHealthy counts the instances that are listed as healthy and do work.
func (r *referee) reallyHealthy(name string, service *status.Service) (count int) {
	for _, instance := range service.Instances {
		if instance.Health == status.HealthHealthy && slices.ContainsFunc(r.agent(instance.AgentID).runs, func(run *run) bool {
			return run.attempt.Name == name && run.attempt.Index == instance.Index && run.serves()
		}) {
			count++
		}
	}
	return count
}

// atRest runs when all that the core knows is on disk.
func (r *referee) atRest(c *core.Core) {
	for _, o := range r.kept {
		if o.agent != r.kept[0].agent && r.config.MaxLaunching == 0 { // at a slow pace, many wait their turn
			r.failf("offers of two agents are kept: %s and %s", r.kept[0].id, o.id)
		}
	}
	if !r.uncounted {
		return
	}
	r.uncounted = false
	var want status.Counts
	inWorkers := 0
	for _, t := range r.disk.Tasks {
		if last := len(t.Attempts) - 1; last >= 0 && t.Attempts[last].Outcome == "" {
			if t.Attempts[last].Worker != "" {
				inWorkers++
			} else if !t.Attempts[last].Ended.IsZero() {
				want.Saving++
			}
		}
	}
	for _, j := range r.disk.Jobs {
		counts := r.count(&j)
		want.Running, want.Pending = want.Running+counts.Running, want.Pending+counts.Pending
		if j.Total > 0 {
			want.Succeeded, want.Failed, want.Cancelled = want.Succeeded+counts.Succeeded, want.Failed+counts.Failed, want.Cancelled+counts.Cancelled
			want.Skipped, want.Cached = want.Skipped+counts.Skipped, want.Cached+counts.Cached
		}
	}
	want.Total = want.Pending + want.Running + want.Ended()
	got := c.Totals().Tasks
	if queued := want.Running - got.Running; queued > 0 && queued <= inWorkers { // it is not stored which of those have started
		want.Running, want.Pending = got.Running, want.Pending+queued
	}
	if got != want {
		r.failf("the core counts %+v, and the records %+v", got, want)
	}
}

// count goes by the records of a job's tasks alone.
func (r *referee) count(j *record.Job) (counts status.Counts) {
	for index := range max(j.Total, j.Next) {
		switch t, ok := r.disk.Tasks[coretest.Key{Job: j.ID, Number: index}]; {
		case t.Result == status.Succeeded:
			if counts.Succeeded++; t.Cached {
				counts.Cached++
			}
		case !ok && j.Halt == record.HaltSkipped:
			counts.Skipped++
		case t.Result == status.Failed:
			counts.Failed++
		case t.Result == status.Cancelled, !ok && (j.Halt != "" || j.OnlyOpenTasks):
			counts.Cancelled++
		case len(t.Attempts) > 0 && t.Attempts[len(t.Attempts)-1].Outcome == "":
			counts.Running++
		default:
			counts.Pending++
		}
	}
	return counts
}

// checkJob checks a job's record against those of its tasks, and its limits.
func (r *referee) checkJob(j *record.Job) {
	counts, spec := r.count(j), &r.disk.Versions[coretest.Key{Job: j.ID, Number: j.Version}].Spec
	switch {
	case counts.Succeeded != j.Tally.Succeeded || counts.Failed != j.Tally.Failed:
		r.failf("job %s has the tally %+v, and its tasks %+v", j.Name, j.Tally, counts)
	case !j.Ended.IsZero() && counts.Pending+counts.Running > 0:
		r.failf("job %s has ended before its tasks", j.Name)
	case spec.MaxFailures > 0 && counts.Failed >= spec.MaxFailures && j.Halt == "" && !r.user.retried[fullName(j)]:
		r.failf("job %s goes on past max_failures", j.Name)
	}
	grouped := 0
	for _, group := range j.Failures {
		if grouped += group.Count; group.LastLine != "" {
			r.seen["failures grouped by last line"]++
		}
	}
	if spec.Service == nil && grouped != counts.Failed {
		r.failf("job %s has %d failed tasks, and the groups %+v", j.Name, counts.Failed, j.Failures)
	}
	r.user.stopped[fullName(j)] = r.user.stopped[fullName(j)] || (j.Halt != "" && j.Halt != record.HaltParent)
	if j.Halt == record.HaltSkipped {
		r.seen["job skipped"]++
	}
	if j.NoWorkers != "" {
		r.seen["auto gave up on workers"]++
	}
	if spec.Service != nil {
		r.checkServiceRecord(j, spec.Service)
	}
	var hosts []string
	for i := range j.Next + j.WorkersMade {
		index := i
		if i >= j.Next {
			index += record.FirstWorkerIndex - j.Next
		}
		t := r.disk.Tasks[coretest.Key{Job: j.ID, Number: index}]
		if spec.Service == nil && (t.Failures > spec.Retries+1 || t.Losses > core.MaxLosses) {
			r.failf("task %d.%d has had %d failures and %d losses", j.ID, index, t.Failures, t.Losses)
		}
		if last := len(t.Attempts) - 1; last >= 0 && t.Attempts[last].Ended.IsZero() && t.Attempts[last].Worker == "" {
			host := t.Attempts[last].Agent.Hostname
			if len(spec.Constraints) > 0 && spec.Constraints[0].Field == "hostname" && slices.Contains(hosts, host) {
				r.failf("job %s has two tasks on %s, which is to be unique", j.Name, host)
			}
			hosts = append(hosts, host)
		}
	}
	if spec.MaxRunning > 0 && len(hosts) > spec.MaxRunning {
		r.failf("job %s runs %d tasks, past max_running", j.Name, len(hosts))
	}
}

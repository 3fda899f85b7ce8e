package simulation

import (
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/coretest"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// referee holds the core to its promise. It looks at the disk, at what crosses
// the wire and at what is really so, and never inside the core.
type referee struct {
	*world
	attempts map[record.AttemptID]*attempt
	// rounds has each task's attempts since the user last asked for a retry, and lives all of them.
	rounds, lives map[coretest.Key][]*attempt
	mayReopen     map[coretest.Key]bool
	removed       map[string]bool // frameworks
	// ends has the terminal updates that the core must acknowledge, by task id.
	ends map[string]*mesos.TaskStatus
	// unconfirmed are the attempts that Mesos has not spoken of in this subscription.
	unconfirmed map[record.AttemptID]bool

	offers map[string]*heardOffer
	// kept are the offers that the core has heard of and not answered.
	kept       []*heardOffer
	heardCount int
	// uncounted is set when the disk has changed since counts were compared with it.
	uncounted bool
	// floors are how many healthy instances each service must keep in a calm seed.
	floors map[string]int
	// mostWanted and stalls are over a service's whole life. instancesMade and restartsBelow are as last stored.
	mostWanted, stalls           map[string]int
	instancesMade, restartsBelow map[record.JobID]int
	// inCache has the tasks of which the cache has said that it has them.
	inCache map[coretest.Key]bool
	// crashed names the services that have lost an instance by their own fault.
	crashed map[string]bool
	// hasFitSince is how long each waiting task has had room to go to.
	hasFitSince map[coretest.Key]time.Duration
}

// attempt is what is known of an attempt that has been on disk.
type attempt struct {
	id        record.AttemptID
	framework string
	agentID   string
	run       *run
	// worker is the attempt of the worker that it was given to, if any.
	worker *attempt
	sent   bool
	// toldEnded is set once the core has heard that it is over, and graceEnds once that it is out of reach.
	toldEnded, toldFailed          bool
	graceEnds                      time.Duration
	outcome                        status.Outcome
	saved, saveFailed, sandboxGone bool
}

func newReferee(w *world) referee {
	return referee{world: w, attempts: map[record.AttemptID]*attempt{}, rounds: map[coretest.Key][]*attempt{}, lives: map[coretest.Key][]*attempt{},
		mostWanted: map[string]int{}, stalls: map[string]int{}, instancesMade: map[record.JobID]int{}, restartsBelow: map[record.JobID]int{},
		mayReopen: map[coretest.Key]bool{}, removed: map[string]bool{}, ends: map[string]*mesos.TaskStatus{},
		unconfirmed: map[record.AttemptID]bool{}, offers: map[string]*heardOffer{}, floors: map[string]int{}, crashed: map[string]bool{}, inCache: map[coretest.Key]bool{}}
}

func keyOf(id record.AttemptID) coretest.Key { return coretest.Key{Job: id.Job, Number: id.Index} }

func (r *referee) processEnded() {
	r.subscriptionEnded()
	clear(r.mayReopen)
	clear(r.team.displacements)
}

func (r *referee) subscriptionEnded() {
	r.kept = nil
	clear(r.unconfirmed)
}

func (r *referee) retrying(tasks []record.Task) {
	clear(r.mayReopen)
	for _, t := range tasks {
		r.mayReopen[coretest.Key{Job: t.Job, Number: t.Index}] = true
	}
}

// isCurrent reports whether the core shows an attempt as running.
func isCurrent(c *core.Core, id record.AttemptID) bool {
	if id.IsWorker() {
		return false
	}
	view, _ := c.Tasks(id.Job, "", id.Index, 1)
	return len(view.Open) > 0 && view.Open[0].State == status.Running && view.Open[0].Phase != "saving" &&
		view.Open[0].Record.Attempts[len(view.Open[0].Record.Attempts)-1].Number == id.Number
}

// hearing notes an event just before the core gets it.
func (r *referee) hearing(c *core.Core, event *sched.Event) {
	r.hearingOfOffers(event)
	if event.Type == sched.Event_SUBSCRIBED {
		for id, a := range r.attempts {
			if a.outcome == "" && a.worker == nil && isCurrent(c, id) {
				r.unconfirmed[id] = true
			}
		}
	}
	if event.Update == nil {
		return
	}
	s := &event.Update.Status
	id, _ := record.ParseAttemptID(s.TaskID.Value)
	a, state := r.attempts[id], s.GetState()
	delete(r.unconfirmed, id)
	switch {
	case a == nil:
		r.failf("Mesos was asked about %s before it was on disk", id)
	case state == mesos.TASK_UNREACHABLE || state == mesos.TASK_UNKNOWN:
		if a.graceEnds == 0 || isCurrent(c, id) {
			a.graceEnds = r.agent(a.agentID).removedAt + r.config.UnreachableGrace
		}
	case s.GetReason() == mesos.REASON_INVALID_OFFERS && a.run != nil:
		// That is said of a second copy of its ACCEPT.
	case isTerminal(state):
		a.toldEnded = true
		a.toldFailed = a.toldFailed || (state == mesos.TASK_FAILED && len(s.UUID) == 0)
		if len(s.UUID) > 0 {
			r.ends[s.TaskID.Value] = s
		}
	}
}

func (r *referee) answered(call *core.Call, fate core.Fate) {
	for i := range call.Launches {
		if fate == core.NotApplied {
			r.attempts[call.Launches[i].Attempt].toldEnded = true
		}
	}
}

// sending checks that nothing leaves before its cause is on disk.
func (r *referee) sending(call *core.Call) {
	r.seen["call "+call.Type.String()]++
	r.spending(call)
	for i := range call.Launches {
		launch := &call.Launches[i]
		a := r.attempts[launch.Attempt]
		switch {
		case a == nil:
			r.failf("%s is launched before it is on disk", launch.Attempt)
		case a.sent:
			r.failf("%s is launched twice", a.id)
		}
		a.sent = true
		if !launch.Worker {
			r.checkParents(launch)
		}
	}
	id, _ := record.ParseAttemptID(call.TaskID)
	if call.Type == sched.Call_KILL && r.attempts[id].outcome != "" {
		r.seen["stray killed"]++
	} else if call.Type == sched.Call_KILL {
		r.checkKill(id)
	}
	if end := r.ends[call.TaskID]; call.Type == sched.Call_ACKNOWLEDGE && end != nil && slices.Equal(end.UUID, call.UUID) {
		r.checkEndIsStored(r.attempts[id], end.GetState())
	}
}

func (r *referee) checkParents(launch *core.Launch) {
	r.checkSources(launch.Version, launch.Inputs, launch.Attempt.Index)
	for _, name := range launch.Version.Spec.After {
		switch parent := r.parentOf(launch.Attempt.Job, name); {
		case parent == nil: // deleted
		case launch.Version.Spec.When[name] != "":
			r.checkWhen(launch, parent, launch.Version.Spec.When[name])
		case isService(parent) && launch.ServiceEnv[job.ServiceVariable(name, "http")] == "":
			r.failf("%s is launched without an address of %s", launch.Attempt, name)
		case parent.Tally.Succeeded < parent.Total:
			r.failf("%s is launched before %s has succeeded", launch.Attempt, name)
		}
	}
}

func (r *referee) checkEndIsStored(a *attempt, state mesos.TaskState) {
	t := r.disk.Tasks[keyOf(a.id)]
	if len(t.Attempts) == 0 || t.Result != "" {
		return
	}
	switch last := &t.Attempts[len(t.Attempts)-1]; {
	case last.Number != a.id.Number:
	case last.Ended.IsZero():
		r.failf("the end of %s is acknowledged before it is on disk", a.id)
	case state == mesos.TASK_FINISHED && last.Outcome != "" && len(a.run.spec.Outputs) == 0 && !a.run.spec.Cache && slices.Contains(r.rounds[keyOf(a.id)], a):
		r.failf("%s has finished, but is to run again", a.id)
	}
}

// launched is told when the master takes a launch.
func (r *referee) launched(run *run) {
	a := r.attempts[run.attempt]
	if a.run != nil || (a.toldEnded && a.outcome != "") {
		r.failf("%s is launched after all", a.id)
	}
	a.run = run
}

// started holds on_lost: fail against what really ran.
func (r *referee) started(run *run) {
	round := r.rounds[keyOf(run.attempt)]
	if run.spec.OnLost != job.OnLostFail || !slices.Contains(round, r.attempts[run.attempt]) {
		return
	}
	for _, other := range round {
		if other.run != nil && other.run.started && !other.run.failedItself && !other.toldFailed {
			r.failf("%s starts after %s did, though on_lost is fail", run.id, other.id)
		}
	}
}

// storing checks a task's record against the one that it replaces.
func (r *referee) storing(t *record.Task) {
	key := coretest.Key{Job: t.Job, Number: t.Index}
	r.checkVictim(t)
	if before := r.disk.Tasks[key]; before.Result != "" {
		if revived := before.Result == status.Cancelled && len(before.Attempts) == 0 && r.isFollower(t.Job) && r.user.anyRetry; revived {
			r.seen["task revived with its parent task"]++
		} else if !r.mayReopen[key] {
			r.failf("task %d.%d had the result %q, and is written again", t.Job, t.Index, before.Result)
		}
		r.seen["task retried by the user"]++
		delete(r.mayReopen, key)
		delete(r.rounds, key)
	}
}

// stored checks what a commit has brought.
func (r *referee) stored(writes *record.Writes) {
	for i := range writes.Tasks {
		t := &writes.Tasks[i]
		if j, ok := r.disk.Jobs[t.Job]; ok {
			r.checkTask(j.Name, t)
		}
	}
	for i := range writes.Jobs {
		if _, ok := r.disk.Jobs[writes.Jobs[i].ID]; ok {
			r.checkJob(&writes.Jobs[i])
		}
	}
	r.checkTeam(writes)
	r.uncounted = r.uncounted || !writes.Empty()
}

func (r *referee) checkTask(name string, t *record.Task) {
	r.forgetReturned(name, t)
	for i := range t.Attempts {
		stored := &t.Attempts[i]
		id := record.AttemptID{Name: name, Job: t.Job, Index: t.Index, Number: stored.Number}
		a := r.attempts[id]
		if a == nil {
			a = &attempt{id: id, framework: stored.FrameworkID, agentID: stored.Agent.ID}
			if worker, ok := record.ParseAttemptID(stored.Worker); ok {
				a.worker = r.attempts[worker]
			}
			r.admit(a)
		}
		if t.Index >= record.FirstWorkerIndex {
			a.outcome = stored.Outcome
			return
		}
		if stored.Outcome != a.outcome {
			r.checkOutcome(a, stored)
		}
		if stored.Outcome == "" && (t.Result != "" || i < len(t.Attempts)-1) {
			r.failf("%s is left without an outcome", id)
		}
	}
	succeeded := len(t.Attempts) > 0 && t.Attempts[len(t.Attempts)-1].Outcome == status.OutcomeSucceeded
	if t.Cached {
		r.seen["task cached"]++
		succeeded = r.inCache[coretest.Key{Job: t.Job, Number: t.Index}]
	}
	r.checkRetryRules(t)
	if succeeded != (t.Result == status.Succeeded) {
		r.failf("task %d.%d has the result %q, which its last attempt does not bear out", t.Job, t.Index, t.Result)
	}
}

// admit is the promise itself: a further attempt needs Mesos's word on each earlier one.
func (r *referee) admit(a *attempt) {
	key := keyOf(a.id)
	for _, earlier := range r.lives[key] {
		if earlier.worker != nil && !earlier.toldEnded {
			earlier = earlier.worker // word of the worker's end is word of all that it held
		}
		pastGrace := earlier.graceEnds != 0 && earlier.graceEnds <= r.now
		if !earlier.toldEnded && !pastGrace && !r.removed[earlier.framework] {
			r.failf("%s is launched while %s may still be running", a.id, earlier.id)
		}
	}
	r.attempts[a.id] = a
	r.lives[key], r.rounds[key] = append(r.lives[key], a), append(r.rounds[key], a)
}

func (r *referee) checkOutcome(a *attempt, stored *record.Attempt) {
	ran, wrong := a.run != nil && a.run.started, false
	switch stored.Outcome {
	case "":
		r.seen["attempt taken back"]++
	case status.OutcomeSucceeded:
		wrong = !ran || a.run.state != mesos.TASK_FINISHED || (len(a.run.spec.Outputs) > 0 && !a.saved)
	case status.OutcomeFailed:
		unhealthy := ran && a.run.healthy != nil && !*a.run.healthy
		wrong = (!ran || !a.run.failedItself) && !unhealthy && !a.toldFailed && !a.saveFailed
	case status.OutcomeDropped:
		wrong = ran
	case status.OutcomeLost:
		wrong = r.calm && a.worker == nil
	}
	if wrong || a.outcome == status.OutcomeSucceeded {
		r.failf("%s is recorded as %q (%s), which is not what happened", a.id, stored.Outcome, stored.Cause)
	}
	a.outcome = stored.Outcome
	if a.outcome != "" {
		r.seen["attempt "+string(a.outcome)]++
	}
	if stored.WrittenOff {
		r.seen["attempt written off"]++
	}
	if stored.SecondHand {
		r.seen["end by hearsay"]++
	}
}

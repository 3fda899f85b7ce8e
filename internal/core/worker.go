package core

import (
	"cmp"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/core/mesosstatus"
	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// worker is one worker. Towards Mesos it is a task with one attempt, which is
// launched, reconciled and killed as any other. It is no task of its job for users.
type worker struct {
	pool *workerPool
	id   record.AttemptID
	// name is the id as text.
	name string
	// own is its attempt in Mesos. Once that has ended, the worker lasts only as long as it holds attempts.
	own *liveAttempt
	// held are the attempts that it has been given and that have not ended, oldest first.
	held []*liveAttempt

	// connection is zero while there is none.
	connection    int
	everConnected bool
	// since is when it last started, connected, disconnected, finished a task or ended.
	since     time.Time
	leaseEnds time.Time
	// leaving is set once it gets no more tasks, and toldToExit once it has none left.
	leaving, toldToExit bool
	// tooLate is set if it was sent away for not dialling in.
	tooLate bool
	// wantsKill is set once it has asked to be ended by Mesos.
	wantsKill bool
	// hungry and spare say where its pool counts it.
	hungry, spare bool

	// order is the place of its order among the effects of the commit with the number orderCommit.
	order, orderCommit int
}

func (w *worker) core() *Core { return w.pool.core }
func (w *worker) gone() bool  { return w.own.State() == attempt.Ended }

// nextOrder returns what it is told after the next commit, to add to. It must be connected.
func (w *worker) nextOrder() *Order {
	c := w.core()
	then := c.onceStored()
	if w.orderCommit != c.unsaved.number {
		w.order, w.orderCommit = len(then.Orders), c.unsaved.number
		then.Orders = append(then.Orders, Order{Worker: w.id, Connection: w.connection})
	}
	return &then.Orders[w.order]
}

func (x *jobIndex) worker(id record.AttemptID) *worker {
	if b := x.batch(id.Job); b != nil && b.name == id.Name {
		return b.workers.byIndex[id.Index]
	}
	return nil
}

// WorkerLaunch returns what a worker was launched with, apart from its room, or nothing if there is no such worker.
func (c *Core) WorkerLaunch(id record.AttemptID) Launch {
	if w := c.jobs.worker(id); w != nil {
		return w.own.launch()
	}
	return Launch{}
}

// attempt returns the attempt with an id if the worker holds it, or nil.
func (w *worker) attempt(id record.AttemptID) *liveAttempt {
	if a := w.core().jobs.liveAttempt(id); a != nil && a.worker == w {
		return a
	}
	return nil
}

func (r WorkerConnected) apply(c *Core) error {
	w := c.jobs.worker(r.Worker)
	if w == nil || w.gone() || r.Connection <= w.connection {
		return Refuse(ErrNotFound, "worker %s is no longer wanted", r.Worker)
	}
	w.connection, w.everConnected, w.toldToExit, w.orderCommit = r.Connection, true, false, 0
	w.pool.workerConnected()
	for _, a := range slices.Clone(w.held) {
		switch a.returnAsked = false; {
		case !slices.Contains(r.Holds, a.id()):
			a.returned()
		case a.StopReason() != attempt.NotStopping:
			w.sendKill(a)
		}
	}
	if w.leaving {
		w.askForQueueBack(0)
	}
	w.changed()
	return nil
}

func (r WorkerDisconnected) apply(c *Core) error {
	if w := c.jobs.worker(r.Worker); w != nil && w.connection == r.Connection {
		if w.connection = 0; w.gone() {
			w.loseHeldAttempts()
		}
		w.changed()
	}
	return nil
}

func (r WorkerReported) apply(c *Core) error {
	w := c.jobs.worker(r.Worker)
	if w == nil {
		return nil
	}
	if r.SavingError != "" || len(r.Ended) > 0 {
		w.pool.lastSavingError = r.SavingError
	}
	if r.Leaving {
		w.wantsKill = true
		w.leave()
	}
	for i := range r.Ended {
		if a := w.attempt(r.Ended[i].Attempt); a != nil {
			a.endInWorker(&r.Ended[i])
		}
		if w.connection != 0 {
			order := w.nextOrder()
			order.Forget = append(order.Forget, r.Ended[i].Attempt)
		}
	}
	for _, start := range r.Started {
		if a := w.attempt(start.Attempt); a != nil {
			a.handle(attempt.Event{Kind: attempt.IsRunning, FirstHand: true, At: start.At})
		}
	}
	for _, id := range r.Returned {
		// After an older connection's word, the same id may have been given to it again.
		if a := w.attempt(id); a != nil && r.Connection == w.connection {
			a.returned()
		}
	}
	if len(r.Ended) > 0 || len(w.held) == 0 {
		w.changed()
	}
	return nil
}

// changed has the pool look at the worker when the job settles.
func (w *worker) changed() {
	w.since = w.core().clock.Now()
	w.pool.review(w)
}

// assign gives the worker the job's next task.
func (w *worker) assign() {
	c, own := w.core(), w.own
	t := own.task.version.nextTask()
	t.launches++
	a := &liveAttempt{Machine: attempt.NewInWorker(), task: t, number: t.launches, worker: w, seat: own.seat,
		address: own.address, frameworkID: own.frameworkID, ports: own.ports, launched: clock.MomentOf(c.clock.Now())}
	a.seat.Demand = t.version.demand
	t.current, w.held = a, append(w.held, a)
	t.job.placement.WaitingSince = c.clock.Now()
	t.save()
	launch := a.launch()
	for _, name := range t.version.Spec.Ports {
		launch.Ports = append(launch.Ports, own.ports[name])
	}
	order := w.nextOrder()
	order.Assign = append(order.Assign, launch)
}

// askForQueueBack asks for the attempts that have not started, apart from the first so many that it holds.
func (w *worker) askForQueueBack(keep int) {
	for _, a := range w.held[min(keep, len(w.held)):] {
		if a.State() == attempt.Assigned && !a.returnAsked && w.connection != 0 {
			a.returnAsked = true
			order := w.nextOrder()
			order.Return = append(order.Return, a.id())
		}
	}
}

// sendKill does nothing while there is no connection: the next one repeats it.
func (w *worker) sendKill(a *liveAttempt) {
	if w.connection != 0 {
		order := w.nextOrder()
		order.Kill = append(order.Kill, a.id())
	}
}

// leave lets the worker finish the task that it has started, and then exit.
func (w *worker) leave() {
	if !w.leaving {
		w.leaving = true
		w.askForQueueBack(0)
		w.pool.review(w)
	}
}

// returned takes back an attempt that never started, as if it had not been made.
func (a *liveAttempt) returned() {
	t := a.task
	if a.State() != attempt.Assigned {
		a.giveUp(attempt.Ending{Way: attempt.Gone, Cause: "its worker no longer has it"})
		return
	}
	a.worker.held, t.current = without(a.worker.held, a), nil
	t.launches--
	t.save()
	t.runAgain(0, t.job.lastRetryCause)
}

// endInWorker ends an attempt whose files have come home already.
func (a *liveAttempt) endInWorker(result *WorkerResult) {
	mesosstatus.ExplainDockerKill(&result.Ending, a.spec())
	t, ending := a.task, result.Ending
	if ending.Way != attempt.FailedToLaunch {
		a.handle(attempt.Event{Kind: attempt.IsRunning, FirstHand: true, At: result.Started})
	}
	if failure, missing := a.missingOutput(result.Unmatched, ending.Message); missing && ending.Way == attempt.Succeeded {
		ending = failure
	}
	switch {
	case ending.Way == attempt.Succeeded:
		t.job.keepOutputs(result.Manifest, result.Unmatched)
	case result.Manifest == nil:
	case result.Manifest.Failed && t.job.kind.savesFiles(t, ending):
		t.job.keepOutputs(result.Manifest, nil)
	case result.Manifest.Logs != nil:
		t.job.keepOutputs(&record.Manifest{Attempt: result.Attempt, Failed: true, Logs: result.Manifest.Logs}, nil)
	}
	a.cpuSeconds, a.peakMemMiB = float32(result.CPUSeconds), float32(result.PeakMemMiB)
	a.worker.pool.usage.Add(result.Ended.Sub(result.Started), result.CPUSeconds, result.PeakMemMiB)
	a.handle(attempt.Event{Kind: attempt.Exited, FirstHand: true, At: result.Ended, Ending: ending})
}

// The next three make a worker the owner of its own attempt.

func (w *worker) savesFiles(*task, attempt.Ending) bool { return false }

func (w *worker) attemptChanged(*liveAttempt, *attempt.Event) {
	if w.since.IsZero() && w.own.Progress() >= attempt.Starting {
		w.changed()
	}
}

func (w *worker) attemptEnded(t *task, _ *placement.Seat, ending attempt.Ending) {
	t.result = status.Succeeded // any result makes the store forget a worker
	t.version.openTasks--
	if !w.everConnected {
		w.pool.workerNeverConnected(w, ending)
	}
	w.leave()
	// Results may still be on their way, and they count for more than what Mesos says.
	if w.connection == 0 || ending.Way == attempt.WrittenOff {
		w.loseHeldAttempts()
	}
	w.changed()
}

// loseHeldAttempts ends what a worker that has gone still held. Only the task that was running is blamed.
func (w *worker) loseHeldAttempts() {
	own, held := w.own.Ending(), slices.Clone(w.held)
	blamed := max(slices.IndexFunc(held, func(a *liveAttempt) bool { return a.State() == attempt.Running }), 0)
	for i, a := range held {
		w.sendKill(a) // under some launchers a worker outlives its Mesos task
		ending := attempt.Ending{Way: attempt.Gone, Cause: "its worker ended: " + cmp.Or(own.Cause, "exit status 0"), Message: own.Message,
			Excused: own.Excused || i != blamed}
		overLimit := own.Code == attempt.CodeMemory || own.Code == attempt.CodeDisk
		switch {
		case own.Way == attempt.WrittenOff:
			ending.Way, ending.Cause, a.graceEnds = own.Way, own.Cause, w.own.graceEnds
		case a.StopReason() != attempt.NotStopping:
			ending = attempt.Ending{Way: attempt.Killed}
		case overLimit && i == blamed && (a.State() == attempt.Running || len(held) == 1):
			ending = own
		}
		if a.State() != attempt.Ended {
			a.giveUp(ending)
		}
	}
}

package core

import (
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

const (
	// workerWatch is how often a pool that has workers looks at the clock and at other work.
	workerWatch = 100 * time.Millisecond
	// workerLease is how long a worker keeps its room before it is offered to other frameworks again.
	workerLease = time.Minute
	// workerLinger is how long an idle worker waits for tasks that are not ready yet.
	workerLinger = time.Second
	// workerConnectTime is how long a worker that has started may take to dial in.
	workerConnectTime = 15 * time.Second
	// workerExitTime is how long a worker may take to exit, and to hand in results once Mesos says that it has.
	workerExitTime = 5 * time.Second
	// restAfterGivingWay lets the room of several workers add up. Else a new one would take each part, and give way in turn.
	restAfterGivingWay = time.Second
)

// Wake looks at each worker.
func (p *workerPool) Wake() {
	c := p.core
	p.markChanged()
	if c.clock.Due(p.restsUntil) {
		p.restsUntil = time.Time{}
	}
	leaving := 0
	for _, w := range slices.Clone(p.byAge) {
		w.watch()
		if w.leaving && !w.gone() {
			leaving++
		}
	}
	p.giveWay(leaving)
}

func (w *worker) watch() {
	c, p := w.core(), w.pool
	unchanged := c.clock.Since(w.since)
	switch {
	case w.gone():
		if unchanged >= workerExitTime {
			w.loseHeldAttempts()
			p.review(w)
		}
	case w.toldToExit:
		if unchanged >= workerExitTime {
			w.own.kill(attempt.Retired)
		}
	case w.connection == 0:
		w.watchAbsent(unchanged)
	case c.clock.Due(w.leaseEnds) || (len(w.held) == 0 && unchanged >= workerLinger):
		w.leave()
	case unchanged >= workerWatch && (p.spare > 0 || unchanged >= 4*p.typicalRun):
		w.askForQueueBack(1) // its task is a slow one, and those behind it are better off elsewhere
	}
}

// watchAbsent has Mesos kill a worker that we cannot talk to. One that may be at
// work gets the grace period, and its attempts are not lost until Mesos has answered.
func (w *worker) watchAbsent(absent time.Duration) {
	c := w.core()
	switch {
	case w.pool.stopReason != attempt.NotStopping && w.leaving:
		w.own.kill(w.pool.stopReason)
	case w.since.IsZero(): // it has not started
	case len(w.held) == 0 && absent >= workerConnectTime:
		w.tooLate = w.tooLate || !w.leaving
		w.leave()
	case absent >= c.config.UnreachableGrace:
		w.leave()
		w.own.kill(attempt.Silent)
	}
}

// dismiss ends a worker that holds nothing.
func (w *worker) dismiss() {
	switch {
	case w.toldToExit:
	case w.connection == 0 || w.wantsKill:
		w.own.kill(attempt.Retired)
	default:
		w.nextOrder().Exit, w.toldToExit, w.since = true, true, w.core().clock.Now()
	}
}

// giveWay lets workers go whose room other work has a better right to. It is not
// known how much that needs, so their number doubles for as long as it goes on waiting.
func (p *workerPool) giveWay(leaving int) {
	before := leaving
	for _, w := range slices.Backward(p.byAge) {
		if leaving-before > p.giveWayAtOnce {
			break
		}
		if !w.leaving && p.core.placer.ShouldGiveWay(&w.own.seat, leaving, w.seatsSoonFree) {
			w.leave()
			leaving++
		}
	}
	p.giveWayAtOnce = 2 * (leaving - before)
	if leaving > before && !p.resting() {
		p.restsUntil = p.core.clock.In(restAfterGivingWay)
	}
}

// seatsSoonFree counts the worker, and the pool's others on its agent that are not in the middle of a slow task.
func (w *worker) seatsSoonFree() int {
	c, count := w.core(), 1
	for _, a := range c.attempts.onAgent[w.own.seat.Agent] {
		other := a.task.worker
		if other != nil && other != w && other.pool == w.pool && (len(other.held) == 0 || c.clock.Since(other.since) < restAfterGivingWay) {
			count++
		}
	}
	return count
}

// stop kills the attempts in the pool's workers. Workers that are connected exit
// by themselves after that, so that the results which they hold come home.
func (p *workerPool) stop(why attempt.StopReason) {
	p.stopReason = max(p.stopReason, why)
	for _, w := range p.byAge {
		for _, a := range w.held {
			a.kill(why)
		}
		if w.leave(); w.connection == 0 && !w.gone() {
			w.own.kill(why)
		}
	}
}

func (p *workerPool) waitingReason() string {
	switch {
	case len(p.byAge) > p.spare && p.waiting() == 0 && p.kind.counts().Pending > 0:
		return "its tasks wait in the queues of its workers"
	case p.mode() != job.WorkersAlways || p.waiting() == 0:
	case p.failure != "" && (len(p.byAge) == p.spare || p.resting()):
		return p.failure + "; it is tried again, since the job has workers: always"
	case p.resting() && p.waiting() > p.spare:
		return "its workers have just made room for other work"
	case p.spare > 0 && !p.wantsWorker():
		return "waiting for its workers to start"
	}
	return ""
}

func (p *workerPool) describe(described *status.Job) {
	described.Workers, described.Used = len(p.byAge), p.usage.Describe(p.spec().Resources)
	if p.hasGivenUp() && p.mode() == job.WorkersAuto {
		described.NoWorkers = p.failure
	}
}

func (p *workerPool) store(stored *record.Job) {
	if stored.WorkersMade = p.made; p.hasGivenUp() {
		stored.NoWorkers = p.failure
	}
	p.usage.Store(stored)
}

func (p *workerPool) restore(stored *record.Job) {
	if p.made, p.failure = stored.WorkersMade, stored.NoWorkers; p.failure != "" {
		p.failedInARow = maxFailedWorkers
	}
	p.usage.Restore(stored)
}

// restoreWorker goes on with a stored worker, which will dial in again if it is alive.
func (p *workerPool) restoreWorker(v *version, stored *record.Task) {
	t := p.newWorkerTask(v, stored.Index)
	t.launches = 1
	own := t.resumeAttempt(&stored.Attempts[0], attempt.Restore(false))
	p.add(t.worker, own)
	t.worker.everConnected = true
	t.worker.changed()
	if p.killsItsTasks() {
		p.stopReason = attempt.Cancelled
	}
}

// restoreHeld puts a stored attempt back into its worker. If that has ended, it gets one that has no attempt of its own.
func (p *workerPool) restoreHeld(a *liveAttempt, workerName string) {
	id, _ := record.ParseAttemptID(workerName)
	if a.worker = p.byIndex[id.Index]; a.worker == nil {
		a.worker = &worker{pool: p, name: workerName}
		return
	}
	a.worker.held = append(a.worker.held, a)
	p.countSpare(a.worker)
}

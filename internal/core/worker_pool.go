package core

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/core/tally"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

const (
	// A job in the mode auto gets workers once provingRuns tasks have run, while
	// they are short and many wait. Each worker should get tasksPerWorker of them.
	provingRuns    = 4
	shortTask      = 2 * time.Second
	manyTasks      = 64
	tasksPerWorker = 8

	// A worker is given about workAhead beyond the task that it runs, which outlasts a commit.
	workAhead     = 50 * time.Millisecond
	maxTasksAhead = 64
	// maxTasksAheadInAll bounds the memory of a job with thousands of workers.
	maxTasksAheadInAll = 32_768

	// maxFailedWorkers in a row end the use of workers in the mode auto, even if some have worked.
	maxFailedWorkers = 3
)

// workerPool is the workers of a batch job. It starts them and feeds them, and worker_watch.go ends them.
type workerPool struct {
	*jobState
	byIndex map[int]*worker
	byAge   []*worker
	// made counts all that there have been.
	made int
	// hungry may have room for more tasks. spare counts those that are starting or idle.
	hungry []*worker
	spare  int

	// typicalRun is a moving average over measuredRuns attempts.
	typicalRun   time.Duration
	measuredRuns int
	usage        tally.Usage

	// anyConnected shows that workers can run. failedInARow have ended without
	// connecting, the last for the reason in failure.
	anyConnected bool
	failedInARow int
	failure      string
	// restsUntil is set while it starts no worker. The alarm clears it.
	restsUntil time.Time

	// stopReason is set while all its tasks are to be killed.
	stopReason attempt.StopReason
	// giveWayAtOnce is how many workers may leave for other work at the next look.
	giveWayAtOnce int
	alarm         clock.Alarm
}

func (p *workerPool) mode() job.Workers {
	if byDefault := p.core.config.Workers; byDefault != "" {
		return p.spec().WorkerMode(byDefault)
	}
	return job.WorkersNever
}

// waiting counts the tasks that a worker could be given now.
func (p *workerPool) waiting() int {
	v := p.current
	if !p.mayLaunch() || p.paused() || !v.parentsAllow() {
		return 0
	}
	if p.kind.hasUnopenedTasks(v) {
		return len(v.ready) + p.tally.Total - p.nextIndex
	}
	return len(v.ready)
}

func (p *workerPool) wantsWorker() bool {
	mode := p.mode()
	if mode == job.WorkersNever || p.resting() || p.atMaxRunning() || p.waiting() <= p.spare {
		return false
	}
	if mode == job.WorkersAlways {
		return true
	}
	short := p.measuredRuns >= provingRuns && p.typicalRun < shortTask
	many := p.waiting() >= max(manyTasks, tasksPerWorker*(len(p.byAge)+1))
	// Until one has connected there is only one, so that little is lost if they cannot.
	return short && many && !p.hasGivenUp() && (p.anyConnected || len(p.byAge) == 0)
}

func (p *workerPool) resting() bool    { return !p.restsUntil.IsZero() }
func (p *workerPool) hasGivenUp() bool { return p.failedInARow >= maxFailedWorkers }

// allowsPlainTasks is true in the mode auto even beside workers: plain tasks then get the room that no worker fits.
func (p *workerPool) allowsPlainTasks() bool { return p.mode() != job.WorkersAlways }

func (p *workerPool) noteRun(took time.Duration) {
	p.measuredRuns++
	p.typicalRun += (took - p.typicalRun) / time.Duration(min(p.measuredRuns, 16))
}

// workerStarter is the [placement.Tasks] behind a version's demand for workers.
type workerStarter struct {
	pool    *workerPool
	version *version
}

// demandFor returns a version's demand for workers, which ranks before its demand for plain tasks.
func (p *workerPool) demandFor(v *version) *placement.Demand {
	if v.workerDemand == nil {
		spec := v.Spec
		spec.Resources.MemMiB += WorkerOverhead
		v.workerDemand, _ = p.placement.NewDemand(&spec, workerStarter{p, v}) // the same constraints have been checked before
		v.workerDemand.MarkAsWorkers()
	}
	return v.workerDemand
}

func (s workerStarter) Ready() bool                        { return s.version == s.pool.current && s.pool.wantsWorker() }
func (s workerStarter) Aversion(*placement.Agent) int      { return 0 }
func (s workerStarter) ExecutorID([]mesos.Resource) string { return "" }

// Waiting is zero in the mode auto, where the demand for plain tasks speaks for them.
func (s workerStarter) Waiting() int {
	if s.pool.allowsPlainTasks() {
		return 0
	}
	return s.version.Waiting() - s.pool.spare
}

func (s workerStarter) Launch(grant placement.Grant) {
	p := s.pool
	t := p.newWorkerTask(s.version, record.FirstWorkerIndex+p.made)
	p.made++
	t.launchOn(grant)
	p.add(t.worker, t.current)
}

func (p *workerPool) newWorkerTask(v *version, index int) *task {
	t := &task{job: p.jobState, version: v, index: index, worker: &worker{pool: p}, readySince: clock.MomentOf(p.core.clock.Now())}
	t.alarm.Owner = t
	v.openTasks++
	return t
}

func (p *workerPool) add(w *worker, own *liveAttempt) {
	if p.byIndex == nil {
		p.byIndex, p.alarm.Owner = map[int]*worker{}, p
	}
	w.own, w.id, w.leaseEnds = own, own.id(), p.core.clock.In(workerLease)
	w.name = w.id.String()
	p.byIndex[w.id.Index], p.byAge = w, append(p.byAge, w)
	p.core.jobs.workers++
	p.review(w)
}

// review counts a worker anew, and has it fed or let go when the job settles.
func (p *workerPool) review(w *worker) {
	p.countSpare(w)
	if !w.hungry {
		w.hungry, p.hungry = true, append(p.hungry, w)
	}
	p.markChanged()
}

func (p *workerPool) countSpare(w *worker) {
	if w.spare {
		p.spare--
	}
	if w.spare = len(w.held) == 0 && !w.leaving && (w.connection != 0 || !w.everConnected); w.spare {
		p.spare++
	}
}

func (p *workerPool) settle() {
	if p.wantsWorker() {
		p.demandFor(p.current)
	}
	hungry := p.hungry
	p.hungry = nil
	for _, w := range hungry {
		w.hungry = false
		p.feed(w)
	}
	if !p.mayLaunch() || (p.spare > 0 && p.kind.counts().Pending == 0) { // the job has nothing left for them
		for _, w := range p.byAge {
			if w.spare || !p.mayLaunch() {
				w.leave()
			}
		}
	}
	if len(p.byAge) == 0 {
		p.core.clock.Set(&p.alarm, p.restsUntil)
	} else if !p.alarm.IsSet() {
		p.core.clock.Set(&p.alarm, p.core.clock.In(workerWatch))
	}
}

// feed fills a worker's queue, or sends it away once it is leaving and holds nothing.
func (p *workerPool) feed(w *worker) {
	switch {
	case len(w.held) == 0 && w.gone():
		p.remove(w)
	case len(w.held) == 0 && w.leaving:
		w.dismiss()
	case w.connection == 0 || w.leaving:
	case w.own.task.version != p.current:
		w.leave()
	default:
		// The last tasks are left for whichever worker is free first.
		fairShare := max(p.waiting()/len(p.byAge), min(p.waiting(), 1-len(w.held)))
		if count := min(p.queueLength()-len(w.held), fairShare); count > 0 {
			order := w.nextOrder()
			order.Assign = slices.Grow(order.Assign, count)
			for range count {
				w.assign()
			}
		}
		p.countSpare(w)
		if w.spare { // it waits for tasks that are not ready yet
			w.hungry, p.hungry = true, append(p.hungry, w)
		}
	}
}

// queueLength is how many attempts a worker may hold.
func (p *workerPool) queueLength() int {
	if p.spec().OnLost == job.OnLostFail || p.measuredRuns == 0 || p.typicalRun >= shortTask {
		return 1
	}
	ahead := min(int(workAhead/max(p.typicalRun, 1)), maxTasksAhead, maxTasksAheadInAll/max(len(p.byAge), 1))
	return 1 + max(ahead, 1)
}

func (p *workerPool) remove(w *worker) {
	if p.byIndex[w.id.Index] != w {
		return
	}
	if w.connection != 0 {
		w.nextOrder().Exit = true
	}
	delete(p.byIndex, w.id.Index)
	p.byAge = without(p.byAge, w)
	p.core.jobs.workers--
}

func (p *workerPool) workerConnected() {
	if p.anyConnected = true; !p.hasGivenUp() || p.mode() == job.WorkersAlways {
		p.failedInARow, p.failure = 0, ""
	}
}

// workerNeverConnected draws the consequences if that was neither chance nor our own wish.
func (p *workerPool) workerNeverConnected(w *worker, ending attempt.Ending) {
	cause := cmp.Or(ending.Cause, "exit status 0")
	switch byChance := []attempt.Way{attempt.Dropped, attempt.Gone, attempt.WrittenOff}; {
	case w.tooLate:
		cause = fmt.Sprintf("it did not reach the scheduler within %v", workerConnectTime)
	case w.leaving || slices.Contains(byChance, ending.Way) || (p.hasGivenUp() && p.mode() == job.WorkersAuto):
		return
	}
	p.failedInARow++
	p.failure = fmt.Sprintf("a worker could not start on agent %s: %s", w.own.address.Hostname, cause)
	if p.mode() == job.WorkersAlways && ending.Way == attempt.Invalid && w.own.task.version == p.current {
		p.halt(record.HaltHopeless, "its workers cannot be launched: "+cause)
		return
	}
	if p.mode() == job.WorkersAlways {
		p.restsUntil = p.core.clock.In(p.core.retryDelay(p.failedInARow))
		return
	}
	if !p.anyConnected {
		p.failedInARow = maxFailedWorkers
	}
	if p.hasGivenUp() {
		p.core.notef(slog.LevelWarn, "job %s goes on with plain tasks, since %s", p.name, p.failure)
	}
}

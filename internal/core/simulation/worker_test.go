package simulation

import (
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core"
	ending "example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/coretest"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// workerPatience is how long a worker dials in vain before it exits.
const workerPatience = 3 * time.Minute

func (w *world) addWorkers(spec *job.Spec) {
	switch {
	case spec.Service != nil || w.crowded || w.config.Workers == "":
	case w.chance(0.3):
		spec.Workers = job.WorkersAlways
		if w.chance(0.3) && spec.Resources.CPUs < 3 {
			spec.Command.Shell, spec.Count = instant, 20
		}
	case w.chance(0.04) && spec.Resources.CPUs < 3 && spec.Executor == nil:
		spec.Command.Shell, spec.Count = instant, 110
	}
}

// worker is the model of a worker's process. It lives as long as its run is running.
type worker struct {
	*run
	channel *channel
	queue   []*run
	current *run
	results []core.WorkerResult
	// aloneSince is when it last had a channel.
	aloneSince time.Duration
}

// channel is a connection. Like TCP it keeps order, and loses only its tail.
type channel struct {
	*process
	worker           *worker
	number           int
	broken           bool
	lastUp, lastDown time.Duration
}

func (r *run) startWorker() {
	r.worker = &worker{run: r, aloneSince: r.now}
	if r.spec.Workers == "" {
		r.seen["worker of auto"]++
	}
	r.worker.dial()
	r.worker.watch()
}

func (w *worker) lives() bool { return w.state == mesos.TASK_RUNNING }

// watch ends the worker's task and its channel when Mesos has ended the worker.
func (w *worker) watch() {
	if w.lives() {
		w.after(time.Second, w.watch)
		return
	}
	if w.current != nil || len(w.queue) > 0 {
		w.seen["worker lost with tasks"]++
	}
	if w.channel != nil {
		w.channel.hangUp()
	}
}

func (w *worker) dial() {
	p := w.process
	switch {
	case !w.lives():
	case p == nil || (w.firewall && w.strikes(1)) || (!w.linked && w.chance(0.8)):
		if w.now-w.aloneSince > workerPatience && w.current == nil {
			w.exit(true)
		}
		w.after(w.between(100*time.Millisecond, 5*time.Second), w.dial)
	default:
		c := &channel{process: p, worker: w, number: len(p.channels) + 1}
		w.channel, p.channels = c, append(p.channels, c)
		hello := core.WorkerConnected{Worker: w.attempt, Connection: c.number}
		again := core.WorkerReported{Ended: slices.Clone(w.results)}
		for _, result := range w.results {
			hello.Holds = append(hello.Holds, result.Attempt)
			w.seen["result handed in again"]++
		}
		if w.current != nil {
			hello.Holds, again.Started = append(hello.Holds, w.current.attempt), []core.WorkerStart{{Attempt: w.current.attempt, At: w.clock()}}
		}
		for _, queued := range w.queue {
			hello.Holds = append(hello.Holds, queued.attempt)
		}
		c.carry(&c.lastUp, func() {
			if c.logf("<= %s connects, holding %v", w.id, hello.Holds); !c.step(hello) {
				w.exit(true)
			}
		})
		w.send(again)
	}
}

// carry delivers in one direction, unless the channel breaks first.
func (c *channel) carry(last *time.Duration, deliver func()) {
	delay := c.between(0, 5*time.Millisecond)
	if c.strikes(c.badChannels) {
		delay = c.between(0, 3*time.Second)
	}
	*last = max(*last, c.now+delay)
	c.after(*last-c.now, func() {
		if !c.broken && c.strikes(c.badChannels/2) {
			c.logf("FAULT the channel of %s breaks", c.worker.id)
			c.seen["channel cut"]++
			c.cut()
		}
		if !c.broken && c.alive() {
			deliver()
		}
	})
}

// hangUp closes the channel behind what has been sent.
func (c *channel) hangUp() { c.carry(&c.lastUp, c.cut) }

// cut is noticed by each side in its own time, so the worker may dial again first.
func (c *channel) cut() {
	if c.broken {
		return
	}
	c.broken = true
	w := c.worker
	c.later(c.between(0, pick(c.world, 10*time.Millisecond, 3*time.Second)), func() {
		c.step(core.WorkerDisconnected{Worker: w.attempt, Connection: c.number})
	})
	c.after(c.between(0, time.Second), func() {
		w.channel, w.aloneSince = nil, w.now
		w.dial()
	})
}

func (w *worker) send(report core.WorkerReported) {
	c := w.channel
	if c == nil {
		return
	}
	report.Worker, report.Connection = w.attempt, c.number
	c.carry(&c.lastUp, func() {
		for _, result := range report.Ended {
			if a := c.referee.attempts[result.Attempt]; a != nil {
				a.toldEnded, a.saved = true, true
			}
			c.logf("<= %s has ended in %s: %v", result.Attempt, w.id, result.Ending)
		}
		if len(report.Started)+len(report.Returned) > 0 {
			c.logf("<= %s has started %v, and returns %v", w.id, report.Started, report.Returned)
		}
		c.step(report)
	})
}

func (p *process) order(order *core.Order) {
	if p.tracing {
		p.logf("=> %s", coretest.Order(order))
	}
	p.referee.ordering(order)
	c := p.channels[order.Connection-1]
	c.carry(&c.lastDown, func() {
		if c.worker.lives() {
			c.worker.obey(order)
		}
	})
}

func (w *worker) obey(order *core.Order) {
	w.results = slices.DeleteFunc(w.results, func(result core.WorkerResult) bool { return slices.Contains(order.Forget, result.Attempt) })
	for _, launch := range order.Assign {
		w.queue = append(w.queue, &run{agent: w.agent, id: launch.Attempt.String(), attempt: launch.Attempt, spec: &launch.Version.Spec})
	}
	var report core.WorkerReported
	w.queue = slices.DeleteFunc(w.queue, func(queued *run) bool {
		wanted := slices.Contains(order.Return, queued.attempt) || slices.Contains(order.Kill, queued.attempt)
		if wanted {
			report.Returned = append(report.Returned, queued.attempt)
			w.seen["task returned"]++
		}
		return wanted
	})
	if report.Returned != nil {
		w.send(report)
	}
	if r := w.current; r != nil && slices.Contains(order.Kill, r.attempt) {
		w.finishIn(w.between(0, 3*time.Second), r, mesos.TASK_KILLED, ending.Ending{Way: ending.Killed})
	}
	if order.Exit {
		w.exit(false)
	}
	w.runNext()
}

func (w *worker) runNext() {
	if w.current != nil || len(w.queue) == 0 || !w.lives() {
		return
	}
	r := w.queue[0]
	w.current, w.queue = r, w.queue[1:]
	w.referee.launchedInWorker(r, w)
	command := r.spec.Command.Shell
	if command == missingFile || command == forbidden {
		w.finishIn(0, r, mesos.TASK_FAILED, ending.Ending{Way: ending.FailedToLaunch, Cause: "Failed to launch container"})
		return
	}
	w.referee.started(r)
	r.started = true
	w.seen["task run in a worker"]++
	w.send(core.WorkerReported{Started: []core.WorkerStart{{Attempt: r.attempt, At: w.clock()}}})
	took := w.between(0, 3*time.Second)
	switch command {
	case instant:
		took = w.between(0, pick(w.world, 10*time.Millisecond, 10*time.Millisecond, 10*time.Millisecond, 300*time.Millisecond))
	case slow:
		took = w.between(5*time.Second, 90*time.Second)
	}
	switch {
	case command == hungry: // the limit ends the whole container
		w.after(took, func() {
			if w.lives() && w.current == r {
				r.failedItself = true
				w.seen["worker killed for memory"]++
				w.report(mesos.TASK_FAILED, mesos.REASON_CONTAINER_LIMITATION_MEMORY.Enum(), "Memory limit exceeded")
			}
		})
	case command == flaky && w.chance(0.5):
		w.finishIn(took, r, mesos.TASK_FAILED, ending.Ending{Way: ending.Failed, Code: "1", Cause: "exit status 1"})
	default:
		w.finishIn(took, r, mesos.TASK_FINISHED, ending.Ending{Way: ending.Succeeded})
	}
}

func (w *worker) finishIn(delay time.Duration, r *run, state mesos.TaskState, how ending.Ending) {
	began := w.clock()
	w.after(delay, func() {
		if w.current != r || !w.lives() {
			return
		}
		r.state, r.failedItself, w.current = state, how.Way == ending.Failed, nil
		result := core.WorkerResult{Attempt: r.attempt, Started: began, Ended: w.clock(), Ending: how}
		w.results = append(w.results, result)
		w.send(core.WorkerReported{Ended: []core.WorkerResult{result}})
		w.runNext()
	})
}

// ordering checks that an assignment is on disk before it is sent, and a result before it is forgotten.
func (r *referee) ordering(order *core.Order) {
	onDisk := func(id record.AttemptID) (current bool) {
		attempts := r.disk.Tasks[keyOf(id)].Attempts
		last := len(attempts) - 1
		return last >= 0 && attempts[last].Number == id.Number && attempts[last].Outcome == "" && attempts[last].Worker == order.Worker.String()
	}
	for i := range order.Assign {
		launch := &order.Assign[i]
		if onDisk(launch.Attempt) {
			r.checkParents(launch)
		} else if c := r.process.channels[order.Connection-1]; !c.broken && c.worker.lives() && r.attempts[order.Worker].outcome == "" {
			r.failf("%s is sent to %s before that is on disk", launch.Attempt, order.Worker)
		}
	}
	for _, id := range order.Forget {
		if onDisk(id) {
			r.failf("%s is to forget the result of %s before it is on disk", order.Worker, id)
		}
	}
}

// launchedInWorker sees that an attempt runs at most once, and only where the disk says.
func (r *referee) launchedInWorker(started *run, in *worker) {
	a := r.attempts[started.attempt]
	switch {
	case a == nil || a.worker != r.attempts[in.attempt]:
		r.failf("%s starts in %s, which does not hold it", started.id, in.id)
	case a.run != nil:
		r.failf("%s is run twice", started.id)
	}
	a.run = started
}

// forgetReturned drops an attempt that has been taken back from its worker, which it must not have started in.
func (r *referee) forgetReturned(name string, t *record.Task) {
	key := coretest.Key{Job: t.Job, Number: t.Index}
	lives := r.lives[key]
	if len(lives) == 0 {
		return
	}
	last := lives[len(lives)-1]
	stays := func(stored record.Attempt) bool {
		return stored.Number == last.id.Number && stored.Worker == last.worker.id.String()
	}
	if last.worker == nil || last.outcome != "" || slices.ContainsFunc(t.Attempts, stays) {
		return
	}
	if last.run != nil {
		r.failf("%s of %s is taken back, though it has started", last.id, name)
	}
	delete(r.attempts, last.id)
	r.lives[key] = lives[:len(lives)-1]
	r.rounds[key] = slices.DeleteFunc(r.rounds[key], func(a *attempt) bool { return a == last })
}

func (r *referee) workersAtMaxRunning(j *record.Job) bool {
	return j.WorkersMade > 0 && r.specOf(j.ID, j.Version).MaxRunning > 0
}

package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.com/mesos-scheduler/internal/workers/channel"
)

// linger is how long news waits for more to share its message, while there are tasks to go on with.
const linger = 10 * time.Millisecond

// task is an assignment that is queued or running.
type task struct {
	channel.Task
	job     *channel.Job
	started time.Time
	kill    context.CancelFunc
}

// ledger is all that a worker holds, and what the scheduler has yet to hear of it.
type ledger struct {
	// changed and due are signalled when there may be a task to run, and a report to send.
	changed, due chan struct{}

	mu      sync.Mutex
	job     *channel.Job
	queue   []*task
	running *task
	// results are kept until the scheduler says to forget them.
	results []channel.Result
	leaving bool
	// connected is set from a connection's first orders to its end.
	connected bool
	// stalled is set while the first task of the queue waits for a connection.
	stalled bool
	unsent  channel.Report
	// lingering is set while a timer will signal due.
	lingering bool
}

func newLedger() *ledger {
	return &ledger{changed: make(chan struct{}, 1), due: make(chan struct{}, 1)}
}

func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// next waits for a task and counts it as running, with a context that ends if it is to be killed. It returns nil once ctx has ended.
func (l *ledger) next(ctx context.Context) (*task, context.Context) {
	for ctx.Err() == nil {
		if t, taskCtx := l.startFirst(ctx); t != nil {
			return t, taskCtx
		}
		select {
		case <-l.changed:
		case <-ctx.Done():
		}
	}
	return nil, nil
}

func (l *ledger) startFirst(ctx context.Context) (*task, context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queue) == 0 || l.stalled || l.isHandingIn() {
		return nil, nil
	}
	t := l.queue[0]
	l.running, l.queue = t, l.queue[1:]
	ctx, t.kill = context.WithCancel(ctx)
	return t, ctx
}

// noteStart comes once the running task has its inputs. One that cannot get them has never started.
func (l *ledger) noteStart() {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.running
	t.started = time.Now()
	l.unsent.Running = &channel.Start{Task: t.ID, At: t.started}
	if !l.lingering {
		l.lingering = true
		time.AfterFunc(linger, func() { notify(l.due) })
	}
}

// isHandingIn reports whether the scheduler is reading the files of the last task. If the next one were
// killed for memory meanwhile, the scheduler would not have heard of its start, and would blame the last.
// A failure that may be the last that its job allows is waited for too.
func (l *ledger) isHandingIn() bool {
	if !l.connected || len(l.results) == 0 {
		return false
	}
	last := &l.results[len(l.results)-1]
	return !last.IsWhole() || (last.OfFailure && l.job.FailureMayHalt)
}

func (l *ledger) hungUp() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.connected = false
	notify(l.changed)
}

// putBackIfAlone returns the running task to the queue, unless there is a connection.
func (l *ledger) putBackIfAlone() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stalled = !l.connected; l.stalled {
		l.running.kill()
		l.queue, l.running, l.unsent.Running = slices.Insert(l.queue, 0, l.running), nil, nil
	}
	return l.stalled
}

// finish takes the result of the running task. If that is the last, one report says both.
func (l *ledger) finish(result channel.Result, last bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running.kill()
	l.running, l.unsent.Running = nil, nil
	l.results, l.unsent.Ended = append(l.results, result), append(l.unsent.Ended, result)
	l.unsent.Leaving = last
	if len(l.queue) <= len(l.unsent.Ended) || l.isHandingIn() { // the queue must not run dry
		notify(l.due)
	}
}

// leave gives back all that has not started, and all that may yet come.
func (l *ledger) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.leaving, l.unsent.Leaving = true, true
	l.giveBack(func(*task) bool { return true })
	notify(l.due)
}

func (l *ledger) giveBack(unwanted func(*task) bool) {
	l.queue = slices.DeleteFunc(l.queue, func(t *task) bool {
		if !unwanted(t) {
			return false
		}
		l.unsent.Returned = append(l.unsent.Returned, t.ID)
		notify(l.due)
		return true
	})
}

// obey returns the results that have been forgotten.
func (l *ledger) obey(orders *channel.Orders) (forgotten []channel.Result) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.connected, l.stalled = true, false
	notify(l.changed)
	if orders.Job != nil {
		l.job = orders.Job
	}
	for _, assigned := range orders.Assign {
		l.queue = append(l.queue, &task{Task: assigned, job: l.job})
	}
	l.giveBack(func(t *task) bool {
		return l.leaving || slices.Contains(orders.Kill, t.ID) || slices.Contains(orders.Return, t.ID)
	})
	if l.running != nil && slices.Contains(orders.Kill, l.running.ID) {
		l.running.kill()
	}
	l.results = slices.DeleteFunc(l.results, func(result channel.Result) bool {
		forget := slices.Contains(orders.Forget, result.Task)
		if forget {
			forgotten = append(forgotten, result)
		}
		return forget
	})
	return forgotten
}

// news returns what has happened since the last report.
func (l *ledger) news() *channel.Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	report := l.unsent
	l.unsent, l.lingering = channel.Report{}, false
	return &report
}

// everything returns the first report of a connection, which assumes that no earlier one arrived.
func (l *ledger) everything() *channel.Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsent = channel.Report{}
	report := &channel.Report{Ended: slices.Clone(l.results), Leaving: l.leaving}
	for i := range l.results {
		report.Holds = append(report.Holds, l.results[i].Task)
	}
	if t := l.running; t != nil {
		if report.Holds = append(report.Holds, t.ID); !t.started.IsZero() {
			report.Running = &channel.Start{Task: t.ID, At: t.started}
		}
	}
	for _, t := range l.queue {
		report.Holds = append(report.Holds, t.ID)
	}
	return report
}

func (l *ledger) isBusy() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.running != nil || (len(l.queue) > 0 && !l.stalled)
}

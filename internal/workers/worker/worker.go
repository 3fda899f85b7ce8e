// Package worker is the process that runs the short tasks of one job, one after
// another, inside a single Mesos task. docs/workers.md describes it.
//
// One goroutine runs tasks, and another keeps a connection to the scheduler.
// They meet only in the [ledger], so tasks go on while the scheduler is away.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"example.com/mesos-scheduler/internal/workers/channel"
)

const (
	// parentPoll is how often a worker looks whether its executor is still there.
	parentPoll = 500 * time.Millisecond
	// hangUpDoubt is how much later than a download the channel may be found broken.
	hangUpDoubt = 50 * time.Millisecond
)

// runner is where tasks run: in the sandbox, or nowhere if they are simulated.
type runner interface {
	// run calls starting before the command, and ends that early if ctx ends. After a task that was not clean, no other may run.
	run(ctx context.Context, t *task, starting func()) (result channel.Result, clean bool)
	read(channel.Read) channel.Chunk
	// discard removes what is left of a task whose result has been forgotten.
	discard(*channel.Result)
}

type worker struct {
	ticket     channel.Ticket
	route      *route
	credential string
	ledger     *ledger
	runner     runner
	patience   patience
}

func newWorker(ticket string, runner runner) (*worker, error) {
	w := &worker{credential: rand.Text(), ledger: newLedger(), runner: runner, patience: usualPatience()}
	if json.Unmarshal([]byte(ticket), &w.ticket) != nil {
		return nil, errors.New("a worker is launched by a scheduler, which gives it " + channel.TicketVariable)
	}
	w.route = newRoute(w.ticket)
	return w, nil
}

// Run makes this process a worker, until the scheduler or a SIGTERM ends it.
func Run() error {
	// One to wait for the task, and one to talk. More would only take memory.
	runtime.GOMAXPROCS(2)
	ctx, terminate := context.WithCancel(context.Background())
	defer terminate()
	w, err := newWorker(os.Getenv(channel.TicketVariable), nil)
	if err != nil {
		return err
	}
	terminated, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	place, err := openSandbox(w.route)
	if err != nil {
		return fmt.Errorf("the worker cannot use its sandbox: %w", err)
	}
	defer place.close()
	go onceOrphaned(ctx, terminate)
	w.runner = place
	return w.work(terminated)
}

// onceOrphaned stands in for the launcher of Mesos that leaves a command running when its executor dies.
func onceOrphaned(ctx context.Context, do func()) {
	for parent := os.Getppid(); os.Getppid() == parent; {
		if !pause(ctx, parentPoll) {
			return
		}
	}
	do()
}

// work returns when the scheduler has no more use for the worker, or cannot be
// reached. Once terminated has ended, it kills its task and hands in what it has.
func (w *worker) work(terminated context.Context) error {
	running, stopRunning := context.WithCancel(terminated)
	talking, stopTalking := context.WithCancel(context.WithoutCancel(terminated))
	defer stopTalking()
	var tasks sync.WaitGroup
	tasks.Go(func() {
		w.runTasks(running)
		w.ledger.leave()
		<-running.Done()
		time.AfterFunc(w.patience.farewell, stopTalking)
	})
	err := w.stayConnected(talking)
	stopRunning()
	tasks.Wait()
	return err
}

func (w *worker) runTasks(ctx context.Context) {
	for clean := true; clean; {
		t, taskCtx := w.ledger.next(ctx)
		if t == nil {
			return
		}
		var result channel.Result
		result, clean = w.runner.run(taskCtx, t, w.ledger.noteStart)
		// Its inputs may be with a scheduler that has just gone away, which is no reason to lose it.
		if result.End == channel.NotStarted && result.IsWhole() && pause(taskCtx, hangUpDoubt) && w.ledger.putBackIfAlone() {
			continue
		}
		result.Task, result.Ended = t.ID, time.Now()
		result.Started = cmp.Or(t.started, result.Ended)
		w.ledger.finish(result, !clean || ctx.Err() != nil)
	}
}

// pause reports whether all the time has passed.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

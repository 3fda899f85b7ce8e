package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"example.com/mesos-scheduler/internal/follow"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/internal/workqueue"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const (
	// allLogsUpTo is the most tasks whose logs are all shown unasked.
	allLogsUpTo = 100
	// logPatience is how long an agent has to start answering.
	logPatience = 5 * time.Second
	// After this many agents in a row have failed, the rest are not tried.
	maxUnreadableAgents = 3
	// maxFailureLines is how many failed or lost attempts get a line when their logs are not shown.
	maxFailureLines = 20
)

// logPrinter shows the logs of attempts as they end, one at a time so that
// they do not mix. A run of one task has its logs followed live instead.
type logPrinter struct {
	screen *screen
	source ownScheduler
	which  string
	// followed is the job of the one task that is followed, or "".
	followed     string
	firstAttempt int
	// inOrder names the jobs whose logs are shown by index, and not as attempts end.
	inOrder []string
	// successesLeft is how many more logs of attempts that succeeded are shown.
	successesLeft int
	// hasExecutor marks the jobs with a custom executor, whose tasks have no log of their own.
	hasExecutor map[string]bool

	ends    *workqueue.Queue[status.AttemptEnd]
	cancel  context.CancelFunc
	working sync.WaitGroup

	mu               sync.Mutex
	unreadable       map[string]bool
	unreadableInARow int
	failures         int
	saidGone         bool
	writeError       error
}

func newLogPrinter(screen *screen, which string, keepOrder bool, set job.Set) *logPrinter {
	p := &logPrinter{screen: screen, which: which, firstAttempt: 1, ends: workqueue.New[status.AttemptEnd](), hasExecutor: map[string]bool{}, unreadable: map[string]bool{}}
	tasks := 0
	for i := range set.Jobs {
		tasks += set.Jobs[i].Tasks()
		p.hasExecutor[set.Jobs[i].Name] = set.Jobs[i].Executor != nil
		if keepOrder && which != "none" && set.Jobs[i].Service == nil && set.Jobs[i].Executor == nil {
			p.inOrder = append(p.inOrder, set.Jobs[i].Name)
		}
	}
	switch p.successesLeft = math.MaxInt; {
	case which == "auto" && keepOrder:
		p.which = "all"
	case which == "auto" && tasks <= allLogsUpTo: // though the tasks of a job that follows from another are not known yet
		p.which, p.successesLeft = "all", allLogsUpTo
	case which == "auto":
		p.which = "failed"
	}
	if p.which == "all" && !keepOrder && len(set.Jobs) == 1 && tasks == 1 && set.Jobs[0].Executor == nil {
		p.followed = set.Jobs[0].Name
	}
	return p
}

// attemptEnded is called on the scheduler's loop.
func (p *logPrinter) attemptEnded(end status.AttemptEnd) {
	if p.followed == "" && (p.which == "all" || end.Attempt.Outcome != status.OutcomeSucceeded) {
		p.ends.Put(end)
	}
}

func (p *logPrinter) start(ctx context.Context) {
	ctx, p.cancel = context.WithCancel(ctx)
	if p.followed != "" {
		p.working.Go(func() { p.follow(ctx) })
	} else {
		p.working.Go(func() { p.ends.Serve(func(end status.AttemptEnd) { p.show(ctx, end) }) })
	}
	if len(p.inOrder) > 0 {
		p.working.Go(func() { p.showInOrder(ctx) })
	}
}

// finish waits until the remaining logs are printed, and returns an error if some
// could not be. In a hurry, or once ctx has ended, it waits only a moment, since
// the program that reads our output may have stopped reading.
func (p *logPrinter) finish(ctx context.Context, hurry bool) error {
	defer p.cancel()
	defer p.ends.Abort()
	p.ends.Close()
	done := make(chan struct{})
	go func() {
		p.working.Wait()
		close(done)
	}()
	if !hurry {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	select {
	case <-done:
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.writeError
	case <-time.After(500 * time.Millisecond):
		return ctx.Err()
	}
}

// skipEarlierAttempts makes a run that goes on follow the attempt that is running or comes next.
func (p *logPrinter) skipEarlierAttempts(ctx context.Context) {
	task, _ := p.source.Task(ctx, p.followed, 0) // it fails if no task is followed, and then has no attempts
	for _, attempt := range task.Attempts {
		if p.firstAttempt = attempt.Number; attempt.Outcome != "" {
			p.firstAttempt++
		}
	}
}

// follow shows the logs of a run's only task as they are written. It returns no
// error, since the wait for the job reports a scheduler that has stopped.
func (p *logPrinter) follow(ctx context.Context) {
	j, err := p.source.Job(ctx, p.followed)
	if err != nil {
		return
	}
	_ = follow.Attempts(ctx, p.source, j.Name, 0, p.firstAttempt, func(_ *status.Task, attempt *status.Attempt) error {
		end := status.AttemptEnd{JobID: j.ID, Job: j.Name, Attempt: *attempt}
		var streams sync.WaitGroup
		for _, stderr := range []bool{false, true} {
			streams.Go(func() {
				p.print(ctx, end, scheduler.LogOptions{Attempt: attempt.Number, Stderr: stderr, Follow: attempt.Ended.IsZero()})
			})
		}
		streams.Wait()
		task, ended, err := follow.AwaitAttempt(ctx, p.source, j.Name, 0, func(a status.Attempt) bool { return a.Number == attempt.Number && a.Outcome != "" })
		if ended == nil || ended.Outcome == status.OutcomeSucceeded || ended.Outcome == status.OutcomeKilled {
			return err
		}
		end.Attempt, end.TaskState = *ended, task.State
		if ended.Number < task.Attempts[len(task.Attempts)-1].Number {
			end.TaskState = status.Pending // as it was when that attempt ended
		}
		p.sayFailure(end)
		return nil
	})
}

func (p *logPrinter) show(ctx context.Context, end status.AttemptEnd) {
	outcome := end.Attempt.Outcome
	ran := outcome == status.OutcomeSucceeded || outcome == status.OutcomeFailed || (outcome == status.OutcomeKilled && p.which == "all")
	shown := ran && p.which != "none" && !p.hasExecutor[end.Job] && !slices.Contains(p.inOrder, end.Job)
	if shown && outcome == status.OutcomeSucceeded {
		if p.successesLeft--; p.successesLeft == -1 {
			p.screen.say("after %d tasks, only the output of those that fail is shown; --logs all shows all", allLogsUpTo)
		}
		shown = p.successesLeft >= 0
	}
	if shown {
		for _, stderr := range []bool{false, true} {
			p.print(ctx, end, scheduler.LogOptions{Attempt: end.Attempt.Number, Stderr: stderr})
		}
	}
	if outcome != status.OutcomeSucceeded && outcome != status.OutcomeKilled {
		if p.failures++; shown || p.failures <= maxFailureLines {
			p.sayFailure(end)
		}
	}
}

func (p *logPrinter) sayFailure(end status.AttemptEnd) {
	next := ""
	if end.TaskState == status.Pending {
		next = "; it runs again"
	}
	p.screen.say("%s[%d] attempt %d on %s %s: %s%s", end.Job, end.Index, end.Attempt.Number, end.Attempt.Hostname, end.Attempt.Outcome, end.Attempt.Cause, next)
}

func (p *logPrinter) print(ctx context.Context, end status.AttemptEnd, options scheduler.LogOptions) {
	to := p.screen.taskOutput
	if options.Stderr {
		to = os.Stderr
	}
	w, done := p.screen.logWriter(to)
	defer done()
	p.read(ctx, w, end, options)
}

// read copies a log to w, without Mesos's own lines. The first log that cannot
// be read gives a warning, and later logs on the same agent are skipped.
func (p *logPrinter) read(ctx context.Context, w io.Writer, end status.AttemptEnd, options scheduler.LogOptions) {
	if options.Stderr {
		filtered := sandbox.WithoutMesosLines(w)
		defer filtered.Close()
		w = filtered
	}
	p.readRaw(ctx, w, end, options)
}

func (p *logPrinter) readRaw(ctx context.Context, w io.Writer, end status.AttemptEnd, options scheduler.LogOptions) {
	p.mu.Lock()
	skip := p.unreadable[end.Attempt.AgentID] || p.unreadableInARow >= maxUnreadableAgents
	p.mu.Unlock()
	if skip {
		return
	}
	patient, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	timer := time.AfterFunc(logPatience, func() { giveUp(errors.New("the agent does not answer")) })
	defer timer.Stop()
	if options.Follow {
		timer.Stop() // a task may be silent for as long as it likes
	}
	watched := &watchedWriter{Writer: w, timer: timer}
	err := p.source.Logs(patient, watched, strconv.FormatUint(end.JobID, 10), end.Index, options)

	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err == nil:
		p.unreadableInARow = 0
	case watched.err != nil:
		if !errors.Is(watched.err, syscall.EPIPE) { // a reader such as head has had enough
			p.writeError = fmt.Errorf("the output of tasks is incomplete: %w", watched.err)
		}
	case len(p.inOrder) > 0 && errors.Is(err, scheduler.ErrNotFound) && end.Attempt.Outcome == status.OutcomeSucceeded:
		if !p.saidGone { // as after a crash on the embedded cluster, when later logs are still there
			p.screen.say("warning: the output of some tasks is left out: %v", err)
		}
		p.saidGone = true
	case ctx.Err() != nil, errors.Is(err, scheduler.ErrNotFound) && end.Attempt.Outcome != status.OutcomeSucceeded:
	case !p.unreadable[end.Attempt.AgentID]:
		if patient.Err() != nil {
			err = context.Cause(patient)
		}
		if len(p.unreadable) == 0 {
			p.screen.say("warning: cannot read logs from agent %s, so some are left out: %v", end.Attempt.Hostname, err)
		}
		p.unreadable[end.Attempt.AgentID] = true
		p.unreadableInARow++
	}
}

// watchedWriter stops a timer once there is anything to write, and tells our own failures from the agent's.
type watchedWriter struct {
	io.Writer
	timer *time.Timer
	err   error
}

func (w *watchedWriter) Write(p []byte) (n int, err error) {
	w.timer.Stop()
	n, w.err = w.Writer.Write(p)
	return n, w.err
}

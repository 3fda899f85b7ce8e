package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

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
	// maxMishaps is how many attempts that did not succeed get a line when their logs are not shown.
	maxMishaps = 20
)

// logPrinter shows the logs of attempts as they end, one at a time so that
// they do not mix. A run of one task has its logs followed live instead.
type logPrinter struct {
	screen    *screen
	scheduler *scheduler.Scheduler
	which     string
	// followed is the job of the one task that is followed, or "".
	followed     string
	firstAttempt int
	// shared are the jobs with a custom executor, whose tasks have no log of their own.
	shared map[string]bool

	ends    *workqueue.Queue[status.AttemptEnd]
	cancel  context.CancelFunc
	working sync.WaitGroup

	mu         sync.Mutex
	unreadable map[string]bool
	inARow     int
	mishaps    int
	writeError error
}

func newLogPrinter(screen *screen, which string, set job.Set) *logPrinter {
	p := &logPrinter{screen: screen, which: which, firstAttempt: 1, ends: workqueue.New[status.AttemptEnd](), shared: map[string]bool{}, unreadable: map[string]bool{}}
	tasks := 0
	for i := range set.Jobs {
		tasks += set.Jobs[i].Tasks()
		p.shared[set.Jobs[i].Name] = set.Jobs[i].Executor != nil
	}
	if which == "auto" {
		if p.which = "failed"; tasks <= allLogsUpTo {
			p.which = "all"
		}
	}
	if p.which == "all" && len(set.Jobs) == 1 && tasks == 1 && set.Jobs[0].Executor == nil {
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
		p.working.Go(func() { p.follow(ctx, p.firstAttempt) })
	} else {
		p.working.Go(func() { p.ends.Serve(func(end status.AttemptEnd) { p.show(ctx, end) }) })
	}
}

// finish waits for the logs that are left, but in a hurry or once ctx has ended
// for only a moment: whoever reads them may never go on. It returns an error if
// some could not be written.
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

func (p *logPrinter) show(ctx context.Context, end status.AttemptEnd) {
	outcome := end.Attempt.Outcome
	ran := outcome == status.OutcomeSucceeded || outcome == status.OutcomeFailed || (outcome == status.OutcomeKilled && p.which == "all")
	shown := ran && p.which != "none" && !p.shared[end.Job]
	if shown {
		for _, stderr := range []bool{false, true} {
			p.print(ctx, end, scheduler.LogOptions{Attempt: end.Attempt.Number, Stderr: stderr})
		}
	}
	if outcome != status.OutcomeSucceeded && outcome != status.OutcomeKilled {
		if p.mishaps++; shown || p.mishaps <= maxMishaps {
			p.sayMishap(end)
		}
	}
}

func (p *logPrinter) sayMishap(end status.AttemptEnd) {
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
// be read gives a warning; after that, such logs cost neither words nor time.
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
	skip := p.unreadable[end.Attempt.AgentID] || p.inARow >= maxUnreadableAgents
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
	err := p.scheduler.Logs(patient, watched, strconv.FormatUint(end.JobID, 10), end.Index, options)

	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err == nil:
		p.inARow = 0
	case watched.err != nil:
		if !errors.Is(watched.err, syscall.EPIPE) { // a reader such as head has had enough
			p.writeError = fmt.Errorf("the output of tasks is incomplete: %w", watched.err)
		}
	case ctx.Err() != nil, errors.Is(err, scheduler.ErrNotFound) && end.Attempt.Outcome != status.OutcomeSucceeded:
	case !p.unreadable[end.Attempt.AgentID]:
		if patient.Err() != nil {
			err = context.Cause(patient)
		}
		if len(p.unreadable) == 0 {
			p.screen.say("warning: cannot read logs from agent %s, so some are left out: %v", end.Attempt.Hostname, err)
		}
		p.unreadable[end.Attempt.AgentID] = true
		p.inARow++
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

package cli

import (
	"context"
	"sync"
	"time"

	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const followPoll = 20 * time.Millisecond

// follow shows the logs of a run's only task as they are written, attempt by attempt.
func (p *logPrinter) follow(ctx context.Context, firstAttempt int) {
	for number := firstAttempt; ; number++ {
		end, ok := p.awaitAttempt(ctx, number, func(status.Attempt) bool { return true })
		if !ok {
			return
		}
		var streams sync.WaitGroup
		for _, stderr := range []bool{false, true} {
			streams.Go(func() {
				p.print(ctx, end, scheduler.LogOptions{Attempt: number, Stderr: stderr, Follow: end.Attempt.Ended.IsZero()})
			})
		}
		streams.Wait()
		if end, ok = p.awaitAttempt(ctx, number, func(a status.Attempt) bool { return a.Outcome != "" }); !ok {
			return
		}
		if end.Attempt.Outcome != status.OutcomeSucceeded && end.Attempt.Outcome != status.OutcomeKilled {
			p.sayMishap(end)
		}
	}
}

// skipEarlierAttempts makes a resumed run follow the attempt that is running or comes next.
func (p *logPrinter) skipEarlierAttempts(ctx context.Context) {
	task, _ := p.scheduler.Task(ctx, p.followed, 0) // with none to follow there is none to skip
	for _, attempt := range task.Attempts {
		if p.firstAttempt = attempt.Number; attempt.Outcome != "" {
			p.firstAttempt++
		}
	}
}

// awaitAttempt waits until an attempt is as wanted, and gives up if the task ends without that.
func (p *logPrinter) awaitAttempt(ctx context.Context, number int, wanted func(status.Attempt) bool) (status.AttemptEnd, bool) {
	for {
		j, err := p.scheduler.Job(ctx, p.followed)
		if err != nil {
			return status.AttemptEnd{}, false
		}
		task, _ := p.scheduler.Task(ctx, p.followed, 0)
		for _, attempt := range task.Attempts {
			if attempt.Number == number && wanted(attempt) {
				if attempt.Number < task.Attempts[len(task.Attempts)-1].Number {
					task.State = status.Pending // as it was when that attempt ended
				}
				return status.AttemptEnd{JobID: j.ID, Job: j.Name, TaskState: task.State, Attempt: attempt}, true
			}
		}
		if j.State.Ended() {
			return status.AttemptEnd{}, false
		}
		time.Sleep(followPoll)
	}
}

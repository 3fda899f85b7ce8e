package cli

// This file is --keep-order. It holds no log back: each is read from its agent when its turn comes.

import (
	"context"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/follow"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// showInOrder returns no error, since the wait for the jobs reports a scheduler that has stopped.
func (p *logPrinter) showInOrder(ctx context.Context) {
	for _, name := range p.inOrder {
		if p.showJobInOrder(ctx, name) != nil {
			return
		}
	}
}

func (p *logPrinter) showJobInOrder(ctx context.Context, name string) error {
	for next := 0; ; {
		j, err := p.source.Job(ctx, name) // before its tasks, of which there may be more until it has ended
		if err != nil {
			return err
		}
		page, err := p.source.Tasks(ctx, api.Ref(&j), status.TaskFilter{From: next})
		if err != nil {
			return err
		}
		shown := 0
		for ; shown < len(page.Tasks) && page.Tasks[shown].State.Ended(); shown++ {
			p.showLastAttempt(ctx, &j, &page.Tasks[shown])
		}
		if next += shown; shown > 0 {
			continue
		}
		if j.State.Ended() {
			return nil
		}
		if err := follow.Sleep(ctx, p.source.PollInterval()); err != nil {
			return err
		}
	}
}

func (p *logPrinter) showLastAttempt(ctx context.Context, j *status.Job, task *status.Task) {
	end := status.AttemptEnd{JobID: j.ID, Job: j.Name, Index: task.Index}
	switch {
	case p.which == "failed" && task.State != status.Failed:
		return
	case task.Cached:
		end.Attempt.Outcome = status.OutcomeSucceeded
	case len(task.Attempts) > 0:
		end.Attempt = task.Attempts[len(task.Attempts)-1]
	default:
		return
	}
	for _, stderr := range []bool{false, true} {
		p.print(ctx, end, scheduler.LogOptions{Attempt: end.Attempt.Number, Stderr: stderr})
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const (
	// waitPoll is the longest between two looks at a job. Its end is heard of at once.
	waitPoll = time.Second
	// reconnectEvery is the time between tries to reach a server that has gone away.
	reconnectEvery = 250 * time.Millisecond
)

// patienceFlags are those of every command that can wait for a job.
type patienceFlags struct {
	Patience job.Duration `env:"SCHEDULER_PATIENCE" default:"10m" placeholder:"TIME" help:"How long the server may be away during a wait (default: ${default})."`
}

type waitCmd struct {
	Jobs          []string `arg:"" name:"JOB" sep:"none" help:"Names or ids of jobs."`
	JSON          bool     `help:"Print the final status as JSON: an object for one job, an array for several."`
	patienceFlags `embed:""`
	clientFlags   `embed:""`
}

func (*waitCmd) Help() string {
	return `It exits with 0 if every job succeeded and every service is healthy, and otherwise with 1. It waits through a restart of the server. Interrupting it leaves the jobs running.

Example:

  scheduler wait thumbnails && scheduler download thumbnails`
}

func (c *waitCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	jobs := make([]status.Job, len(c.Jobs))
	for i, ref := range c.Jobs {
		if err := jobRef(ref).Validate(); err != nil {
			return err
		}
		if jobs[i], err = client.Job(ctx, ref); err != nil {
			return err
		}
	}
	flags := &waitFlags{Wait: true, JSON: c.JSON, patienceFlags: c.patienceFlags}
	if len(jobs) == 1 {
		return finish(ctx, client, flags, jobs, &jobs[0])
	}
	return finish(ctx, client, flags, jobs, jobs)
}

// waitFlags are those of the commands that set a job going.
type waitFlags struct {
	Wait          bool `short:"w" help:"Then wait, as the command wait does."`
	JSON          bool `help:"Print the status as JSON, and nothing else on standard output."`
	patienceFlags `embed:""`
}

// notices is where lines for people go.
func (f *waitFlags) notices() io.Writer {
	if f.JSON {
		return os.Stderr
	}
	return os.Stdout
}

// finish does what the flags ask. It updates jobs in place, and asJSON is those jobs or the one of them.
func finish[T []status.Job | *status.Job](ctx context.Context, client *api.Client, flags *waitFlags, jobs []status.Job, asJSON T) error {
	if flags.Wait {
		if err := flags.settle(ctx, client, jobs); err != nil {
			return err
		}
		for i := range jobs {
			fmt.Fprintln(flags.notices(), plain.Line(verdict(&jobs[i])))
		}
	}
	if flags.JSON {
		if err := printJSON(asJSON); err != nil {
			return err
		}
	}
	if flags.Wait && slices.ContainsFunc(jobs, func(j status.Job) bool { return !wentWell(&j) }) {
		return exitError(exitFailed)
	}
	return nil
}

func wentWell(j *status.Job) bool {
	return j.State == status.Succeeded || (j.Service != nil && !j.State.Ended() && j.Service.Ready())
}

// settle shows progress until each job has settled, and updates the jobs in place.
func (f *patienceFlags) settle(ctx context.Context, client *api.Client, jobs []status.Job) error {
	p := &progress{screen: newScreen(false), lastLine: time.Now(), waiting: map[string]time.Time{}, said: map[string]bool{}}
	defer p.screen.stopBar()
	glance := 0
	for i := range jobs {
		j := &jobs[i]
		for p.samples = nil; !j.Settled(); {
			latest, err := f.look(ctx, client, p.screen, api.Ref(j))
			if err != nil {
				return err
			}
			if !latest.Submitted.Equal(j.Submitted) {
				return usagef("the server has come back with another state, which does not have job %s", j.Name)
			}
			if *j = latest; j.Service == nil && !j.Settled() {
				p.show(j.Tasks)
			}
			p.explain(jobs[i : i+1])
			// The others get a look in turn, as one may end and be pruned while this one runs.
			if glance++; i+1 < len(jobs) {
				other := &jobs[i+1+glance%(len(jobs)-i-1)]
				if latest, err := client.Job(ctx, api.Ref(other)); err == nil && latest.Submitted.Equal(other.Submitted) {
					*other = latest
				}
			}
		}
	}
	return nil
}

// look returns a job's status after a short wait, or after the server has come back.
func (f *patienceFlags) look(ctx context.Context, client *api.Client, screen *screen, ref string) (status.Job, error) {
	j, err := client.Wait(ctx, ref, waitPoll)
	if errors.Is(err, scheduler.ErrUnreachable) {
		screen.say("%v; waiting up to %v for it to come back", err, f.Patience)
	}
	for lost := time.Now(); errors.Is(err, scheduler.ErrUnreachable) && time.Since(lost) < time.Duration(f.Patience); {
		select {
		case <-ctx.Done():
			return j, context.Cause(ctx)
		case <-time.After(reconnectEvery):
			j, err = client.Job(ctx, ref)
		}
	}
	return j, err
}

// verdict is the one line that a wait ends with.
func verdict(j *status.Job) string {
	line := fmt.Sprintf("%s: %s", j.Name, j.State)
	switch {
	case j.Service == nil:
		line += "; " + taskTally(j.Tasks)
	case !j.State.Ended():
		line = fmt.Sprintf("%s: %s", j.Name, serviceHealth(j.Service))
		if j.Service.Rollout == status.RolloutStopped {
			line += "; the rollout has stopped: " + j.Service.RolloutMessage
		}
	}
	if j.Message != "" {
		line += "; " + j.Message
	}
	if len(j.Failures) > 0 && !wentWell(j) {
		line += "; see: scheduler status " + j.Name
	}
	return line
}

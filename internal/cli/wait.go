package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

type waitCmd struct {
	Jobs          []string     `arg:"" name:"JOB" predictor:"job" sep:"none" help:"Names or ids of jobs."`
	JSON          bool         `help:"Print the final status as JSON: an object for one job, an array for several."`
	Timeout       job.Duration `placeholder:"TIME" help:"Give up after this long, with exit status 124. The jobs go on."`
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
	flags := &waitFlags{Wait: true, JSON: c.JSON, Timeout: c.Timeout, patienceFlags: c.patienceFlags}
	ctx, cancel := flags.limit(ctx)
	defer cancel()
	jobs := make([]status.Job, len(c.Jobs))
	for i, ref := range c.Jobs {
		if err := jobRef(ref).Validate(); err != nil {
			return err
		}
		if jobs[i], err = client.Job(ctx, ref); err != nil {
			return timedOutOr(ctx, err)
		}
	}
	if len(jobs) == 1 {
		return finish(ctx, &c.clientFlags, flags, jobs, &jobs[0])
	}
	return finish(ctx, &c.clientFlags, flags, jobs, jobs)
}

// waitFlags are those of the commands that set a job going.
type waitFlags struct {
	Wait          bool         `short:"w" help:"Then wait, as the command wait does."`
	JSON          bool         `help:"Print the status as JSON, and nothing else on standard output."`
	Timeout       job.Duration `placeholder:"TIME" help:"Wait, but give up after this long, with exit status 124. The job goes on."`
	patienceFlags `embed:""`
}

// errTimedOut is the cause with which --timeout ends a wait.
var errTimedOut = errors.New("gave up waiting, as --timeout has passed")

// timedOutOr keeps a request that --timeout has cut off from reading as a fault of the server.
func timedOutOr(ctx context.Context, err error) error {
	if errors.Is(context.Cause(ctx), errTimedOut) {
		return errTimedOut
	}
	return err
}

func (f *waitFlags) waits() bool { return f.Wait || f.Timeout > 0 }

func (f *waitFlags) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if f.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, time.Duration(f.Timeout), errTimedOut)
}

// notices is where lines for people go.
func (f *waitFlags) notices() io.Writer {
	if f.JSON {
		return os.Stderr
	}
	return os.Stdout
}

// finish waits for the jobs and prints them as JSON, if the flags ask for that.
// It updates jobs in place. asJSON is either jobs or a pointer to its only element.
func finish[T []status.Job | *status.Job](ctx context.Context, server *clientFlags, flags *waitFlags, jobs []status.Job, asJSON T) error {
	var outcome error
	if flags.waits() {
		ctx, cancel := flags.limit(ctx)
		defer cancel()
		switch err := flags.settle(ctx, server, jobs); {
		case err == nil:
			outcome = exitFor(jobs)
		case errors.Is(context.Cause(ctx), errTimedOut):
			outcome = errTimedOut
		default:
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
	return outcome
}

// settle shows progress until each job has settled, and updates the jobs in place.
func (f *patienceFlags) settle(ctx context.Context, flags *clientFlags, jobs []status.Job) error {
	p := newProgress(newScreen(false))
	defer p.screen.stopBar()
	server, err := f.publicClient(flags, p.screen)
	if err != nil {
		return err
	}
	shown := 0
	return server.Wait(ctx, jobs, func(current int) {
		if current != shown {
			shown = current
			p.forgetRate()
		}
		if j := &jobs[current]; j.Service == nil && !j.Settled() {
			p.show(j.Tasks)
		}
		p.explain(jobs[current : current+1])
	})
}

package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"example.com/mesos-scheduler/client"
	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/follow"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// mostFollowed is how many tasks may be followed at once, each over a connection of its own.
const mostFollowed = 100

type logsCmd struct {
	Job           jobRef `arg:"" name:"JOB" predictor:"job" help:"The name or id of a job."`
	Index         *int   `arg:"" optional:"" name:"INDEX" help:"A task, counted from 0 (default: all)."`
	Follow        bool   `short:"f" help:"Go on until the task has ended, through its retries."`
	Stderr        bool   `help:"Print standard error, into which Mesos mixes lines of its own."`
	Attempt       int    `placeholder:"N" help:"An attempt, counted from 1 (default: the latest)."`
	Tail          string `placeholder:"SIZE" help:"Start this far before the end, such as 10KiB."`
	patienceFlags `embed:""`
	clientFlags   `embed:""`
}

func (*logsCmd) Help() string {
	return `A log goes to a pipe or a file byte for byte. On a terminal, control characters are shown and not obeyed. Without INDEX, the tasks' logs come one after another; with --follow they come line by line, each after its task's index. --follow outlasts a restart of the server or an agent, and goes on where it stopped.

Examples:

  scheduler logs thumbnails 17 --stderr
  scheduler logs llama --follow --tail 2KiB`
}

// logReader prints the logs of one job.
type logReader struct {
	// client lists the tasks and instances.
	client  *follow.Patient
	logs    *client.Client
	job     status.Job
	options scheduler.LogOptions
}

func (c *logsCmd) Run(ctx context.Context) (err error) {
	r := &logReader{options: scheduler.LogOptions{Attempt: c.Attempt, Stderr: c.Stderr, Follow: c.Follow}}
	if r.options.Tail, err = c.tailBytes(); err != nil {
		return err
	}
	client, err := c.client()
	if err != nil {
		return err
	}
	screen := newScreen(false)
	r.client = c.patient(client, screen)
	if r.logs, err = c.publicClient(&c.clientFlags, screen); err != nil {
		return err
	}
	if r.job, err = client.Job(ctx, string(c.Job)); err != nil {
		return err
	}
	var out io.Writer = os.Stdout
	if term.IsTerminal(int(os.Stdout.Fd())) {
		safe := plain.Writer(out)
		defer safe.Close()
		out = safe
	}
	switch {
	case c.Index != nil:
		return r.printTask(ctx, out, *c.Index)
	case r.job.Service == nil && r.job.Tasks.Total == 1:
		return r.printTask(ctx, out, 0)
	case c.Follow:
		return r.followAll(ctx, out)
	}
	return r.printAll(ctx, out)
}

func (c *logsCmd) tailBytes() (int, error) {
	if c.Tail == "" {
		return 0, nil
	}
	mib, err := job.ParseSize(c.Tail)
	if last := c.Tail[len(c.Tail)-1]; err != nil || mib <= 0 || mib > 16 || last <= '9' {
		return 0, usagef("--tail must be a size with its unit, from 1B to 16MiB, such as 10KiB")
	}
	return max(1, int(mib*(1<<20))), nil
}

func (r *logReader) printTask(ctx context.Context, out io.Writer, index int) error {
	return r.logs.Logs(ctx, out, &r.job, index, r.options)
}

// printAll goes on past a log that is gone, and reports it in its exit status.
func (r *logReader) printAll(ctx context.Context, out io.Writer) (result error) {
	launched := false
	for task, err := range r.client.Tasks(ctx, api.Ref(&r.job), "") {
		if err != nil {
			return err
		}
		if len(task.Attempts) == 0 && !task.Cached {
			continue
		}
		launched = true
		fmt.Fprintf(os.Stderr, "==> %s[%d] <==\n", plain.Line(r.job.Name), task.Index)
		if err := r.printTask(ctx, out, task.Index); errors.Is(err, scheduler.ErrNotFound) {
			result = exitError(report(err))
		} else if err != nil {
			return err
		}
	}
	if !launched {
		return usagef("no task of job %s has been launched, so it has no log", r.job.Name)
	}
	return result
}

// followAll follows each task of a batch job, or each instance that a service has or gets.
func (r *logReader) followAll(ctx context.Context, out io.Writer) error {
	var turn sync.Mutex
	tasks, ctx := errgroup.WithContext(ctx)
	followed := map[int]bool{}
	begin := func(index int) {
		if followed[index] {
			return
		}
		followed[index] = true
		tasks.Go(func() error {
			lines := &lineWriter{to: labeller{out, &turn, fmt.Sprintf("[%d] ", index)}}
			defer lines.flush()
			err := r.printTask(ctx, lines, index)
			if errors.Is(err, scheduler.ErrNotFound) { // as when a service is scaled down
				warn(err.Error())
				return nil
			}
			return err
		})
	}
	if r.job.Tasks.Total > mostFollowed {
		return usagef("job %s has more than the %d tasks that can be followed at once; give the index of one", r.job.Name, mostFollowed)
	}
	if r.job.Service != nil {
		tasks.Go(func() error { return r.watchInstances(ctx, begin) })
	} else {
		for index := range r.job.Tasks.Total {
			begin(index)
		}
	}
	return tasks.Wait()
}

func (r *logReader) watchInstances(ctx context.Context, found func(index int)) (err error) {
	for j := r.job; err == nil && !j.State.Ended(); j, err = r.client.Job(ctx, api.Ref(&r.job)) {
		for _, instance := range j.Service.Instances {
			found(instance.Index)
		}
		time.Sleep(r.client.PollInterval())
	}
	return err
}

// labeller puts a label before each of the whole lines that it is given.
type labeller struct {
	to    io.Writer
	turn  *sync.Mutex
	label string
}

func (w labeller) Write(lines []byte) (int, error) {
	var labelled []byte
	for line := range bytes.Lines(lines) {
		labelled = append(append(labelled, w.label...), line...)
	}
	w.turn.Lock()
	defer w.turn.Unlock()
	_, err := w.to.Write(labelled)
	return len(lines), err
}

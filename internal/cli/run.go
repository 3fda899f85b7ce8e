package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const (
	// killPatience is how long an interrupted run waits for its tasks, beyond their kill_grace.
	killPatience = 15 * time.Second
	// teardownPatience is how long a run that is over waits for the master.
	teardownPatience = 15 * time.Second
)

type runCmd struct {
	File string `arg:"" optional:"" name:"JOB.yaml" help:"The job file. Without one, give the command after --."`

	Into        string `default:"results" placeholder:"DIR" help:"Outputs land in DIR/<job>/<index>/ (default: ${default})."`
	Logs        string `enum:"auto,all,failed,none" default:"auto" placeholder:"WHICH" help:"Whose output to show: all, failed or none (default: all up to 100 tasks, else failed)."`
	JSON        bool   `name:"json" help:"Print the final status as JSON on standard output, and nothing else there."`
	Fresh       bool   `xor:"resume" help:"Start over, even if an earlier run is unfinished."`
	RetryFailed bool   `xor:"resume" help:"Run only what has not succeeded, with the job and its files as they are now."`
	State       string `env:"SCHEDULER_STATE" placeholder:"DIR" help:"Where progress is kept (default: a folder for this master and job)."`

	jobFlags     `embed:"" group:"A job without a file"`
	clusterFlags `embed:"" group:"Mesos"`
	httpFlags    `embed:"" group:"Dashboard and metrics"`
}

func (*runCmd) Help() string {
	return `After a crash or Ctrl-C, the same command goes on where it stopped. One argument after -- is a shell line; several are an argument vector.

Examples:

  scheduler run examples/wordcount/job.yaml
  scheduler run --count 10 -- 'echo task $TASK_INDEX'
  scheduler run --master 10.0.0.1:5050 --each-line urls.txt --output page -- 'curl -so page "$TASK_ITEM"'`
}

// run is one `scheduler run`, from the moment that its state is open.
type run struct {
	*runCmd
	set       job.Set
	config    scheduler.Config
	scheduler *scheduler.Scheduler
	screen    *screen
	logs      *logPrinter
	// leftovers are the jobs whose folder of results was not empty at the start.
	leftovers map[string]bool
}

func (c *runCmd) Run(ctx context.Context, command taskCommand) (err error) {
	keepHeapSmall()
	r := &run{runCmd: c, screen: newScreen(c.JSON)}
	defer r.screen.stopBar()
	if err := r.prepare(ctx, command); err != nil {
		return err
	}
	defer r.leaveAtSecondSignal()()

	door, err := c.open("127.0.0.1:0", "")
	if err != nil {
		return err
	}
	defer door.close()
	registry := newRegistry()
	r.logs = newLogPrinter(r.screen, c.Logs, r.set)
	r.config.Metrics, r.config.OnAttemptEnd, r.config.WebURL = metrics.NewScheduler(registry), r.logs.attemptEnded, door.url()
	if r.scheduler, err = scheduler.Open(r.config); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.scheduler.Close()) }()
	r.logs.scheduler = r.scheduler
	door.serve(r.scheduler, registry, r.config.Logger)
	r.config.Metrics.WorkerStarted("api-server")

	if err := r.begin(ctx); err != nil {
		return err
	}
	r.screen.say("dashboard: %s", door.link())
	if r.config.Master != "" && r.State == "" {
		r.screen.say("state: %s", r.config.StateDir) // after a crash, the way to its framework
	}
	return r.seeThrough(ctx)
}

// prepare finds all bad input, before anything is stored or launched.
func (r *run) prepare(ctx context.Context, command taskCommand) (err error) {
	if r.config, err = r.clusterFlags.config(); err != nil {
		return err
	}
	r.config.Logger = r.screen.logger(r.logLevel())
	if r.config.ResultsDir, err = filepath.Abs(r.Into); err != nil {
		return usagef("--into: %w", err)
	}
	source, err := r.loadJobs(command)
	if err != nil {
		return err
	}
	r.set = source.set
	if r.config.StateDir, err = r.stateDir(source.identity); err != nil {
		return err
	}
	if err := r.consultEarlierRun(); err != nil {
		return err
	}
	for i := range r.set.Jobs {
		spec := &r.set.Jobs[i]
		r.config.GPUs = r.config.GPUs || spec.Resources.GPUs > 0
		if key, err := r.config.Check(spec); err != nil {
			return usageError{source.locate(spec.Name, key, err)}
		}
		if err := r.prepareFiles(ctx, spec); err != nil {
			return err
		}
	}
	return r.prepareResults()
}

// seeThrough shows the jobs until they end or the user interrupts, and then tears down.
func (r *run) seeThrough(ctx context.Context) error {
	// The steps after an interrupt need a context that it has not ended.
	lasting := context.WithoutCancel(ctx)
	r.logs.start(lasting)
	err := r.watch(ctx)
	interrupted := err != nil && ctx.Err() != nil
	if interrupted {
		err = r.interrupt(lasting)
	}
	logErr := r.logs.finish(ctx, err != nil)
	interrupted = interrupted || errors.Is(logErr, context.Canceled)
	r.screen.stopBar()
	if err != nil {
		return err
	}
	jobs, err := r.statuses(lasting)
	if err != nil {
		return err
	}
	r.summarize(lasting, jobs)
	r.tearDown(lasting)
	if r.JSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(jobs); err != nil {
			return err
		}
	}
	if interrupted {
		return exitError(exitInterrupted)
	}
	r.removeOldRuns()
	if err := errors.Join(logErr, r.markOver(allSucceeded(jobs))); err != nil || allSucceeded(jobs) {
		return err
	}
	return exitError(exitFailed)
}

func (r *run) interrupt(ctx context.Context) error {
	r.screen.eraseEcho()
	r.screen.say("interrupted: stopping the tasks; Ctrl-C again leaves at once")
	var grace job.Duration
	for i := range r.set.Jobs {
		grace = max(grace, r.set.Jobs[i].KillGrace)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(grace)+killPatience)
	defer cancel()
	if err := r.scheduler.Interrupt(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil // the teardown kills what is left
}

func (r *run) tearDown(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, teardownPatience)
	defer cancel()
	if err := r.scheduler.Teardown(ctx); err != nil {
		r.screen.say("warning: %v; do it later with: %s", err, r.teardownLine())
	}
}

func (r *run) teardownLine() string {
	line := "scheduler teardown --state " + shellWord(r.config.StateDir)
	if r.SecretFile != "" {
		line += " --secret-file " + shellWord(r.SecretFile)
	}
	if r.CAFile != "" {
		line += " --ca-file " + shellWord(r.CAFile)
	}
	return line
}

// leaveAtSecondSignal also keeps a closed pipe, as after `| head`, from ending the run.
func (r *run) leaveAtSecondSignal() (stop func()) {
	signals, pipes, done := make(chan os.Signal, 2), make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	signal.Notify(pipes, syscall.SIGPIPE)
	go func() {
		for range 2 {
			select {
			case <-signals:
			case <-done:
				return
			}
		}
		if r.config.Master != "" {
			fmt.Fprintf(os.Stderr, "\ntasks may still be running; the same command goes on with them, and this ends them:\n  %s\n", r.teardownLine())
		}
		os.Exit(exitInterrupted)
	}()
	return func() { close(done) }
}

// statuses returns the jobs in the order of the file.
func (r *run) statuses(ctx context.Context) ([]status.Job, error) {
	stored, err := r.storedJobs(ctx)
	jobs := make([]status.Job, len(r.set.Jobs))
	for i := range jobs {
		jobs[i] = stored[r.set.Jobs[i].Name]
	}
	return jobs, err
}

func allSucceeded(jobs []status.Job) bool {
	for i := range jobs {
		if jobs[i].State != status.Succeeded {
			return false
		}
	}
	return true
}

package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"example.com/mesos-scheduler/internal/follow"
	"example.com/mesos-scheduler/internal/run"
	"example.com/mesos-scheduler/internal/server"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

type runCmd struct {
	File string `arg:"" optional:"" name:"JOB.yaml" help:"The job file. Without one, give the command after --."`

	Into        string `default:"results" placeholder:"DIR" help:"Outputs land in DIR/<job>/<index>/ (default: ${default})."`
	Flat        bool   `help:"Put the outputs of all tasks in DIR/<job>/ itself. Two of one name are an error."`
	KeepOrder   bool   `help:"Show the output of each task's last attempt, in the order of the tasks."`
	Logs        string `enum:"auto,all,failed,none" default:"auto" placeholder:"WHICH" help:"Whose output to show: all, failed or none (default: all up to 100 tasks, else failed)."`
	JSON        bool   `name:"json" help:"Print the final status as JSON on standard output, and nothing else there."`
	Fresh       bool   `xor:"resume" help:"Start over, even if an earlier run is unfinished."`
	RetryFailed bool   `xor:"resume,dry" help:"Run only what has not succeeded, with the job and its files as they are now."`
	Now         bool   `help:"Run a job that has a schedule once, now."`
	State       string `env:"SCHEDULER_STATE" placeholder:"DIR" help:"Where progress is kept (default: a folder for this master and job)."`

	jobFlags      `embed:"" group:"A job without a file"`
	runCacheFlags `embed:"" group:"The cache"`
	clusterFlags  `embed:"" group:"Mesos"`
	httpFlags     `embed:"" group:"Dashboard and metrics"`
}

func (*runCmd) Help() string {
	return `After a crash or Ctrl-C, the same command goes on where it stopped. One argument after -- is a shell line; several are an argument vector.

Examples:

  scheduler run examples/wordcount/job.yaml
  scheduler run --count 10 -- 'echo task $TASK_INDEX'
  scheduler run --master 10.0.0.1:5050 --each-line urls.txt --output page -- 'curl -so page "$TASK_ITEM"'`
}

// runner is one `scheduler run`: its flags and screens around a run.Run.
type runner struct {
	*runCmd
	set       job.Set
	config    scheduler.Config
	folder    run.Folder
	scheduler *scheduler.Scheduler
	run       *run.Run
	screen    *screen
	logs      *logPrinter
}

func (c *runCmd) Run(ctx context.Context, command taskCommand) (err error) {
	paceCollector()
	r := &runner{runCmd: c, screen: newScreen(c.JSON)}
	defer r.screen.stopBar()
	if err := r.prepare(ctx, command); err != nil {
		return err
	}
	if r.DryRun {
		return r.dryRun(ctx)
	}
	defer r.leaveAtSecondSignal()()

	r.logs = newLogPrinter(r.screen, c.Logs, c.KeepOrder, r.set)
	r.config.OnAttemptEnd = r.logs.attemptEnded
	s, err := c.startServer(server.Config{Scheduler: r.config, Listen: "127.0.0.1:0"}, "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	r.scheduler, r.logs.source = s.Scheduler, ownScheduler{s.Scheduler}
	r.run = &run.Run{Folder: r.folder, Scheduler: s.Scheduler, Jobs: r.set.Jobs, Routes: r.set.Routes, Mode: c.mode(), Observer: r}

	if err := r.begin(ctx); err != nil {
		return err
	}
	r.screen.say("dashboard: %s", s.dashboardLink())
	if r.config.Master != "" && r.State == "" {
		r.screen.say("state: %s", r.config.StateDir) // teardown needs it after a crash
	}
	return r.runToEnd(ctx)
}

// prepare finds all bad input, before anything is stored or launched.
func (r *runner) prepare(ctx context.Context, command taskCommand) (err error) {
	if r.config, err = r.clusterFlags.config(); err != nil {
		return err
	}
	r.config.HashIndexDir = hashIndexDir()
	r.config.Logger = r.screen.logger(r.logLevel())
	r.config.FlatResults = r.Flat
	r.config.Secrets.LookUp = os.LookupEnv
	if r.config.ResultsDir, err = filepath.Abs(r.Into); err != nil {
		return usagef("--into: %w", err)
	}
	loaded, err := r.loadJobs(command)
	if err != nil {
		return err
	}
	r.set = loaded.set
	if err := r.takeOutSchedules(loaded); err != nil {
		return err
	}
	if r.folder, err = r.stateFolder(loaded.identity); err != nil {
		return err
	}
	r.config.StateDir = string(r.folder)
	if err := r.prepareCache(); err != nil {
		return err
	}
	if err := r.consultEarlierRun(); err != nil {
		return err
	}
	for i := range r.set.Jobs {
		spec := &r.set.Jobs[i]
		r.config.GPUs = r.config.GPUs || spec.Resources.GPUs > 0
		if key, err := r.config.Check(spec); err != nil {
			return usageError{loaded.locate(spec.Name, key, err)}
		}
		if err := r.prepareFiles(ctx, spec); err != nil {
			return err
		}
	}
	if r.DryRun {
		return nil
	}
	return r.prepareResults()
}

func (c *runCmd) mode() run.Mode {
	switch {
	case c.Fresh:
		return run.Fresh
	case c.RetryFailed:
		return run.RetryFailed
	}
	return run.Resume
}

// stateFolder returns --state, or else the folder for this master and these jobs.
func (r *runner) stateFolder(jobsIdentity string) (run.Folder, error) {
	if r.State != "" {
		dir, err := filepath.Abs(r.State)
		return run.Folder(dir), err
	}
	home, err := stateHome()
	if err != nil {
		return "", err
	}
	folder, err := run.FolderFor(home, r.config.Master, jobsIdentity)
	if err != nil {
		return "", usageError{err}
	}
	return folder, nil
}

// consultEarlierRun checks that --retry-failed has a run to retry, and keeps the
// outputs of a run that goes on in one folder.
func (r *runner) consultEarlierRun() error {
	if r.DryRun {
		return nil // that run may be under way, and have the folder locked
	}
	if r.RetryFailed && !r.folder.HasRun() {
		if r.File == "" && r.State == "" {
			return usagef("there is no earlier run with these flags and this command; to retry one with changes, add the --state that it printed")
		}
		warn("there is no earlier run to retry, so every task runs")
	}
	earlier, err := r.folder.EarlierResults(r.mode())
	if err == nil && earlier != "" && earlier != r.config.ResultsDir {
		r.Into, r.config.ResultsDir = earlier, earlier
		warn("outputs go to " + r.Into + ", with those of the earlier run")
	}
	return err
}

// begin adds to a refusal the flags that get past it.
func (r *runner) begin(ctx context.Context) error {
	err := r.run.Begin(ctx)
	if _, changed := errors.AsType[*run.ChangedError](err); changed {
		return usagef("%w; add --retry-failed to go on with the job as it is now, or --fresh to start over", err)
	}
	if r.RetryFailed && errors.Is(err, scheduler.ErrConflict) {
		return usagef("%w; undo that change, or start over with --fresh", err)
	}
	return err
}

// GoingOn, Stopping and TeardownFailed make a runner a run.Observer.
func (r *runner) GoingOn(ctx context.Context, tasks status.Counts) {
	r.logs.skipEarlierAttempts(ctx)
	r.screen.say("going on with an earlier run, in which %d of %s succeeded; --fresh starts over", tasks.Succeeded, count(tasks.Total, "task"))
}

func (r *runner) Stopping(jobName string, tasks int) {
	r.screen.say("stopping %s of the earlier job %s", count(tasks, "task"), jobName)
}

func (r *runner) TeardownFailed(err error) {
	r.screen.say("warning: %v; do it later with: %s", err, r.teardownLine())
}

// runToEnd shows the jobs until they end or the user interrupts, and then tears down.
func (r *runner) runToEnd(ctx context.Context) error {
	// The steps after an interrupt need a context that it has not ended.
	lasting := context.WithoutCancel(ctx)
	r.logs.start(lasting)
	err := r.watch(ctx)
	interrupted := err != nil && ctx.Err() != nil
	if interrupted {
		r.screen.eraseEcho()
		r.screen.say("interrupted: stopping the tasks; Ctrl-C again leaves at once")
		err = r.run.Interrupt(lasting)
	}
	logErr := r.logs.finish(ctx, err != nil)
	interrupted = interrupted || errors.Is(logErr, context.Canceled)
	r.screen.stopBar()
	if err != nil {
		return err
	}
	jobs, err := r.run.Statuses(lasting)
	if err != nil {
		return err
	}
	r.saveTables(lasting, jobs)
	r.summarize(lasting, jobs)
	r.run.TearDown(lasting)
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
	if r.State == "" {
		r.folder.RemoveOldSiblings()
	}
	if err := errors.Join(logErr, r.checkFlat(jobs), r.run.Finish(allWentWell(jobs))); err != nil {
		return err
	}
	return exitFor(jobs)
}

// watch shows the progress of the jobs until every job has ended. A healthy service never does.
func (r *runner) watch(ctx context.Context) error {
	jobs, err := r.run.Statuses(ctx)
	if err != nil {
		return err
	}
	p := newProgress(r.screen)
	shown, explained := time.Now(), time.Time{}
	ended := func(j *status.Job) bool { return j.State.Ended() }
	return follow.Jobs(ctx, ownScheduler{r.scheduler}, jobs, ended, func(int) error {
		if time.Since(shown) < refreshEvery/2 { // as when many jobs end at once
			return nil
		}
		overview, err := r.scheduler.Overview(ctx)
		if err != nil || overview.Jobs.Ended() == overview.Jobs.Total {
			return err
		}
		shown = time.Now()
		var running status.JobPage
		if r.screen.terminal && len(jobs) > 1 {
			if running, err = r.scheduler.Jobs(ctx, status.JobFilter{State: status.Running, Limit: maxBars}); err != nil {
				return err
			}
			slices.Reverse(running.Jobs)
		}
		p.show(overview.Tasks, running.Jobs...)
		if time.Since(explained) < time.Second {
			return nil
		}
		all, err := r.run.Statuses(ctx)
		explained = time.Now()
		p.explain(all)
		return err
	})
}

func (r *runner) teardownLine() string {
	return "scheduler teardown --state " + shellWord(r.config.StateDir) + r.again()
}

// leaveAtSecondSignal exits at a second Ctrl-C or SIGTERM. It also catches SIGPIPE,
// so that a closed pipe, as after `| head`, does not end the run.
func (r *runner) leaveAtSecondSignal() (stop func()) {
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

// Package doctor checks a Mesos cluster by using it as a run would, one step at a time.
package doctor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// Failure is the first check that did not pass.
type Failure struct {
	Check string
	Err   error
	// Cure says what to change, unless Err does.
	Cure string
}

func (f *Failure) Error() string { return f.Check + ": " + f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// exam is the state that the checks hand on to each other.
type exam struct {
	config    scheduler.Config
	dir       string
	scheduler *scheduler.Scheduler
	overview  status.Overview
	// proof is the content of the input file. The task prints it, so its log must have it.
	proof        string
	image        Image
	wantsWorkers bool
}

// A check returns what it found, or what went wrong and what to change.
type check func(context.Context) (finding, cure string, err error)

// Examine runs the checks in turn, each within patience, and reports those that
// pass. It returns a *Failure for the first that does not.
func Examine(ctx context.Context, config scheduler.Config, image Image, patience time.Duration, passed func(check, finding string)) (err error) {
	e := &exam{config: config, image: image, proof: rand.Text(), wantsWorkers: config.Workers != "" && config.Workers != job.WorkersNever}
	if e.dir, err = os.MkdirTemp("", "mesos-scheduler-doctor-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.cleanUp(context.WithoutCancel(ctx), patience)) }()
	for _, step := range []struct {
		name  string
		check check
	}{
		{"master", e.checkMaster}, {"version", e.checkVersion}, {"credentials", e.checkCredentials},
		{"offers", e.checkOffers}, {"task", e.checkTask}, {"artifact", e.checkArtifact}, {"log", e.checkLog},
		{"worker", e.checkWorker},
		{"curl", e.checkCurl},
		{"image", e.checkImage},
	} {
		if step.name == "image" && image.Name == "" {
			continue
		}
		stepCtx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("nothing happened for %v", patience))
		finding, cure, err := step.check(stepCtx)
		cancel()
		if errors.Is(err, scheduler.ErrRefused) {
			return &Failure{Check: "credentials", Err: err} // the same SUBSCRIBE serves the checks of master, version and credentials
		} else if err != nil {
			return &Failure{Check: step.name, Err: err, Cure: cure}
		}
		passed(step.name, finding)
	}
	return nil
}

func (e *exam) cleanUp(ctx context.Context, patience time.Duration) (err error) {
	if e.scheduler != nil {
		if e.scheduler.Err() == nil {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			// An agent never forgets a framework that is torn down in the middle of a launch.
			quiet, cancel := context.WithTimeout(ctx, patience/2)
			defer cancel()
			_ = e.scheduler.Interrupt(quiet) // the teardown kills what is left
			err = e.scheduler.Teardown(ctx)
		}
		err = errors.Join(err, e.scheduler.Close())
	}
	return errors.Join(err, os.RemoveAll(e.dir))
}

func (e *exam) checkMaster(ctx context.Context) (finding, cure string, err error) {
	config := e.config
	config.StateDir, config.ResultsDir = filepath.Join(e.dir, "state"), filepath.Join(e.dir, "results")
	config.FrameworkName = cmp.Or(config.FrameworkName, "mesos-scheduler") + "-doctor"
	config.FailoverTimeout = time.Minute // if doctor is killed, Mesos removes its framework
	config.RetryDelay = time.Hour        // no second attempt, since the checks judge the first
	if e.scheduler, err = scheduler.Open(config); err == nil {
		err = e.scheduler.Connect(ctx)
	}
	if err == nil {
		e.overview, err = e.scheduler.Overview(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return "", "a master answers, but none leads: check that a quorum of masters is up and reaches ZooKeeper", err
	}
	return e.overview.Connection.Leader + " leads", "", err // which says what to change
}

func (e *exam) checkVersion(context.Context) (finding, cure string, err error) {
	version := e.overview.Connection.Version
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major < 1 || (major == 1 && minor < 6) {
		return "", "upgrade it: task timeouts need Mesos 1.6, and reading sandboxes 1.5", fmt.Errorf("the master's version is %q", version)
	}
	return "Mesos " + version, "", nil
}

func (e *exam) checkCredentials(context.Context) (finding, cure string, err error) {
	who := "no principal"
	if principal := e.config.MasterAccess.Principal; principal != "" {
		who = "principal " + principal
	}
	return fmt.Sprintf("accepted with %s in role %s", who, cmp.Or(e.config.Role, "*")), "", nil
}

func (e *exam) submit(ctx context.Context, name, command string, files ...job.File) error {
	_, err := e.scheduler.Submit(ctx, job.Set{Jobs: []job.Spec{{
		Name: name, Workers: job.WorkersNever, Command: job.Command{Shell: command}, Files: files, Resources: job.Resources{CPUs: 0.01, MemMiB: 32}}}})
	return err
}

// awaitAttempt polls a job's only task until its first attempt is as wanted.
func (e *exam) awaitAttempt(ctx context.Context, name string, wanted func(status.Attempt) bool) (status.Attempt, error) {
	for {
		task, err := e.scheduler.Task(ctx, name, 0)
		if err != nil {
			return status.Attempt{}, err
		}
		if len(task.Attempts) > 0 && wanted(task.Attempts[0]) {
			return task.Attempts[0], nil
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func ended(attempt status.Attempt) bool { return attempt.Outcome != "" }

func (e *exam) checkOffers(ctx context.Context) (finding, cure string, err error) {
	if err := e.submit(ctx, "user", "id -un"); err != nil {
		return "", "", err
	}
	if _, err := e.awaitAttempt(ctx, "user", func(status.Attempt) bool { return true }); err != nil {
		if j, queryErr := e.scheduler.Job(context.WithoutCancel(ctx), "user"); queryErr == nil {
			err = fmt.Errorf("%w: %s", err, j.Waiting)
		}
		return "", "check that agents are registered and have room, that --role may use their resources, and give --gpu-resources if they all have GPUs", err
	}
	overview, err := e.scheduler.Overview(ctx)
	return fmt.Sprintf("%g CPUs and %g MiB from %d agent(s)", overview.Capacity.CPUs, overview.Capacity.MemMiB, overview.Agents), "", err
}

func (e *exam) checkTask(ctx context.Context) (finding, cure string, err error) {
	attempt, err := e.awaitAttempt(ctx, "user", ended)
	if err != nil {
		return "", "the task did not end: read the log of the agent that has it", err
	}
	if attempt.Outcome == status.OutcomeLost && e.config.MasterAccess.TLS != nil {
		return "", "read the agent's log: if it uses TLS, its --executor_environment_variables must repeat the LIBPROCESS_SSL_ variables", failureOf(attempt)
	}
	if attempt.Outcome != status.OutcomeSucceeded {
		return "", "check that the user exists on every agent and that the master's ACLs allow it, or name another with --user", failureOf(attempt)
	}
	// An error in reading the log is ignored here, since checkLog reports it.
	user := "a task"
	if log, _ := e.log(ctx, "user", false); len(log) > 0 {
		user = "a task of user " + strings.TrimSpace(string(log))
		if want := e.config.User; want != "" && user != "a task of user "+want {
			return "", "the agent does not switch users: start it as root with --switch_user, or leave out --user", fmt.Errorf("%s ran on %s, not one of %s", user, attempt.Hostname, want)
		}
	}
	return fmt.Sprintf("%s ran on %s", user, attempt.Hostname), "", nil
}

func (e *exam) checkArtifact(ctx context.Context) (finding, cure string, err error) {
	file := job.File{Source: filepath.Join(e.dir, "proof.txt"), Path: "proof.txt"}
	if err := os.WriteFile(file.Source, []byte(e.proof), 0o644); err != nil {
		return "", "", err
	}
	if err := e.submit(ctx, "fetch", "cat proof.txt", file); err != nil {
		return "", "", err
	}
	cure = "agents must reach this machine: set --advertise to an address that they can, and open the port of --artifact-listen to them"
	attempt, err := e.awaitAttempt(ctx, "fetch", ended)
	if err == nil && attempt.Outcome != status.OutcomeSucceeded {
		stderr, _ := e.log(ctx, "fetch", true)
		if err = failureOf(attempt); sandbox.LaunchFailure(stderr) != "" {
			err = fmt.Errorf("on %s: %s", attempt.Hostname, sandbox.LaunchFailure(stderr))
		}
	}
	return attempt.Hostname + " fetched a file from us", cure, err
}

func (e *exam) checkLog(ctx context.Context) (finding, cure string, err error) {
	log, err := e.log(ctx, "fetch", false)
	if err == nil && !strings.Contains(string(log), e.proof) {
		err = errors.New("the task's stdout lacks what the task printed; the agent may have a container logger that keeps logs elsewhere")
	}
	return "read the task's log from its agent", "this machine must reach each agent's port (5051 by default) or --agent-url, with the --agent-* flags if agents ask for credentials or TLS", err
}

func (e *exam) checkCurl(ctx context.Context) (finding, cure string, err error) {
	if err := e.submit(ctx, "curl", "command -v curl"); err != nil {
		return "", "", err
	}
	attempt, err := e.awaitAttempt(ctx, "curl", ended)
	switch {
	case err != nil:
		return "", "the task did not end: read the log of the agent that has it", err
	case attempt.Outcome == status.OutcomeSucceeded:
		return attempt.Hostname + " has curl, for HTTP health checks", "", nil
	case attempt.ExitStatus == nil:
		return "", "read the log of that agent", failureOf(attempt)
	}
	return "", "install curl on every agent: Mesos runs it for a service's health.path, and nothing else needs it", fmt.Errorf("%s has no curl in its PATH", attempt.Hostname)
}

func (e *exam) log(ctx context.Context, name string, stderr bool) ([]byte, error) {
	var log bytes.Buffer
	err := e.scheduler.Logs(ctx, &log, name, 0, scheduler.LogOptions{Attempt: 1, Stderr: stderr, Tail: 16 << 10})
	return log.Bytes(), err
}

func failureOf(attempt status.Attempt) error {
	return fmt.Errorf("on %s: %s", attempt.Hostname, cmp.Or(attempt.Message, attempt.Cause))
}

package core

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/core/mesosstatus"
	"example.com/mesos-scheduler/internal/record"
)

const (
	firstDownloadPause = 500 * time.Millisecond
	maxDownloadPause   = 30 * time.Second
	// triesForSandbox is how often in a row a sandbox must be missing: an agent that is restarting has none.
	triesForSandbox = 4
	// triesForFailure bounds how long a failure waits for the files in keep_failed.
	triesForFailure = 3
)

// downloads counts the tries to download an attempt's outputs that have failed.
type downloads struct {
	failed int
	// sandboxMissing counts the latest ones that found no sandbox.
	sandboxMissing int
	lastError      string
	// passing is set if the latest one failed because the scheduler ran short of open files.
	passing bool
}

// startSaving asks the event loop to download the outputs from the attempt's sandbox, its
// folder on the agent, once its exit is stored. The loop answers with the input Collected.
func (a *liveAttempt) startSaving() {
	c := a.core()
	if !c.attempts.saving[a] {
		c.attempts.saving[a] = true
		a.task.job.tally.AddSaving(+1)
	}
	c.clock.Clear(&a.task.alarm)
	v, failed := a.task.version, a.Ending().Way != attempt.Succeeded
	collect := Collect{Attempt: a.id(), Sandbox: SandboxOf(a.id(), new(a.record())), Patterns: v.Spec.Outputs,
		Failed: failed, Version: v.toRun(), Inputs: v.job.inputs}
	if failed {
		collect.Patterns = v.Spec.KeepFailed
	}
	then := c.onceStored()
	then.Collects = append(then.Collects, collect)
}

// apply takes the result of a download. After an error, the attempt either ends or pauses and tries again.
func (r Collected) apply(c *Core) error {
	a := c.jobs.liveAttempt(r.Attempt)
	if a == nil || a.State() != attempt.Saving {
		return nil
	}
	j := a.task.job
	j.lastSavingError = r.Error
	if r.Error == "" {
		a.filesSaved(r.Manifest, r.Unmatched)
		return nil
	}

	if a.downloads == nil {
		a.downloads = &downloads{}
	}
	d := a.downloads
	d.failed, d.lastError, d.passing = d.failed+1, mesosstatus.Clip(r.Error), r.Passing
	if d.sandboxMissing++; !r.SandboxGone {
		d.sandboxMissing = 0
	}
	switch {
	case a.Ending().Way == attempt.Failed && (d.failed == triesForFailure || r.Incurable):
		a.giveUp(a.Ending())
	case d.sandboxMissing == triesForSandbox:
		a.giveUp(attempt.Ending{Way: attempt.Gone, Cause: "its sandbox was gone before its outputs were saved", Message: d.lastError})
	case r.Incurable:
		a.giveUp(attempt.Unsaveable(d.lastError))
	case j.halted == record.HaltCancelled:
		a.cancelSaving(d.lastError)
	default:
		a.handle(attempt.Event{Kind: attempt.DownloadFailed, Ending: attempt.Ending{Message: d.lastError, Excused: r.Passing}})
	}
	return nil
}

// filesSaved keeps the manifest, which lists the saved files, and ends the attempt.
// unmatched are the patterns that matched no file. If one is required, the attempt has
// failed, and may need a second download for the files in keep_failed.
func (a *liveAttempt) filesSaved(manifest *record.Manifest, unmatched []string) {
	t := a.task
	if a.Ending().Way != attempt.Succeeded {
		t.job.keepOutputs(manifest, nil)
	} else if failure, missing := a.missingOutput(unmatched, a.Ending().Message); !missing {
		t.job.keepOutputs(manifest, unmatched)
	} else if t.job.kind.savesFiles(t, failure) {
		a.downloads = nil
		a.handle(attempt.Event{Kind: attempt.OutputMissing, Ending: failure})
		t.save()
		return
	} else {
		a.giveUp(failure)
		return
	}
	a.handle(attempt.Event{Kind: attempt.FilesSaved})
}

// missingOutput returns the failure of an attempt that has not made a required output.
func (a *liveAttempt) missingOutput(unmatched []string, message string) (attempt.Ending, bool) {
	for _, pattern := range a.spec().RequiredOutputs {
		if slices.Contains(unmatched, pattern) {
			return attempt.Ending{Way: attempt.Failed, Code: "0", Cause: fmt.Sprintf("its required output %q is missing", pattern), Message: message}, true
		}
	}
	return attempt.Ending{}, false
}

// keepOutputs stores a manifest, which may be nil, in the same commit as its task's end.
func (j *jobState) keepOutputs(manifest *record.Manifest, unmatched []string) {
	if manifest != nil {
		j.core.writes().Manifests = append(j.core.writes().Manifests, manifest)
		j.failures.AddLeftBehind(manifest)
	}
	j.failures.AddUnmatched(unmatched)
}

func (a *liveAttempt) pauseSaving() {
	c, d := a.core(), a.downloads
	if d.failed == 1 {
		c.notef(slog.LevelDebug, "cannot save the outputs of task %s yet: %s", a.id(), d.lastError)
	}
	c.effects.JobsChanged = c.effects.JobsChanged || c.stopping // an interrupt may now stop waiting for it
	c.clock.Set(&a.task.alarm, c.clock.In(clock.BackOff(firstDownloadPause, d.failed-1, maxDownloadPause)))
}

// savingIsStuck reports whether an attempt's downloads keep failing, so that stopping does not wait for them.
func (a *liveAttempt) savingIsStuck() bool {
	return a.State() != attempt.Saving && a.downloads.failed > 1
}

// resumeSaving follows a pause. A missing sandbox gets all its tries, however late it is.
func (a *liveAttempt) resumeSaving() {
	c := a.core()
	if c.clock.Since(a.Since()) >= c.config.UnreachableGrace && c.connection.connected && a.downloads.sandboxMissing == 0 && !a.downloads.passing {
		a.handle(attempt.Event{Kind: attempt.DownloadOverdue})
	} else {
		a.handle(attempt.Event{Kind: attempt.DownloadDue})
	}
}

// askAboutAgent reconciles the attempt, since the answer shows whether its agent is still there.
func (a *liveAttempt) askAboutAgent() {
	c := a.core()
	c.reconciler.ask(a)
	c.clock.Set(&a.task.alarm, c.clock.In(maxDownloadPause))
}

func (a *liveAttempt) cancelSaving(lastError string) {
	a.giveUp(attempt.Ending{Way: attempt.Stopped, Cause: "cancelled before its outputs were saved", Message: lastError})
}

// apply adds the last line of a failed attempt's logs, which are fetched after its end, to its record and its job.
func (r LastLine) apply(c *Core) error {
	j := c.jobs.byID[r.Attempt.Job]
	if j == nil {
		return nil
	}
	if r.Text != "" {
		c.amend(record.Amendment{Attempt: r.Attempt, LastLine: r.Text, LastLineFrom: r.From})
	}
	if r.Unstarted && j.pause != nil {
		j.pause.lastLine = r.Text
	}
	if j.failures.SetLastLine(r.Failure, r.Attempt.Index, r.Text) {
		j.save()
	}
	return nil
}

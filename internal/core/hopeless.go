package core

import (
	"slices"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/core/placement"
)

// A launch fails everywhere once a task has failed to launch this often, on this many
// agents or all that there are, with no other task starting meanwhile.
const (
	hopelessLaunches = 4
	hopelessAgents   = 5
)

// failsEverywhere reports whether the task's job cannot be launched at present.
func (t *task) failsEverywhere(ending attempt.Ending) bool {
	if !ending.Way.IsLaunchFault() {
		return false
	}
	tries, agents := 0, map[string]bool{}
	for _, past := range t.past[max(0, len(t.past)-t.losses-1):] {
		if past.Cause == ending.Cause && past.Launched.After(t.job.lastStart) {
			tries++
			agents[past.Agent.ID] = true
		}
	}
	placer := t.job.core.placer
	untried := func(a *placement.Agent) bool {
		return !agents[a.Address().ID] && placer.CouldEverFit(t.list().demand, a)
	}
	return tries >= hopelessLaunches && (len(agents) >= hopelessAgents || !slices.ContainsFunc(placer.Agents(), untried))
}

// isHopeless reports whether the job will never launch, as with a URL that gives
// 404. A version that has started before is up against a passing fault instead.
func (t *task) isHopeless(ending attempt.Ending) bool {
	return t.version.Number != t.job.startedVersion && t.failsEverywhere(ending)
}

// cannotBeLaunched comes before the cause in the message of a job that is halted for it.
const cannotBeLaunched = " cannot be launched: "

// explainHalt adds the fetcher's own words, which are read from the sandbox only after the halt.
func (j *jobState) explainHalt() string {
	if _, cause, found := strings.Cut(j.haltMessage, cannotBeLaunched); found {
		return withLastLine(j.haltMessage, j.failures.LastLineOf(cause))
	}
	return j.haltMessage
}

func withLastLine(cause, line string) string {
	if line == "" {
		return cause
	}
	return cause + ": " + line
}

// launchPause keeps a job from launching while every launch would fail.
type launchPause struct {
	job *jobState
	// since is when the first of these pauses began, and count how many there have been.
	since time.Time
	count int
	alarm clock.Alarm
	// lastLine is what the fetcher said of the latest launch that failed.
	lastLine string
}

// waitOutFault pauses the job if it has run, and now fails to launch everywhere.
// It reports whether the loss is excused, which it is for the grace period.
func (t *task) waitOutFault(ending attempt.Ending) bool {
	j, c := t.job, t.job.core
	if !t.failsEverywhere(ending) {
		return false
	}
	if j.pause == nil {
		j.pause = &launchPause{job: j, since: c.clock.Now()}
		j.pause.alarm.Owner = j.pause
	}
	if c.clock.Since(j.pause.since) >= c.config.UnreachableGrace {
		return false
	}
	if !j.paused() {
		j.pause.count++
		c.clock.Set(&j.pause.alarm, c.clock.In(c.retryDelay(j.pause.count+2)/2))
	}
	return true
}

func (j *jobState) paused() bool { return j.pause != nil && j.pause.alarm.IsSet() }

// Wake lets the job try again.
func (p *launchPause) Wake() { p.job.markChanged() }

// noteStart ends a pause, since launches work again.
func (j *jobState) noteStart(v *version) {
	j.lastStart = j.core.clock.Now()
	if v.Number > j.startedVersion {
		j.startedVersion = v.Number
		j.save()
	}
	j.endPause()
}

func (j *jobState) endPause() {
	if j.pause != nil {
		j.core.clock.Clear(&j.pause.alarm)
		j.pause = nil
		j.markChanged()
	}
}

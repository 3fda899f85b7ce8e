package core

// This file records what becomes of jobs. Every user sees every event, so their
// texts are made of names, numbers and our own words: never of a cause or a
// message, which may quote a spec, an item, a URL or a task's output.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// addEvent stores an event with the changes of this step.
func (c *Core) addEvent(event record.Event) { c.insertEvent(len(c.writes().Events), event) }

func (c *Core) insertEvent(place int, event record.Event) {
	event.Time = c.clock.Now()
	c.writes().Events = slices.Insert(c.writes().Events, place, event)
}

func (j *jobState) event(kind status.EventKind, text string) record.Event {
	return record.Event{Kind: kind, JobID: uint64(j.id), Name: j.name, Owner: j.owner.Name, Text: text}
}

func (c *Core) scheduleEvent(fullName string, kind status.EventKind, text string) record.Event {
	owner, name := record.SplitName(fullName)
	return record.Event{Kind: kind, Name: name, Owner: owner, Text: text}
}

// endEvent is for a job that has just ended.
func (j *jobState) endEvent() record.Event {
	var details []string
	if counts := j.kind.counts(); counts.Failed > 0 {
		var described status.Job
		j.failures.Describe(&described)
		detail := fmt.Sprintf("%d of %s failed", counts.Failed, counted(counts.Total, "task"))
		if len(described.Failures) == 1 {
			detail += exitStatusIn(described.Failures[0].Cause)
		}
		details = append(details, detail)
	}
	switch {
	case j.canceller() != "":
		details = append(details, j.canceller()+" asked for it")
	case j.halted == record.HaltCancelled && j.scheduleName() != "":
		details = append(details, "a later firing replaced it")
	case j.halted == record.HaltParent:
		details = append(details, "a job that it runs after did not succeed")
	case j.halted == record.HaltSkipped:
		details = append(details, "what it was to run after did not come about")
	case j.halted == record.HaltFailures && j.spec().Service == nil:
		details = append(details, "it reached max_failures")
	case j.halted == record.HaltFailures || j.halted == record.HaltHopeless:
		details = append(details, "it cannot be launched")
	}
	state := j.state()
	text := "ended as " + string(state)
	if state != status.Cancelled {
		text = string(state)
	}
	if len(details) > 0 && state != status.Succeeded {
		text += ": " + strings.Join(details, "; ")
	}
	return j.event(status.EventKind("job_"+state), text)
}

var exitStatus = regexp.MustCompile(`^exit status \d+`)

// exitStatusIn returns the one part of a cause that anybody may read, or "".
func exitStatusIn(cause string) string {
	if found := exitStatus.FindString(cause); found != "" {
		return " with " + found
	}
	return ""
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// rolloutGoal tells one rollout of a service from the next. It is zero while there is none.
type rolloutGoal struct{ version, restartBelow int }

func (s *service) goal() rolloutGoal {
	if !s.rolling() || s.stalled != "" {
		return rolloutGoal{}
	}
	return rolloutGoal{s.current.Number, s.restartBelow}
}

// noteNewRollout records a rollout that has begun, whichever command caused it.
func (s *service) noteNewRollout() {
	if goal := s.goal(); goal != s.notedGoal {
		if s.notedGoal = goal; goal != (rolloutGoal{}) {
			s.core.addEvent(s.rolloutEvent(status.EventRolloutBegun, "has begun"))
		}
	}
}

// noteRolloutEnd is called before the service forgets what it was rolling out.
func (s *service) noteRolloutEnd(kind status.EventKind, how string) {
	s.core.addEvent(s.rolloutEvent(kind, how))
	s.notedGoal = rolloutGoal{}
}

func (s *service) rolloutEvent(kind status.EventKind, how string) record.Event {
	what := "rollout"
	if s.current.Number == s.stable {
		what = "restart"
	}
	return s.event(kind, fmt.Sprintf("the %s of version %d %s", what, s.current.Number, how))
}

// noteCrashLoop follows an instance's failure. However many instances are in a loop at once, there is one event.
func (s *service) noteCrashLoop(t *task) {
	if t.failures != crashLoop || (s.rolling() && s.onTrial(t)) { // that stops the rollout, which has its own event
		return
	}
	for _, other := range s.open {
		since := other.instance.runningSince
		steady := !since.IsZero() && s.core.clock.Since(since) >= steadyAfter
		if other != t && other.version == t.version && other.failures >= crashLoop && !steady {
			return
		}
	}
	s.core.addEvent(s.event(status.EventCrashLoop,
		fmt.Sprintf("in a crash loop: instance %d ended %d times in a row%s", t.index, t.failures, exitStatusIn(t.lastAttempt().Cause))))
}

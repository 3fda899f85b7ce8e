package core

import (
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

const (
	// steadyAfter is how long an instance must have run for its back-off to start over.
	steadyAfter = time.Minute
	// crashLoop is how many quick ends in a row show as a crash loop.
	crashLoop = 3
	// keptInstanceAttempts bounds the history of an instance, which may restart for ever.
	keptInstanceAttempts = 10
)

// instance is what a task of a service has beyond other tasks.
type instance struct {
	// proven is set once it has been healthy, and trialBegan is when it began to try.
	proven     bool
	trialBegan time.Time
	// retireAt is when a draining instance is killed.
	retireAt time.Time

	// These are of the current attempt. runningSince is by our clock.
	runningSince time.Time
	failedCheck  bool
	discoveryURL string
}

func (i *instance) retiring() bool { return !i.retireAt.IsZero() }

func (s *service) taskOpened(t *task) { t.instance = &instance{trialBegan: s.core.clock.Now()} }

// takesRequests reports whether an instance is healthy and here to stay.
func (t *task) takesRequests() bool {
	a := t.current
	return a != nil && a.State() == attempt.Running && a.healthy && a.StopReason() == attempt.NotStopping
}

func (s *service) attemptChanged(a *liveAttempt, e *attempt.Event) {
	s.markChanged()
	if !e.Kind.SaysAlive() {
		return
	}
	t, running, healthy := a.task, a.State() == attempt.Running, a.healthy
	if running && t.instance.runningSince.IsZero() {
		t.instance.runningSince = s.core.clock.Now()
	}
	if t.version.Spec.Service.Health == nil {
		healthy = running
	} else if e.Health != attempt.Unchecked {
		healthy, t.instance.failedCheck = e.Health == attempt.Healthy, e.Health == attempt.Unhealthy
	}
	if healthy != a.healthy {
		a.healthy = healthy
		t.save()
	}
}

// attemptEnded restarts an instance whatever it ended of, even of success.
func (s *service) attemptEnded(t *task, seat *placement.Seat, ending attempt.Ending) {
	if t.lastAttempt().DisplacedBy == "" {
		s.core.placer.ReserveForRestart(seat)
	}
	t.past = slices.Delete(t.past, 0, max(0, len(t.past)+1-keptInstanceAttempts)) // with room for the next
	t.instance.runningSince, t.instance.failedCheck = time.Time{}, false
	switch {
	case s.halted != "" || t.instance.retiring():
		t.end(status.Cancelled)
	case ending.Way == attempt.Stopped || ending.Excused:
		t.runAgain(0, ending.Cause)
	default:
		s.instanceFailed(t, ending)
	}
}

func (s *service) instanceFailed(t *task, ending attempt.Ending) {
	last, outcome := t.lastAttempt(), ending.Way.Outcome()
	if outcome == status.OutcomeSucceeded {
		last.Cause = "exit status 0"
	}
	s.failures.Add(t.index, last.Cause)
	if !last.Started.IsZero() && last.Ended.Sub(last.Started) >= steadyAfter && t.instance.proven {
		t.failures, t.losses = 0, 0
	}
	if (outcome == status.OutcomeInvalid || t.isHopeless(ending)) && s.stable == 0 {
		t.end(status.Failed)
		s.halt(record.HaltFailures, "its instances"+cannotBeLaunched+ending.Cause)
		return
	}
	if outcome == status.OutcomeLost || outcome == status.OutcomeDropped {
		if t.losses++; !ending.Way.IsLaunchFault() {
			t.runAgain(t.delayAfterLoss(ending), last.Cause)
			return
		}
	}
	t.failures++
	s.noteCrashLoop(t)
	if t.instance.proven && s.onTrial(t) { // it has to prove itself again
		t.instance.proven, t.instance.trialBegan = false, s.core.clock.Now()
	}
	t.runAgain(t.delayAfterFailure(), last.Cause)
}

// retire takes an instance out of service now, and kills it when it has drained.
func (s *service) retire(t *task) {
	if t.current == nil {
		t.end(status.Cancelled)
		return
	}
	killAt := s.core.clock.Now()
	if t.takesRequests() {
		killAt = killAt.Add(time.Duration(t.version.Spec.Service.Drain))
	}
	t.instance.retireAt = killAt
	t.current.killAt(attempt.Retired, killAt)
	t.save()
}

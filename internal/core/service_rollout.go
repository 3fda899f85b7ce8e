package core

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"example.com/mesos-scheduler/status"
)

const (
	// proveAfter stands in for a health check: a new instance must stay up this long.
	proveAfter = 3 * time.Second
	// rolloutTick is how often an unfinished rollout looks at the clock.
	rolloutTick = time.Second
)

// converge moves the service one step towards the wanted number of instances of
// its latest version. It works from what is there, with no plan to store, so
// that it goes on after a restart as if there had been none.
func (s *service) converge() {
	s.markProven()
	if s.rolling() && s.stalled == "" {
		s.stallIfHopeless()
	}
	for _, t := range s.openTasks() {
		// An instance that never worked is not worth keeping once its version is not wanted.
		if !s.isFresh(t) || s.stalled != "" {
			s.retireIfUntried(t)
		}
	}
	fresh, old := s.instances()
	switch {
	case s.stalled != "":
		s.resize(slices.Concat(old, fresh), s.fallback())
	case len(old) == 0:
		s.resize(fresh, s.current)
		s.finishRollout(countProven(fresh))
	default:
		s.roll(fresh, old)
	}
	if s.stalled == "" && (s.rolling() || len(old) > 0) {
		s.core.clock.Set(&s.alarm, s.core.clock.In(rolloutTick))
	}
}

func (s *service) retireIfUntried(t *task) {
	if s.onTrial(t) && !t.instance.proven && !t.takesRequests() && !t.instance.retiring() {
		s.retire(t)
	}
}

// finishRollout is called once no old instance is left.
func (s *service) finishRollout(proven int) {
	switch {
	case s.stable == 0 && s.restartBelow > 0:
		s.restartBelow = 0
		s.save()
	case s.rolling() && proven >= s.wanted:
		s.noteRolloutEnd(status.EventRolloutDone, "is done")
		s.stable, s.restartBelow = s.current.Number, 0
		s.save()
	}
	if s.stable == s.current.Number && proven > 0 { // with no instances, a version has shown nothing
		s.markGood(s.stable)
	}
}

// rolling reports whether new instances are on trial, with what worked before to fall back on.
func (s *service) rolling() bool {
	return s.stable != 0 && (s.stable != s.current.Number || s.restartBelow > 0)
}

// isFresh reports whether an instance is of the latest version, and not one that a restart replaces.
func (s *service) isFresh(t *task) bool { return t.version == s.current && t.index >= s.restartBelow }

// onTrial reports whether an instance is part of a rollout that has not succeeded.
func (s *service) onTrial(t *task) bool {
	return t.version.Number != s.stable || (s.restartBelow > 0 && s.isFresh(t))
}

// instances returns those that are not draining: the fresh ones, and those to be replaced.
func (s *service) instances() (fresh, old []*task) {
	for _, t := range s.openTasks() {
		switch {
		case t.instance.retiring():
		case s.isFresh(t):
			fresh = append(fresh, t)
		default:
			old = append(old, t)
		}
	}
	return fresh, old
}

func (s *service) markProven() {
	for _, t := range s.openTasks() {
		if t.instance.proven || !t.takesRequests() {
			continue
		}
		if t.version.Spec.Service.Health != nil || !s.rolling() || s.core.watchedSince(t.instance.runningSince) >= proveAfter {
			t.instance.proven = true
			if s.stable == 0 {
				s.stable = t.version.Number
				s.markGood(s.stable)
			}
			t.save()
		}
	}
}

// watchedSince returns for how long, since a time, we would have heard of any change on the cluster.
func (c *Core) watchedSince(then time.Time) time.Duration {
	if !c.reconciler.inStep {
		return 0
	}
	return min(c.clock.Since(then), c.clock.Since(c.connection.connectedAt))
}

func countProven(instances []*task) int {
	count := 0
	for _, t := range instances {
		if t.instance.proven && t.takesRequests() {
			count++
		}
	}
	return count
}

// resize adds instances of a version, or retires some, until there are as many as wanted.
func (s *service) resize(instances []*task, v *version) {
	s.start(v, s.wanted-len(instances))
	s.keep(instances, s.wanted)
}

// keep retires all but count of the instances, the unhealthy and the young first.
func (s *service) keep(instances []*task, count int) []*task {
	if len(instances) <= count {
		return instances
	}
	rank := func(t *task) int {
		switch {
		case t.takesRequests():
			return 0
		case t.onCluster():
			return 1
		}
		return 2
	}
	slices.SortStableFunc(instances, func(a, b *task) int { return rank(a) - rank(b) })
	for _, t := range instances[count:] {
		s.retire(t)
	}
	return instances[:count]
}

func (s *service) stallIfHopeless() {
	limit := time.Duration(s.spec().Service.RolloutTimeout)
	fresh, _ := s.instances()
	for _, t := range fresh {
		var public, private string
		switch {
		case t.instance.proven:
			continue
		case t.failures >= crashLoop:
			public, private = fmt.Sprintf("a new instance ended %d times in a row", t.failures), ": "+s.lastRetryCause
		case limit > 0 && len(s.waitsFor) == 0 && s.core.watchedSince(t.instance.trialBegan) >= limit:
			public = fmt.Sprintf("a new instance was not healthy within %v", limit)
			if t.current == nil {
				private = ": " + s.waitingReason()
			}
		default:
			continue
		}
		if t.launches > 0 {
			s.stalledBy = new(t.index)
		}
		s.core.notef(slog.LevelWarn, "the rollout of service %s has stopped: %s", s.name, public+private)
		s.stall(public+private, public+exitStatusIn(strings.TrimPrefix(private, ": ")))
		return
	}
}

// stall stops the rollout, or the restart. publicWhy is the reason without what only the owner may read.
func (s *service) stall(why, publicWhy string) {
	s.noteRolloutEnd(status.EventRolloutStopped, "has stopped: "+publicWhy)
	if s.restartBelow > 0 { // afterwards nothing tells its instances from the others
		fresh, _ := s.instances()
		for _, t := range fresh {
			s.retireIfUntried(t)
		}
	}
	s.stalled, s.restartBelow = why, 0
	if s.current.Number != s.stable {
		s.setOutcome(s.current.Number, status.VersionStopped, why)
	}
	s.save()
}

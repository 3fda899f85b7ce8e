package core

import (
	"fmt"
	"log/slog"
	"slices"
	"time"
)

const (
	// proveAfter stands in for a health check: a new instance must stay up this long.
	proveAfter = 3 * time.Second
	// roomWait is how long a new instance waits for an offer before an old one makes room.
	roomWait = 3 * time.Second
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
		unwanted := t.version != s.current || s.stalled != ""
		if unwanted && !t.instance.proven && !t.takesRequests() && t.version.Number != s.stable && !t.instance.retiring() {
			s.retire(t)
		}
	}
	fresh, old := s.instances()
	switch {
	case s.stalled != "":
		s.resize(slices.Concat(old, fresh), s.fallback())
	case len(old) == 0:
		s.resize(fresh, s.current)
		if s.rolling() && countProven(fresh) >= s.wanted {
			s.stable = s.current.Number
			s.save()
		}
	default:
		s.roll(fresh, old)
	}
	if s.stalled == "" && (s.rolling() || len(old) > 0) {
		s.core.clock.Set(&s.alarm, s.core.clock.In(rolloutTick))
	}
}

// rolling reports whether there is an older version to fall back on.
func (s *service) rolling() bool { return s.stable != 0 && s.stable != s.current.Number }

// instances returns those that are not draining, of the latest version and of others.
func (s *service) instances() (fresh, old []*task) {
	for _, t := range s.openTasks() {
		switch {
		case t.instance.retiring():
		case t.version == s.current:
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
	for range s.wanted - len(instances) {
		v.openNextTask().makeReady()
	}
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

// roll replaces old instances: one extra starts, and when it is healthy an old one drains.
func (s *service) roll(fresh, old []*task) {
	fresh = s.keep(fresh, s.wanted)
	proven := countProven(fresh)
	old = s.keep(old, s.wanted-proven)
	add := s.wanted - len(fresh) - len(old)
	if proven == len(fresh) && len(fresh) < s.wanted {
		add = max(add, 1)
	}
	for range add {
		s.current.openNextTask().makeReady()
	}
	draining := len(s.open) - len(fresh) - len(old) - max(add, 0)
	if draining == 0 && proven+len(old) >= s.wanted {
		s.makeRoom(old, proven)
	}
}

// makeRoom retires an old instance where there is no room for an extra, but
// only one whose place the new instance could take. A healthy one goes only if
// the service is then no more than one short.
func (s *service) makeRoom(old []*task, proven int) {
	demand := s.current.demand
	if !demand.Waits() || s.core.watchedSince(s.placement.WaitingSince) < roomWait {
		return
	}
	healthy := proven
	for _, t := range old {
		if t.takesRequests() {
			healthy++
		}
	}
	for _, t := range old {
		if t.onCluster() && (!t.takesRequests() || healthy >= s.wanted) && s.core.placer.FitsInPlaceOf(demand, &t.current.seat) {
			s.retire(t)
			return
		}
	}
}

func (s *service) stallIfHopeless() {
	limit := time.Duration(s.spec().Service.RolloutTimeout)
	fresh, _ := s.instances()
	for _, t := range fresh {
		switch {
		case t.instance.proven:
			continue
		case t.failures >= crashLoop:
			s.stalled = fmt.Sprintf("a new instance ended %d times in a row: %s", t.failures, s.lastRetryCause)
		case limit > 0 && len(s.waitsFor) == 0 && s.core.watchedSince(t.instance.trialBegan) >= limit:
			s.stalled = fmt.Sprintf("a new instance was not healthy within %v", limit)
			if t.current == nil {
				s.stalled += ": " + s.waitingReason()
			}
		default:
			continue
		}
		if t.launches > 0 {
			s.stalledBy = new(t.index)
		}
		s.core.notef(slog.LevelWarn, "the rollout of service %s has stopped: %s", s.name, s.stalled)
		s.save()
		return
	}
}

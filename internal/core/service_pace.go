package core

import (
	"cmp"
	"time"
)

// This file is how fast a rollout replaces instances: max_extra and max_down.

// roomWait is how long a new instance waits for an offer before an old one makes room.
const roomWait = 3 * time.Second

// pace returns how many instances the rollout may have beyond the wanted ones, and how many it may be short of.
func (s *service) pace() (extra, down int) {
	spec := s.spec().Service
	extra = *cmp.Or(spec.MaxExtra, new(1))
	switch {
	case !s.core.reconciler.inStep || !s.current.parentsAllow():
		return extra, 0 // no successor could start, or those that seem healthy may be gone
	case spec.MaxDown != nil:
		return extra, *spec.MaxDown
	case extra == 0:
		return 0, 1
	}
	return extra, 0
}

// sourceReason explains a rollout that waits although no instance does, as with max_extra: 0.
func (s *service) sourceReason() string {
	if name := s.current.unavailableService(); name != "" && s.stalled == "" {
		if _, old := s.instances(); len(old) > 0 {
			return noHealthyInstance(name)
		}
	}
	return ""
}

// start adds up to count instances. A max_extra that is given also counts those
// that drain, so that with 0 an instance has ended before its successor starts.
func (s *service) start(v *version, count int) {
	if extra := s.spec().Service.MaxExtra; extra != nil {
		count = min(count, s.wanted+*extra-len(s.open))
	}
	for range count {
		v.openNextTask().makeReady()
	}
}

// roll replaces old instances: new ones start, and for each that is healthy an old one drains.
func (s *service) roll(fresh, old []*task) {
	extra, down := s.pace()
	fresh = s.keep(fresh, s.wanted)
	proven := countProven(fresh)
	old = s.keep(old, max(s.wanted-proven-down, 0))
	draining := len(s.open) - len(fresh) - len(old)
	missing, onTrial := s.wanted-len(fresh)-len(old), len(fresh)-proven
	s.start(s.current, max(missing, min(extra+down-onTrial, s.wanted-len(fresh))))
	if draining == 0 && proven+len(old) >= s.wanted {
		s.makeRoom(old, proven)
	}
}

// makeRoom retires an old instance where there is no room for an extra, but
// only one whose place the new instance could take. A healthy one goes only if
// the service is then no more than one short, and max_down is not 0.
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
	mayBeShort := healthy >= s.wanted && *cmp.Or(s.spec().Service.MaxDown, new(1)) > 0
	for _, t := range old {
		if t.onCluster() && (!t.takesRequests() || mayBeShort) && s.core.placer.FitsInPlaceOf(demand, &t.current.seat) {
			s.retire(t)
			return
		}
	}
}

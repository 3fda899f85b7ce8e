package core

import (
	"fmt"
	"maps"

	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/core/placement"
	"example.com/mesos-scheduler/internal/core/tally"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// service is the kind of job that keeps a number of tasks, its instances, alive.
type service struct {
	*jobState
	wanted int
	// scaledFrom is the number that was submitted, if a scale has made wanted another.
	scaledFrom *int
	autoscaler autoscaler
	history    history
	// restartBelow is set during a restart, which replaces the instances with lower indexes.
	restartBelow int
	// stable is the number of the last version that was fully healthy. A rollout that stops falls back on it.
	stable int
	// stalled says why a rollout has stopped, and stalledBy at which instance, if one was the cause.
	stalled   string
	stalledBy *int
	// notedGoal is that of the rollout whose beginning has an event, and whose end has none.
	notedGoal rolloutGoal

	// healthy is how many instances took requests when it was last settled.
	healthy int
	// allHealthy is whether that was all that are wanted, and at least one.
	allHealthy bool
	// listed is set while it is among the jobIndex's services.
	listed bool
	alarm  clock.Alarm
}

func newService(j *jobState, spec *job.Spec) *service {
	s := &service{jobState: j, history: history{fates: map[int]record.Fate{}}}
	s.alarm.Owner, j.placement.LongLived = s, true
	s.setScale(spec.Service.Instances, spec.Service.Autoscale)
	return s
}

// service returns the latest service of a name, whoever owns it, or nil.
func (x *jobIndex) service(name string) *service {
	if named := x.servicesByName[name]; len(named) > 0 {
		return named[len(named)-1].asService()
	}
	return nil
}

// asService returns nil for a batch job, and for no job.
func (j *jobState) asService() *service {
	if j == nil {
		return nil
	}
	s, _ := j.kind.(*service)
	return s
}

func (s *service) checkResubmission(submitted NewJob, together map[string]*NewJob) error {
	switch {
	case submitted.Spec.Service == nil:
		return errNameTaken(s.jobState)
	case s.core.jobs.leadsTo(submitted.Spec.Parents(), s.jobState, together):
		return Refuse(ErrInvalid, "service %s would run after a job that runs after it", s.name)
	}
	return nil
}

// resubmit starts a rollout if the spec has changed.
func (s *service) resubmit(submitted NewJob) bool {
	v := s.versionInUse(submitted.Digest)
	changed, changes := v != s.current, s.changesBy(submitted)
	if v == nil {
		v = s.addVersion(submitted)
		v.Submitted, v.Changes = s.core.clock.Now(), changes
		s.switchTo(v)
		s.dropOldVersions()
	} else if changed {
		s.goBackTo(v)
	}
	instances := s.instancesAfter(submitted.Spec.Service)
	if changed || changes != nil || s.stalled != "" {
		s.core.submitted(s.event(status.EventSubmit, fmt.Sprintf("submitted version %d with %s", v.Number, counted(instances, "instance"))))
	}
	s.setScale(instances, submitted.Spec.Service.Autoscale)
	s.scaledFrom, s.stalled, s.stalledBy = nil, "", nil
	s.save()
	return changed
}

// versionInUse returns the one with a digest, or nil. Two have the same after a rollback, and then the current one counts.
func (s *service) versionInUse(digest string) *version {
	for _, v := range append([]*version{s.current}, s.versions...) {
		if v.Digest == digest {
			return v
		}
	}
	return nil
}

// Wake has an unfinished rollout look at the clock.
func (s *service) Wake() { s.markChanged() }

func (s *service) settle() {
	c := s.core
	if s.mayLaunch() {
		s.noteNewRollout()
		s.followLoad()
		s.converge()
	}
	c.placer.KeepReservations(&s.placement, s.missingInstances())
	healthy := 0
	for _, t := range s.open {
		if t.takesRequests() {
			healthy++
		}
	}
	allHealthy := healthy > 0 && healthy >= s.wanted
	if allHealthy != s.allHealthy || (healthy == 0) != (s.healthy == 0) {
		s.markChildrenChanged()
	}
	s.healthy, s.allHealthy = healthy, allHealthy
	s.setListed(s.halted == "" || len(s.open) > 0)
	c.effects.DirectoryChanged, c.effects.JobsChanged = true, true
}

func (s *service) setListed(listed bool) {
	jobs := &s.core.jobs
	if listed && !s.listed {
		jobs.services = append(jobs.services, s)
	} else if !listed {
		jobs.services = without(jobs.services, s)
		s.core.clock.Clear(&s.alarm)
	}
	s.listed = listed
}

// missingInstances is how many need room kept for them. One whose version is on
// trial counts as missing, since the old version may need its room back.
func (s *service) missingInstances() int {
	if s.halted != "" {
		return 0
	}
	missing := s.wanted
	for _, t := range s.open {
		if t.onCluster() && !t.instance.retiring() && (t.instance.proven || !s.rolling() || !s.onTrial(t)) {
			missing--
		}
	}
	return max(missing, 0)
}

// parentFailed stops only the rollout of a service that has worked.
func (s *service) parentFailed(how record.Halt, why string) {
	if s.stable == 0 {
		s.halt(how, why)
		return
	}
	s.waitsFor = nil
	s.noteNewRollout()
	s.stall(why, "a job that it runs after did not let it run")
}

// aversion spreads the instances of a version. One neighbour outweighs all of an instance's past.
func (s *service) aversion(t *task, agent *placement.Agent) (aversion int) {
	for _, neighbour := range s.core.attempts.onAgent[agent] {
		if other := neighbour.task; other.version == t.version && s.isFresh(other) == s.isFresh(t) && !other.instance.retiring() {
			aversion += keptInstanceAttempts + 1
		}
	}
	return aversion
}

func (s *service) hasUnopenedTasks(*version) bool { return false }
func (s *service) isComplete() bool               { return false }
func (s *service) succeeded() bool                { return false }
func (s *service) letsChildrenRun() bool          { return s.allHealthy }
func (s *service) fallback() *version             { return s.version(s.stable) }
func (s *service) versionToRun(t *task) *version  { return t.version }

func (s *service) admit(t *task)                         { t.makeReady() }
func (s *service) allowsPlainTasks() bool                { return true }
func (s *service) hasWorkers() bool                      { return false }
func (s *service) stopWorkers(attempt.StopReason)        {}
func (s *service) taskEnded(*task)                       {}
func (s *service) savesFiles(*task, attempt.Ending) bool { return false }
func (s *service) unopened() tally.Unopened {
	return tally.Unopened{From: s.nextIndex, State: status.Pending}
}

func (s *service) counts() status.Counts {
	running := s.tally.In(status.Running)
	return status.Counts{Total: len(s.open), Running: running, Pending: len(s.open) - running}
}

func (s *service) storeJob(stored *record.Job) {
	stored.Instances, stored.Stable, stored.Stalled, stored.StalledBy = s.wanted, s.stable, s.stalled, s.stalledBy
	stored.Autoscale = s.autoscaler.settings
	stored.ScaledFrom, stored.RestartBelow, stored.Fates = s.scaledFrom, s.restartBelow, maps.Clone(s.history.fates)
}

func (s *service) restoreJob(stored *record.Job) {
	s.setScale(stored.Instances, stored.Autoscale)
	s.stable, s.stalled, s.stalledBy = stored.Stable, stored.Stalled, stored.StalledBy
	s.scaledFrom, s.restartBelow = stored.ScaledFrom, stored.RestartBelow
	s.restoreHistory(stored)
	if s.stable != 0 && s.stalled == "" && (s.stable != stored.Version || s.restartBelow > 0) {
		s.notedGoal = rolloutGoal{stored.Version, s.restartBelow}
	}
}

package schedule

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

const (
	// lateness is how long after its time a firing counts as missed, as when the machine has slept.
	lateness = time.Minute
	// patience is how long a missed firing waits for the one before it, which may have ended unseen.
	patience = time.Minute
	// remembered is how many firings a schedule keeps a record of.
	remembered = 20
)

// Wake deals with all that is due.
func (s *Schedule) Wake() {
	t := s.table
	if t.stopped {
		return
	}
	if t.clock.Due(s.state.Next) {
		s.reachNow()
	}
	s.startWaiting()
	if t.clock.Due(s.state.Patience) {
		if s.state.Patience = t.clock.In(patience); t.jobs.InStep() {
			s.skipWaiting(s.overlapReason())
		}
		s.save()
	}
	s.setAlarm()
}

// reachNow fires for at most one of the times that have come: the last.
func (s *Schedule) reachNow() {
	t := s.table
	first, last := s.state.Next, s.times.Latest(s.state.Next, t.clock.Now())
	s.state.Reached, s.state.Next = last, s.times.Next(last)
	s.save()
	missed := last.Before(s.downUntil) || t.clock.Since(last) > lateness
	s.downUntil = time.Time{}
	skipsLast := missed && s.plan.When.Missed == job.MissedSkip
	const why = "missed while the scheduler was not running"
	switch until := last.Format(time.RFC3339); {
	case first.Equal(last) && skipsLast:
		s.skip(record.Firing{Due: first}, why)
	case skipsLast:
		s.skip(record.Firing{Due: first}, why+", like every time up to "+until)
	case first.Before(last):
		s.skip(record.Firing{Due: first}, why+", like any other time before "+until)
	}
	if missed && !skipsLast {
		t.jobs.Late(s.Name(), last)
	}
	if !skipsLast {
		s.fire(record.Firing{Due: last}, missed)
	}
}

// Trigger fires now, even while paused. An error says why it did not.
func (s *Schedule) Trigger() error {
	s.Wake()
	if s.plan.When.Overlap == job.OverlapSkip && len(s.inTheWay()) > 0 {
		return errors.New(s.overlapReason() + ", and overlap is skip; wait for it, or cancel it")
	}
	s.fire(record.Firing{Due: s.inZone(s.table.clock.Now().Truncate(time.Second)), Triggered: true}, false)
	s.save()
	return nil
}

// fire starts a firing, unless the one before it is in the way. Then overlap decides.
func (s *Schedule) fire(firing record.Firing, missed bool) {
	s.skipWaiting("a later firing took its place")
	switch inTheWay, overlap := s.inTheWay(), s.plan.When.Overlap; {
	case len(inTheWay) == 0:
		s.start(firing)
	case overlap == job.OverlapWait:
		s.state.Waiting = &firing
	case overlap == job.OverlapReplace:
		s.state.Waiting = &firing
		for _, id := range inTheWay {
			s.table.jobs.Cancel(id, "replaced by the firing of "+firing.Due.Format(time.RFC3339))
		}
	case missed:
		s.state.Waiting, s.state.Patience = &firing, s.table.clock.In(patience)
	default:
		s.skip(firing, s.overlapReason())
	}
}

// inTheWay returns the jobs that must end before another firing starts: those
// with the names that it needs, and those of the last firing, whatever its plan was.
func (s *Schedule) inTheWay() (ids []record.JobID) {
	jobs := s.table.jobs
	for i := range s.plan.Jobs {
		if id := jobs.Unfinished(s.fullName(s.plan.Jobs[i].Spec.Name)); id != 0 {
			ids = append(ids, id)
		}
	}
	if last := s.lastStarted(); last != nil && last.Unfinished > 0 {
		for id := last.FirstJob; id <= last.LastJob; id++ {
			if jobs.IsUnfinished(id) {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (s *Schedule) overlapReason() string {
	if ids := s.inTheWay(); len(ids) > 0 {
		return fmt.Sprintf("job %d has not ended", ids[0])
	}
	return "the firing before it has not ended"
}

func (s *Schedule) start(firing record.Firing) {
	first, err := s.table.jobs.Start(s.plan, firing.Due)
	if err != nil {
		s.skip(firing, err.Error())
		return
	}
	firing.FirstJob, firing.LastJob = first, first+record.JobID(len(s.plan.Jobs)-1)
	firing.Unfinished, firing.Started = len(s.plan.Jobs), s.table.clock.Now()
	s.state.SkippedInARow = 0
	s.remember(firing)
}

func (s *Schedule) skip(firing record.Firing, why string) {
	firing.Skipped = why
	s.state.SkippedInARow++
	s.remember(firing)
	s.table.jobs.Skipped(s.Name(), firing)
}

func (s *Schedule) skipWaiting(why string) {
	if s.state.Waiting != nil {
		s.skip(s.takeWaiting(), why)
	}
}

func (s *Schedule) takeWaiting() record.Firing {
	firing := *s.state.Waiting
	s.state.Waiting, s.state.Patience = nil, time.Time{}
	return firing
}

// remember forgets the oldest firing, unless all since that one were skipped.
func (s *Schedule) remember(firing record.Firing) {
	firings := append(s.state.Firings, firing) //nolint:gocritic // it is assigned below
	if s.state.Firings = firings; len(firings) > remembered {
		oldest := 0
		if s.lastStarted() == &firings[0] {
			oldest = 1
		}
		s.state.Firings = slices.Delete(firings, oldest, oldest+1)
	}
}

func (s *Schedule) lastStarted() *record.Firing {
	for i := len(s.state.Firings) - 1; i >= 0; i-- {
		if firing := &s.state.Firings[i]; firing.FirstJob != 0 {
			return firing
		}
	}
	return nil
}

// HasFiredSince reports whether a firing has been started after a job.
func (s *Schedule) HasFiredSince(id record.JobID) bool {
	last := s.lastStarted()
	return last != nil && last.FirstJob > id
}

// firingOf returns the firing that a job belongs to, or nil.
func (s *Schedule) firingOf(id record.JobID) *record.Firing {
	for i := 0; s != nil && i < len(s.state.Firings); i++ {
		if firing := &s.state.Firings[i]; firing.FirstJob <= id && id <= firing.LastJob {
			return firing
		}
	}
	return nil
}

// JobEnded is told of every job's end, with its full name and that of the schedule that started it, if any.
func (t *Timetable) JobEnded(schedule, fullName string, ended record.EndedJob) {
	s := t.Named(schedule)
	if firing := s.firingOf(ended.ID); firing != nil {
		if ended.State == status.Failed || ended.State == status.Cancelled {
			firing.Unsuccessful = append(slices.Clip(firing.Unsuccessful), ended)
		}
		if firing.Unfinished--; firing.Unfinished == 0 {
			firing.Ended = t.clock.Now()
			if s.state.LastResult, _ = resultOf(firing); s.state.LastResult == status.Succeeded {
				s.state.LastSuccess = firing.Ended
			}
		}
		s.save()
	}
	s.startWaiting()
	t.Starting(fullName).startWaiting()
}

// JobReopened takes back a job's end, for a retry.
func (t *Timetable) JobReopened(schedule string, id record.JobID) {
	s := t.Named(schedule)
	if firing := s.firingOf(id); firing != nil {
		firing.Unsuccessful = slices.DeleteFunc(slices.Clone(firing.Unsuccessful), func(j record.EndedJob) bool { return j.ID == id })
		firing.Unfinished++
		firing.Ended = time.Time{}
		s.save()
	}
}

// startWaiting starts the firing that waits, if nothing is in its way any more. s may be nil.
func (s *Schedule) startWaiting() {
	if s != nil && s.state.Waiting != nil && !s.table.stopped && len(s.inTheWay()) == 0 {
		s.start(s.takeWaiting())
		s.save()
	}
}

// resultOf returns what a firing that has ended came to, and the job that decided it.
func resultOf(firing *record.Firing) (status.State, *record.EndedJob) {
	for _, state := range []status.State{status.Failed, status.Cancelled} {
		if i := slices.IndexFunc(firing.Unsuccessful, func(j record.EndedJob) bool { return j.State == state }); i >= 0 {
			return state, &firing.Unsuccessful[i]
		}
	}
	return status.Succeeded, nil
}

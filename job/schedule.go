package job

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"example.com/mesos-scheduler/internal/cron"
)

// Schedule says when a job is started. Each start is a firing: an ordinary job of the same name.
type Schedule struct {
	// Cron is five fields as in a crontab, a word such as "@daily", or "@every 90s".
	Cron string `json:"cron"`
	// Zone is an IANA name. The default is UTC.
	Zone    string  `json:"zone,omitempty"`
	Overlap Overlap `json:"overlap,omitempty"`
	Missed  Missed  `json:"missed,omitempty"`
}

// Overlap says what becomes of a firing that is due while the last one has not ended.
type Overlap string

// The choices for Overlap. The empty string means OverlapSkip.
const (
	OverlapSkip Overlap = "skip"
	// OverlapWait starts it when the last one has ended. One firing waits at most.
	OverlapWait Overlap = "wait"
	// OverlapReplace cancels the last one first.
	OverlapReplace Overlap = "replace"
)

// Missed says what becomes of the firings that were due while the scheduler was down.
type Missed string

// The choices for Missed. The empty string means MissedRun.
const (
	// MissedRun starts the last of them.
	MissedRun  Missed = "run"
	MissedSkip Missed = "skip"
)

// Next returns the first times, in the schedule's zone, at which it would fire if it were submitted at a time.
func (s Schedule) Next(after time.Time, count int) ([]time.Time, error) {
	times, f := s.times()
	if f != nil {
		return nil, f.cause
	}
	var next []time.Time
	for range count {
		after = times.Next(after)
		next = append(next, after)
	}
	return next, nil
}

// Interval returns the duration of "@every", or zero.
func (s Schedule) Interval() time.Duration {
	interval, _ := s.interval() // Normalize reports it
	return interval
}

func (s Schedule) interval() (time.Duration, error) {
	text, found := strings.CutPrefix(strings.ToLower(s.Cron), "@every ")
	if !found {
		return 0, nil
	}
	interval, err := ParseDuration(text)
	if err == nil && (interval == 0 || time.Duration(interval)%time.Second != 0) {
		err = errors.New("the interval must be a whole number of seconds, and at least one")
	}
	return time.Duration(interval), err
}

func (s Schedule) times() (cron.Times, *fault) {
	zone, err := cron.LoadZone(s.Zone)
	if err != nil {
		return nil, faultf("schedule.zone", "zone %s %w", quote(s.Zone), err)
	}
	switch interval, err := s.interval(); {
	case err != nil:
		return nil, faultf("schedule.cron", "schedule %s: %w", quote(s.Cron), err)
	case interval > 0:
		return cron.Every(interval, zone), nil
	}
	times, err := cron.Parse(s.Cron, zone)
	if err != nil {
		return nil, faultf("schedule.cron", "schedule %s %w", quote(s.Cron), err)
	}
	return times, nil
}

func schedule(v value) (_ *Schedule, err error) {
	s := &Schedule{}
	if v.node.Kind != yaml.MappingNode {
		s.Cron, err = text(v)
		return s, err
	}
	return s, v.decode(fields{
		"cron": into(&s.Cron, text), "zone": into(&s.Zone, text),
		"overlap": into(&s.Overlap, choice[Overlap]), "missed": into(&s.Missed, choice[Missed]),
	})
}

// choice reads one of a few words, in any letter case.
func choice[Word ~string](v value) (Word, error) {
	word, err := text(v)
	return Word(strings.ToLower(word)), err
}

// withDefaults returns a copy, so cloneForDefaults need not make one.
func (s *Schedule) withDefaults() *Schedule {
	if s == nil {
		return nil
	}
	full := Schedule{strings.ToLower(strings.Join(strings.Fields(s.Cron), " ")), s.Zone, cmp.Or(s.Overlap, OverlapSkip), cmp.Or(s.Missed, MissedRun)}
	if zone, err := cron.LoadZone(strings.TrimSpace(s.Zone)); err == nil {
		full.Zone = zone.String()
	}
	return &full
}

func (s *Spec) validateSchedule() *fault {
	switch schedule := s.Schedule; {
	case schedule == nil:
		return nil
	case s.Service != nil:
		return faultf("schedule", "a service cannot have a schedule, since it never ends")
	case schedule.Cron == "":
		return faultf("schedule", `schedule needs cron, as in {cron: "30 2 * * *", zone: Europe/Berlin}`)
	case len(schedule.Cron) > maxCronBytes:
		return faultf("schedule.cron", "schedule is over the limit of %d characters", maxCronBytes)
	case schedule.Overlap != OverlapSkip && schedule.Overlap != OverlapWait && schedule.Overlap != OverlapReplace:
		return faultf("schedule.overlap", "overlap must be skip, wait or replace, not %s", quote(string(schedule.Overlap)))
	case schedule.Missed != MissedRun && schedule.Missed != MissedSkip:
		return faultf("schedule.missed", "missed must be run or skip, not %s", quote(string(schedule.Missed)))
	}
	_, f := s.Schedule.times()
	return f
}

// Scheduled maps the name of each job that a schedule starts to the name of that
// schedule. Those are the jobs that have one, and all in the set that run after
// these, directly or not. The set must be valid.
func (s *Set) Scheduled() map[string]string {
	scheduleOf, _ := s.findScheduled()
	return scheduleOf
}

func (s *Set) findScheduled() (map[string]string, *fault) {
	scheduleOf, children := map[string]string{}, map[string][]int{}
	var found []string
	for i := range s.Jobs {
		spec := &s.Jobs[i]
		if spec.Schedule != nil {
			scheduleOf[spec.Name], found = spec.Name, append(found, spec.Name)
		}
		for _, parent := range spec.Parents() {
			children[parent] = append(children[parent], i)
		}
	}
	for i := 0; i < len(found); i++ { // the list grows meanwhile
		schedule := scheduleOf[found[i]]
		for _, index := range children[found[i]] {
			child := &s.Jobs[index]
			if err := child.checkFiresWith(schedule, scheduleOf[child.Name]); err != nil {
				return scheduleOf, (&fault{key: "after", cause: err}).inJob(index)
			}
			if scheduleOf[child.Name] == "" {
				scheduleOf[child.Name], found = schedule, append(found, child.Name)
			}
		}
	}
	return scheduleOf, nil
}

func (s *Spec) checkFiresWith(schedule, other string) error {
	switch {
	case s.Service != nil:
		return fmt.Errorf("a service cannot run after %q, which has a schedule; submit it from a file of its own", schedule)
	case s.Schedule != nil:
		return fmt.Errorf("it runs after %q and so fires with it; drop its own schedule, or submit it from a file of its own", schedule)
	case other != "" && other != schedule:
		return fmt.Errorf("it runs after two schedules, %q and %q; keep one, and have the other job run after that", other, schedule)
	}
	return nil
}

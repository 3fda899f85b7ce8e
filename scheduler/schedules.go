package scheduler

import (
	"context"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Schedules tends a scheduler's schedules, which [Scheduler.Submit] adds and changes.
// Each goes by the name of the job that has it, and another user's by OWNER/NAME.
type Schedules struct{ scheduler *Scheduler }

// Schedules returns the way to the schedules.
func (s *Scheduler) Schedules() Schedules { return Schedules{s} }

// List returns a page of schedules, by name.
func (s Schedules) List(ctx context.Context, filter status.ScheduleFilter) (status.SchedulePage, error) {
	return ask(ctx, s.scheduler, func(c *core.Core) (status.SchedulePage, error) {
		page := c.Schedules(filter)
		for i := range page.Schedules {
			markForCaller(ctx, &page.Schedules[i])
		}
		return page, nil
	})
}

// Get returns the status of a schedule.
func (s Schedules) Get(ctx context.Context, name string) (status.Schedule, error) {
	return askBy(ctx, s.scheduler, (*core.Core).FindScheduleToWatch, name, func(c *core.Core, found string) (status.Schedule, error) {
		return describeSchedule(ctx, c, found)
	})
}

func describeSchedule(ctx context.Context, c *core.Core, fullName string) (status.Schedule, error) {
	described, err := c.Schedule(fullName)
	markForCaller(ctx, &described)
	return described, err
}

// markForCaller has nothing to hide: the status of a schedule quotes only names and times.
func markForCaller(ctx context.Context, schedule *status.Schedule) {
	who := caller.From(ctx)
	schedule.Foreign, schedule.Redacted = schedule.Owner != who.Name, !who.MayActFor(schedule.Owner)
}

// Trigger fires a schedule now, even a paused one. That is the first firing of the
// answer. Overlap applies, and a firing that it would skip is ErrConflict.
func (s Schedules) Trigger(ctx context.Context, name string) (status.Schedule, error) {
	if err := s.scheduler.checkRoom(); err != nil {
		return status.Schedule{}, err
	}
	return s.command(ctx, name, func(found string) core.Input { return core.Trigger{Schedule: found} })
}

// Pause keeps a schedule from firing at its times. What runs goes on.
func (s Schedules) Pause(ctx context.Context, name string) (status.Schedule, error) {
	return s.command(ctx, name, func(found string) core.Input { return core.Pause{Schedule: found} })
}

// Resume ends a pause, and does not make up for its times.
func (s Schedules) Resume(ctx context.Context, name string) (status.Schedule, error) {
	return s.command(ctx, name, func(found string) core.Input { return core.Resume{Schedule: found} })
}

// Delete forgets a schedule. Its firings stay, and those that run go on.
func (s Schedules) Delete(ctx context.Context, name string) error {
	_, err := askBy(ctx, s.scheduler, (*core.Core).FindSchedule, name, func(_ *core.Core, found string) (int, error) {
		return s.scheduler.try(core.DeleteSchedule{Schedule: found})
	})
	return err
}

func (s Schedules) command(ctx context.Context, name string, input func(found string) core.Input) (status.Schedule, error) {
	return askBy(ctx, s.scheduler, (*core.Core).FindSchedule, name, func(c *core.Core, found string) (status.Schedule, error) {
		if _, err := s.scheduler.try(input(found)); err != nil {
			return status.Schedule{}, err
		}
		return describeSchedule(ctx, c, found)
	})
}

// sortOutSchedules parts the prepared jobs of a set into those that start now, and those that schedules start.
func sortOutSchedules(set *job.Set, prepared []core.NewJob) (jobs []core.NewJob, schedules []core.NewSchedule) {
	scheduleOf, place := set.Scheduled(), map[string]int{}
	for i := range set.Jobs {
		if spec := &set.Jobs[i]; spec.Schedule != nil {
			place[spec.Name] = len(schedules)
			schedules = append(schedules, core.NewSchedule{When: *spec.Schedule, Jobs: []core.NewJob{prepared[i]}})
		}
	}
	for i := range set.Jobs {
		switch name := set.Jobs[i].Name; scheduleOf[name] {
		case "":
			jobs = append(jobs, prepared[i])
		case name:
		default:
			schedule := &schedules[place[scheduleOf[name]]]
			schedule.Jobs = append(schedule.Jobs, prepared[i])
		}
	}
	return jobs, schedules
}

// reportSchedules gives the metrics what has been stored, by full names, so that two users' series never collide.
func (s *Scheduler) reportSchedules(committed *record.Writes) {
	for _, name := range committed.DeletedSchedules {
		s.config.Metrics.ForgetSchedule(name)
	}
	for i := range committed.Schedules {
		stored := &committed.Schedules[i]
		s.config.Metrics.ShowSchedule(&status.Schedule{Name: stored.Name, Next: stored.Next, Paused: stored.Next.IsZero(),
			LastResult: stored.LastResult, LastSuccess: stored.LastSuccess, SkippedInARow: stored.SkippedInARow})
	}
}

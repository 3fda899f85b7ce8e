package cli

// This file has what status, submit and run do about schedules.

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// takeOutSchedules makes the jobs of a run one firing, if --now allows it.
func (r *runner) takeOutSchedules(loaded loadedJobs) error {
	for i := range r.set.Jobs {
		spec := &r.set.Jobs[i]
		if spec.Schedule == nil {
			continue
		}
		if !r.Now {
			return usageError{loaded.locate(spec.Name, "schedule",
				errors.New("run keeps no schedule; add --now to run the job once, or start `scheduler serve` and use `scheduler submit`"))}
		}
		if r.config.ScheduledTime.IsZero() {
			next, _ := spec.Schedule.Next(time.Now(), 1) // Load has read it
			r.config.ScheduledTime = time.Now().Truncate(time.Second).In(next[0].Location())
		}
		spec.Schedule = nil
	}
	return nil
}

func (c *submitCmd) reportSchedules(ctx context.Context, client *api.Client, set *job.Set) error {
	for i := range set.Jobs {
		if set.Jobs[i].Schedule == nil {
			continue
		}
		schedule, err := client.Schedule(ctx, path.Join(c.Owner, set.Jobs[i].Name))
		if errors.Is(err, scheduler.ErrNotFound) {
			continue // it has been deleted since this key was first used
		} else if err != nil {
			return err
		}
		fmt.Fprintf(c.notices(), "%s: a schedule of %s, %s\n", schedule.FullName(), count(len(schedule.Jobs), "job"), nextText(&schedule))
		if c.waits() {
			warn("--wait does not wait for a schedule; for one firing, use: scheduler trigger --wait " + schedule.FullName())
		}
	}
	return nil
}

func nextText(s *status.Schedule) string {
	if s.Paused {
		return "paused"
	}
	return "next at " + s.Next.Format(time.RFC3339)
}

// showSchedules shows all schedules, or the one that the argument names.
func (c *statusCmd) showSchedules(ctx context.Context, client *api.Client, page *page) error {
	if c.Job == "" {
		return c.listSchedules(ctx, client, page)
	}
	schedule, err := client.Schedule(ctx, c.Job)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printJSON(schedule)
	}
	page.schedule(&schedule)
	return nil
}

func (c *statusCmd) listSchedules(ctx context.Context, client *api.Client, page *page) error {
	filter := status.ScheduleFilter{LastResult: status.State(c.Only), Search: c.Search}
	if !c.Schedules && !c.All && c.Search == "" {
		filter.Limit = listedJobs
	}
	found, err := client.Schedules(ctx, filter)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printJSON(found.Schedules)
	}
	page.schedules(found.Schedules)
	if more := found.Total - len(found.Schedules); more > 0 {
		page.paragraph("--schedules also lists " + count(more, "more schedule") + ".")
	} else if found.Total == 0 && c.Schedules {
		page.paragraph("There is no such schedule. A job gets one with a line such as: schedule: \"30 2 * * *\"")
	}
	return nil
}

func (p *page) schedules(schedules []status.Schedule) {
	list(p, schedules, []string{"SCHEDULE", "WHEN", "ZONE", "NEXT", "LAST SUCCESS", "FIRINGS, NEWEST FIRST"}, func(s *status.Schedule) []string {
		var states []string
		for _, firing := range s.Firings {
			states = append(states, string(firing.State))
		}
		return []string{s.FullName(), shorten(s.Cron), s.Zone, strings.TrimPrefix(nextText(s), "next at "), p.ago(s.LastSuccess), strings.Join(states, ", ")}
	})
}

func (p *page) schedule(s *status.Schedule) {
	next := "paused; go on with: scheduler resume " + s.FullName()
	if !s.Paused {
		next = s.Next.Format(time.RFC3339) + ", " + p.ago(s.Next)
	}
	p.facts([][]string{
		{"Schedule", s.FullName()},
		{"When", s.Cron + " in " + s.Zone},
		{"Next", next},
		{"Starts", shorten(strings.Join(s.Jobs, ", "))},
		{"Overlap", string(s.Overlap)},
		{"Missed", string(s.Missed)},
		{"Last success", p.ago(s.LastSuccess)},
	})
	list(p, s.Firings, []string{"FIRING", "BY", "STATE", "JOBS", "TIME", "NOTE"}, func(f *status.Firing) []string {
		by, ids := "", ""
		if f.Triggered {
			by = "trigger"
		}
		if f.FirstJob != 0 {
			ids = strconv.FormatUint(f.FirstJob, 10)
		}
		if f.LastJob != f.FirstJob {
			ids += fmt.Sprintf("-%d", f.LastJob)
		}
		return []string{f.Time.Format(time.RFC3339), by, string(f.State), ids, p.took(f.Started, f.Ended), f.Reason}
	})
}

func firedText(j *status.Job) string {
	if j.Schedule == "" {
		return ""
	}
	return "by the schedule " + j.Qualify(j.Schedule) + ", for " + j.ScheduledTime.Format(time.RFC3339)
}

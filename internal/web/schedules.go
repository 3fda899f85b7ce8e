package web

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/mesos-scheduler/status"
)

type schedulesPage struct {
	Filter    status.ScheduleFilter
	Tabs      []tab
	Schedules []status.Schedule
	Pager     pager
}

func (d *Dashboard) schedules(r *http.Request) (p schedulesPage, err error) {
	p.Filter = status.ScheduleFilter{Search: strings.TrimSpace(r.FormValue("search")), Limit: pageRows}
	if p.Filter.Offset, err = wholeNumber("offset", r.FormValue("offset")); err != nil {
		return p, err
	}
	if p.Filter.LastResult, err = choice(r, "last", status.Failed); err != nil {
		return p, err
	}
	for _, t := range []struct {
		label  string
		result status.State
	}{{"all", ""}, {"last failed", status.Failed}} {
		counted, err := d.scheduler.Schedules().List(r.Context(), status.ScheduleFilter{Search: p.Filter.Search, LastResult: t.result, Limit: 1})
		if err != nil {
			return p, err
		}
		p.Tabs = append(p.Tabs, tab{t.label, counted.Total, amend(r, "last", string(t.result), "offset", ""), t.result == p.Filter.LastResult})
	}
	found, err := d.scheduler.Schedules().List(r.Context(), p.Filter)
	next := p.Filter.Offset + pageRows
	if next >= found.Total {
		next = 0
	}
	p.Schedules, p.Pager = found.Schedules, newPager(r, "offset", p.Filter.Offset, min(p.Filter.Offset, found.Total)-pageRows, next)
	return p, err
}

func (d *Dashboard) schedule(r *http.Request) (status.Schedule, error) {
	return d.scheduler.Schedules().Get(r.Context(), r.PathValue("schedule"))
}

// scheduleAction applies a command to a schedule, and goes back to its page.
func (d *Dashboard) scheduleAction(command func(context.Context, string) (status.Schedule, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		schedule, err := command(r.Context(), r.PathValue("schedule"))
		if err != nil {
			d.fail(w, r, err)
			return
		}
		http.Redirect(w, r, "/schedules/"+url.PathEscape(schedule.FullName()), http.StatusSeeOther)
	}
}

// until is since for a time to come.
func until(t time.Time) string { return since(time.Now().Add(-time.Until(t))) }

package web

import (
	"net/http"
	"strings"

	"example.com/mesos-scheduler/status"
)

// pageRows is the length of a page of jobs, tasks or services.
const pageRows = 25

type jobsPage struct {
	Filter status.JobFilter
	Tabs   []tab
	Jobs   []status.Job
	Pager  pager
}

func (d *Dashboard) jobs(r *http.Request) (p jobsPage, err error) {
	before, err := wholeNumber("before", r.FormValue("before"))
	if err != nil {
		return p, err
	}
	p.Filter = status.JobFilter{Search: strings.TrimSpace(r.FormValue("search")), Before: uint64(before), Limit: pageRows}
	if p.Filter.State, err = stateParameter(r); err != nil {
		return p, err
	}
	overview, err := d.scheduler.Overview(r.Context())
	if err != nil {
		return p, err
	}
	found, err := d.scheduler.Jobs(r.Context(), p.Filter)
	p.Tabs, p.Jobs, p.Pager = stateTabs(r, "before", p.Filter.State, overview.Jobs), found.Jobs, newPager(r, "before", int(found.Next))
	return p, err
}

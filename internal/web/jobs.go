package web

import (
	"cmp"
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
	found, err := d.scheduler.Jobs(r.Context(), p.Filter)
	p.Tabs, p.Jobs = stateTabs(r, "before", p.Filter.State, found.Counts), found.Jobs
	p.Pager = newPager(r, "before", before, int(found.Previous), int(found.Next))
	return p, err
}

// note is the one thing to say of a job in a list. Alarming is set if it needs someone to act.
type note struct {
	Text     string
	Alarming bool
}

func jobNote(j status.Job) note {
	if s := j.Service; s != nil {
		if s.Rollout == status.RolloutStopped {
			return note{cmp.Or(j.Message, "rollout stopped: "+s.RolloutMessage), !j.State.Ended()}
		}
		// Its Failures are its whole past, and may be long over.
		return note{cmp.Or(j.Message, s.Trouble, j.Waiting, s.RolloutMessage, s.Warning), j.NeverFits || s.Trouble != ""}
	}
	text := cmp.Or(j.Message, j.Waiting)
	if text == "" && len(j.Failures) > 0 {
		text = strings.TrimSuffix(j.Failures[0].Cause+": "+j.Failures[0].LastLine, ": ")
	}
	return note{text, j.NeverFits}
}

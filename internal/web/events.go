package web

import (
	"net/http"
	"slices"
	"strings"

	"example.com/mesos-scheduler/status"
)

// ownEvents is how many of its latest events the page of a job shows.
const ownEvents = 20

// eventList has the newest event first.
type eventList struct {
	Events []status.Event
	More   bool
	// OfOneJob leaves out the column that names the job.
	OfOneJob bool
}

type eventsPage struct {
	Job   string
	List  eventList
	Pager pager
}

func (d *Dashboard) listEvents(r *http.Request, filter status.EventFilter) (eventList, error) {
	page, err := d.scheduler.Events(r.Context(), filter)
	slices.Reverse(page.Events)
	return eventList{Events: page.Events, More: page.More}, err
}

func (d *Dashboard) eventsOf(r *http.Request, j *status.Job) (eventList, error) {
	list, err := d.listEvents(r, status.EventFilter{Job: idRef(*j), Limit: ownEvents})
	list.OfOneJob = true
	return list, err
}

func (d *Dashboard) events(r *http.Request) (p eventsPage, err error) {
	before, err := wholeNumber("before", r.FormValue("before"))
	if err != nil {
		return p, err
	}
	p.Job = strings.TrimPrefix(strings.TrimSpace(r.FormValue("job")), "#")
	if p.List, err = d.listEvents(r, status.EventFilter{Job: p.Job, Before: uint64(before), Limit: pageRows}); err != nil {
		return p, err
	}
	previous, next := 0, 0
	if p.List.More {
		next = int(p.List.Events[len(p.List.Events)-1].ID)
	}
	if before > 0 {
		newer, err := d.scheduler.Events(r.Context(), status.EventFilter{Job: p.Job, After: new(uint64(before - 1)), Limit: pageRows})
		if err != nil {
			return p, err
		}
		if newer.More {
			previous = int(newer.Next + 1)
		}
	}
	p.Pager = newPager(r, "before", before, previous, next)
	return p, nil
}

package web

import (
	"net/http"

	"example.com/mesos-scheduler/status"
)

type takeoverPage struct {
	status.Takeover
	Pager pager
}

func (d *Dashboard) takeover(r *http.Request) (p takeoverPage, err error) {
	if p.Takeover, err = d.scheduler.PlanTakeover(r.Context()); err == nil {
		p.Jobs, p.Pager, err = paginate(r, p.Jobs, pageRows)
	}
	return p, err
}

package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/web/chart"
	"example.com/mesos-scheduler/status"
)

type usersPage struct {
	// Users has the largest share first.
	Users []userRow
	Pager pager
}

type userRow struct {
	status.User
	Notes           string
	Percent         float64
	CPUs, Mem, GPUs quotaCell
}

// quotaCell is what a user runs of one resource. Quota is empty if there is no cap.
type quotaCell struct {
	InUse, Quota string
	Meter        []chart.Segment
}

func (d *Dashboard) users(r *http.Request) (p usersPage, err error) {
	users, err := d.scheduler.Users().List(r.Context())
	if err != nil {
		return p, err
	}
	slices.SortStableFunc(users, func(a, b status.User) int { return cmp.Compare(b.Share, a.Share) })
	users, p.Pager, err = paginate(r, users, pageRows)
	for i := range users {
		u := &users[i]
		p.Users = append(p.Users, userRow{User: *u, Notes: strings.Join(u.Notes(caller.From(r.Context()).Name), ", "), Percent: 100 * u.Share,
			CPUs: newQuotaCell(u.InUse.CPUs, u.Quota.CPUs, chart.Number.Format),
			Mem:  newQuotaCell(u.InUse.MemMiB, u.Quota.MemMiB, mib),
			GPUs: newQuotaCell(u.InUse.GPUs, u.Quota.GPUs, chart.Number.Format)})
	}
	return p, err
}

func newQuotaCell(inUse float64, quota *float64, format func(float64) string) quotaCell {
	if quota == nil {
		return quotaCell{InUse: format(inUse)}
	}
	return quotaCell{InUse: format(inUse), Quota: format(*quota), Meter: meter(min(inUse, *quota), *quota)}
}

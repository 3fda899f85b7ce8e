package placement

import (
	"fmt"
	"sort"
	"strings"

	"example.com/mesos-scheduler/offers"
)

// claims is what an owner's tasks take, or are about to.
type claims struct {
	all offers.Resources
	// firm is the part that cannot be displaced, which the quota caps. longLived is the part of that which does not end.
	firm, longLived offers.Resources
	// promised is the part for which other tasks are being displaced, and displaced the part that is being killed for others.
	promised, displaced offers.Resources
	// restarting is no part of all. It is kept for long-lived tasks that will come back.
	restarting offers.Resources
}

// add counts so many tasks of a demand, or takes them off.
func (c *claims) add(d *Demand, tasks int) {
	change := d.room().times(tasks).Resources
	if c.all = c.all.Plus(change); d.preemptible {
		return
	}
	if c.firm = c.firm.Plus(change); d.job.LongLived {
		c.longLived = c.longLived.Plus(change)
	}
}

func (c *claims) addRestarting(d *Demand, tasks int) {
	if !d.preemptible {
		c.restarting = c.restarting.Plus(d.room().times(tasks).Resources)
	}
}

// overQuota reports whether a total is over the quota in something that a task of the demand uses.
func (d *Demand) overQuota(total offers.Resources) bool {
	need, quota := d.need.Resources, d.job.Owner.rights.Quota
	return total.CPUs > quota.CPUs || total.Mem > quota.Mem || (need.GPUs > 0 && total.GPUs > quota.GPUs)
}

// beyondQuota reports whether the demand's next task may run only because it is preemptible.
func (d *Demand) beyondQuota() bool {
	return d.preemptible && d.job.Owner.hasQuota && d.overQuota(d.job.Owner.claims.all.Plus(d.need.Resources))
}

// WithinQuota reports whether its owner's quota has room for one more of its tasks.
func (d *Demand) WithinQuota() bool { return d.quotaAllows(nil) }

// RoomInQuota counts, up to most, how many more of its tasks its owner's quota has room for once short-lived tasks have ended.
func (d *Demand) RoomInQuota(most int) int {
	if !d.job.Owner.hasQuota || d.preemptible {
		return most
	}
	return sort.Search(most, func(tasks int) bool {
		return d.overQuota(d.job.Owner.claims.longLived.Plus(d.room().times(tasks + 1).Resources))
	})
}

// quotaAllows reports whether the demand's next task may run, once its owner has given up a task of another, if any.
func (d *Demand) quotaAllows(givenUp *Demand) bool {
	if !d.job.Owner.hasQuota || d.preemptible {
		return true
	}
	after := d.job.Owner.claims
	if after.add(d, +1); givenUp != nil {
		after.add(givenUp, -1)
	}
	if d.job.LongLived {
		return !d.overQuota(after.firm)
	}
	return !d.overQuota(after.firm.Plus(after.restarting))
}

// waitsForQuotaToComeFree reports whether the quota holds the demand, but will not once short-lived tasks have ended.
func (d *Demand) waitsForQuotaToComeFree() bool {
	staying := d.job.Owner.claims.longLived
	if !d.job.LongLived {
		staying = staying.Plus(d.job.Owner.claims.restarting)
	}
	return !d.WithinQuota() && !d.overQuota(staying.Plus(d.need.Resources))
}

// reviewQuota holds back those of an owner's shapes that the quota has no room
// for, so that they ask for no offers. If the first of them only has to wait for
// tasks to end, those behind it are held too: they would take each bit that comes free.
func (p *Placer) reviewQuota(o *Owner) {
	var first *Demand
	for _, s := range o.shapes {
		if d := s.first(); d.waitsForQuotaToComeFree() && (first == nil || d.Before(first)) {
			first = d
		}
	}
	for _, s := range o.shapes {
		d := s.first()
		if s.quotaKeptFor = nil; first != nil && first.job != d.job && !d.preemptible && !d.job.LongLived && d.WithinQuota() && first.Before(d) {
			s.quotaKeptFor = first.job
		}
		p.setWantsOffers(s, s.quotaKeptFor == nil && d.WithinQuota())
	}
}

// explainQuota says why the quota holds a shape back.
func (s *shape) explainQuota() string {
	d := s.first()
	quota := fmt.Sprintf("the quota of %s (%s)", d.job.Owner.name, describeQuota(d.job.Owner.rights.Quota))
	switch {
	case s.quotaKeptFor != nil:
		return fmt.Sprintf("what is left of %s is kept for job %s", quota, s.quotaKeptFor.Name)
	case d.overQuota(d.need.Resources):
		return fmt.Sprintf("one task needs more than %s; only preemptible work may go beyond that", quota)
	}
	return "held by " + quota
}

func describeQuota(quota offers.Resources) string {
	var parts []string
	for _, part := range []struct {
		amount offers.Amount
		text   string
	}{{quota.CPUs, "cpus " + quota.CPUs.String()}, {quota.Mem, "mem " + quota.Mem.String() + "MiB"}, {quota.GPUs, "gpus " + quota.GPUs.String()}} {
		if part.amount != NoLimit {
			parts = append(parts, part.text)
		}
	}
	return strings.Join(parts, ", ")
}

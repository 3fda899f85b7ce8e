package placement

import (
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/ranking"
)

// shape is the waiting demands of one owner that the same offers fit. An offer
// that does not fit the first fits none, so a round costs by shapes and not by jobs.
type shape struct {
	demands ranking.Heap[*Demand]
	search  *offerSearch
	place   int
	// lead is the rank of its first demand. Ranking thousands of shapes is mostly waiting for memory, which this copy saves.
	lead rank

	// wantsOffers is false while its owner's quota holds it back, perhaps for the sake of another job.
	wantsOffers      bool
	wantsOffersSince time.Time
	quotaKeptFor     *Job

	explanation string
	explainedAt time.Time
	neverFits   bool
}

// offerSearch is how far a round has looked for an offer that fits. All owners' shapes with one key share it.
type offerSearch struct {
	shapes int
	// firstUntried is the round's first offer that may still fit.
	firstUntried int
	exhausted    bool
}

func (s *shape) first() *Demand           { return s.demands[0] }
func (s *shape) Place() *int              { return &s.place }
func (s *shape) Before(other *shape) bool { return s.lead.before(&other.lead) }

// Update ranks a job's demands by its share as it is now, and withdraws those that have no task ready.
func (p *Placer) Update(j *Job) {
	o := j.Owner
	p.contest.owners.Remove(o)
	outOfPlace := func(d *Demand) bool { return d.Waits() != d.tasks.Ready() }
	if share := j.inUse.DominantShare(p.shareBase); share != j.share || o.hasQuota || slices.ContainsFunc(j.demands, outOfPlace) {
		p.requeue(j, share)
	}
	if o.share = o.claims.all.DominantShare(p.shareBase); o.hasQuota {
		o.reorder() // which of its work is beyond the quota may have changed
		p.reviewQuota(o)
	}
	p.contest.rank(o)
}

// requeue first takes out all that will move, since a heap cannot be mended once two of its ranks have changed.
func (p *Placer) requeue(j *Job, share float64) {
	o := j.Owner
	var buffer [2]*shape
	moving := buffer[:0]
	for _, d := range j.demands {
		if d.Waits() && d.shape.place > 0 {
			o.ranked.Remove(d.shape)
			moving = append(moving, d.shape)
		}
	}
	for _, d := range j.demands {
		if d.Waits() {
			d.shape.demands.Remove(d)
		}
	}
	j.share = share
	for _, d := range j.demands {
		if d.tasks.Ready() {
			p.enqueue(d)
		}
	}
	for _, d := range j.demands {
		if d.Waits() && d.place == 0 {
			p.withdraw(d)
		}
	}
	for _, s := range moving {
		if len(s.demands) > 0 {
			o.rank(s)
		}
	}
}

func (p *Placer) enqueue(d *Demand) {
	if !d.Waits() {
		d.job.WaitingSince = p.clock.Now()
		if p.hold != nil {
			p.queueHeldOffers() // the hold may let this demand in
		}
		if d.shape = d.job.Owner.shapes[d.shapeKey]; d.shape == nil {
			p.addShape(d)
		}
	}
	if d.shape.demands.Put(d); d.shape.place > 0 {
		d.job.Owner.rank(d.shape)
	}
}

func (p *Placer) addShape(d *Demand) {
	if p.searches[d.shapeKey] == nil {
		p.searches[d.shapeKey] = &offerSearch{}
	}
	d.shape = &shape{search: p.searches[d.shapeKey]}
	p.noteFixedPorts(d)
	d.shape.search.shapes++
	d.shape.demands.Put(d)
	d.job.Owner.shapes[d.shapeKey] = d.shape
	if d.need.Resources.GPUs > 0 {
		p.gpuShapes = append(p.gpuShapes, d.shape)
	}
	p.setWantsOffers(d.shape, d.WithinQuota())
}

func (p *Placer) withdraw(d *Demand) {
	if s := d.shape; len(s.demands) == 0 && d.job.Owner.shapes[d.shapeKey] == s {
		if s.search.shapes--; s.search.shapes == 0 {
			if delete(p.searches, d.shapeKey); s.search.exhausted {
				p.contest.exhausted--
			}
		}
		delete(d.job.Owner.shapes, d.shapeKey)
		delete(p.shapes, s)
		s.wantsOffers, p.gpuShapes = false, without(p.gpuShapes, s)
	}
	d.shape = nil
	p.dropPreemptionsOf(d)
}

func (p *Placer) setWantsOffers(s *shape, wanted bool) {
	switch d := s.first(); {
	case s.wantsOffers == wanted:
	case wanted:
		p.shapes[s], s.wantsOffersSince = true, p.clock.Now()
		d.job.Owner.rank(s)
		if p.listener.WantDeclinedOffers(); p.hold != nil { // they were not tried for this shape
			p.queueHeldOffers()
		}
	default:
		delete(p.shapes, s)
		if d.job.Owner.ranked.Remove(s); d.need.Resources.GPUs > 0 {
			p.listener.WantDeclinedOffers() // no room is kept for it any more
		}
	}
	s.wantsOffers = wanted
}

// rebaseShares follows the estimate of the cluster's size, once it is an eighth off.
func (p *Placer) rebaseShares() {
	if p.totals.capacity == p.shareBase ||
		max(p.totals.capacity.DominantShare(p.shareBase), p.shareBase.DominantShare(p.totals.capacity)) < 1.125 {
		return
	}
	p.shareBase = p.totals.capacity
	for _, o := range p.owners {
		o.share = o.claims.all.DominantShare(p.shareBase)
		for _, s := range o.shapes {
			for _, d := range s.demands {
				d.job.share = d.job.inUse.DominantShare(p.shareBase)
			}
			s.demands.Reorder()
		}
		o.reorder()
	}
}

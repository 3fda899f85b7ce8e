package placement

import "example.com/mesos-scheduler/internal/core/ranking"

// contest is the order of service during a round: owners by their best shape,
// and each owner's shapes by their best demand. So a launch moves one of each.
type contest struct {
	running bool
	owners  ranking.Heap[*Owner]
	// leftOut are the shapes that have found no room. exhausted counts their searches.
	leftOut   []*shape
	exhausted int
}

func (p *Placer) startContest() {
	p.contest.running, p.contest.exhausted = true, 0
	for _, search := range p.searches {
		search.firstUntried, search.exhausted = 0, false
	}
	for _, o := range p.owners {
		p.contest.rank(o)
	}
}

func (p *Placer) endContest() {
	c := &p.contest
	for len(c.owners) > 0 {
		c.owners.Remove(c.owners[len(c.owners)-1])
	}
	for _, s := range c.leftOut {
		if s.wantsOffers {
			s.first().job.Owner.rank(s)
		}
	}
	clear(c.leftOut)
	c.running, c.leftOut = false, c.leftOut[:0]
}

// first returns the demand whose turn it is, or nil.
func (c *contest) first() *Demand {
	if len(c.owners) == 0 {
		return nil
	}
	return c.owners[0].ranked[0].first()
}

// rank lets an owner take part, if there is a round and it has work for that.
func (c *contest) rank(o *Owner) {
	if c.running && len(o.ranked) > 0 {
		o.standing = o.ranked[0].first().standing()
		c.owners.Put(o)
	}
}

// leaveOut takes a demand's shape out for the rest of the round.
func (c *contest) leaveOut(d *Demand) {
	o, s := d.job.Owner, d.shape
	if !s.search.exhausted {
		s.search.exhausted = true
		c.exhausted++
	}
	if len(o.ranked) == 1 {
		c.owners.Remove(o)
	}
	o.ranked.Remove(s)
	c.leftOut = append(c.leftOut, s)
	c.rank(o)
}

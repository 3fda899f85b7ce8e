package placement

// ShouldGiveWay reports whether a seat that is used for one task after another
// should be given up: because a new task would not be placed there, or because a
// waiting job that could use the room would rank first. So many of the same
// job's seats are being given up already.
// soonFree counts the seats like it on its agent, itself among them, that could be free in a moment.
func (p *Placer) ShouldGiveWay(s *Seat, leaving int, soonFree func() int) bool {
	d, a := s.Demand, s.Agent
	if (a.hasOffered() && !d.need.Allows(&a.host, p.clock.Now())) || (p.isHeld(a) && p.hold.keepsOut(d, false)) {
		return true
	}
	if !d.job.Owner.hasQuota && !p.othersWait(d.job) {
		return false
	}
	after := p.demandAfterLeaving(d, leaving+1)
	if !after.WithinQuota() {
		return true
	}
	freed := d.room().times(soonFree())
	for waiting := range p.shapes {
		other := waiting.first()
		if other.job != d.job && other.Before(after) && p.wouldGetRoom(other, a, freed) {
			return true
		}
	}
	if owner := d.job.Owner; owner.hasQuota && !d.preemptible {
		for _, held := range owner.shapes {
			if other := held.first(); !held.wantsOffers && other.job != d.job && other.Before(after) && other.waitsForQuotaToComeFree() {
				return true
			}
		}
	}
	return false
}

// wouldGetRoom reports whether a waiting demand gains if workers free some room on an agent.
// If it also needs that of other tasks, only a hold would keep theirs for it meanwhile.
func (p *Placer) wouldGetRoom(waiting *Demand, a *Agent, freed room) bool {
	if p.hold == nil && p.isStarving(waiting) {
		freed = a.roomComingFree(waiting.job)
	}
	return p.fit(waiting, a, outlook{free: a.last.left.plus(freed)}).ok
}

func (p *Placer) othersWait(j *Job) bool {
	for waiting := range p.shapes {
		if waiting.first().job != j {
			return true
		}
	}
	return false
}

// demandAfterLeaving returns a copy of a demand that ranks as it would with so many tasks fewer.
func (p *Placer) demandAfterLeaving(d *Demand, tasks int) *Demand {
	after, job, owner := *d, *d.job, *d.job.Owner
	after.job, job.Owner = &job, &owner
	owner.claims.add(d, -tasks)
	owner.share = owner.claims.all.DominantShare(p.shareBase)
	job.share = job.inUse.Minus(d.room().times(tasks).Resources).DominantShare(p.shareBase)
	return &after
}

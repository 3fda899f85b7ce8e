package placement

// ShouldGiveWay reports whether a seat that is used for one task after another
// should be given up: because a new task would not be placed there, or because a
// waiting job that could use the room would rank first. So many of the same
// job's seats are being given up already.
func (p *Placer) ShouldGiveWay(s *Seat, leaving int) bool {
	d, a := s.Demand, s.Agent
	if (a.hasOffered() && !d.need.Allows(&a.host, p.clock.Now())) || (p.isHeld(a) && p.hold.keepsOut(d, false)) {
		return true
	}
	after, job := *d, *d.job
	job.share, after.job = job.inUse.Minus(d.room().times(leaving+1).Resources).DominantShare(p.shareBase), &job
	for _, waiting := range p.shapes {
		other := waiting.first()
		if other.job != d.job && other.Before(&after) && p.fit(other, a, outlook{free: a.last.left.plus(a.roomComingFree(other.job))}).ok {
			return true
		}
	}
	return false
}

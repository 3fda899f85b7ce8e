package placement

import "slices"

// outlook is the state of an agent that a fit is judged for. It may be the
// present one, or one that has yet to come.
type outlook struct {
	free room
	// replacing, if set, is a seat of the same job that is given up first. free includes its room.
	replacing *Seat
	// ever leaves out all that passes with time, such as reservations.
	ever bool
	// promised is set for a task that has displaced others here. It has its place in the quota, and yields to no reservation.
	promised bool
}

// givenUp returns the demand of a task that makes way in the quota for one of d, or nil.
func (o *outlook) givenUp(d *Demand) *Demand {
	switch {
	case o.promised:
		return d
	case o.replacing != nil:
		return o.replacing.Demand
	}
	return nil
}

// fit is the verdict on a task and an agent.
type fit struct {
	ok bool
	// obstacle is set if something other than the task's own needs keeps it off. It reads on with "rules out 3 agents".
	obstacle string
	// usable is the room that was held against those needs.
	usable room
}

// fit is the one test of whether a task of a demand fits an agent. Placing,
// setting room aside and explaining differ only in the outlook that they pass.
func (p *Placer) fit(d *Demand, a *Agent, o outlook) fit {
	usable := o.free
	if d.customExecutor && !a.runsExecutorFor(d) {
		usable = usable.minus(room{Resources: ExecutorResources()})
	}
	if a.hasOffered() && !d.need.Allows(&a.host, p.clock.Now()) {
		return fit{usable: usable}
	}
	if !o.ever {
		if obstacle := a.obstacleTo(d, &o); obstacle != "" {
			return fit{obstacle: obstacle}
		}
	}
	if !d.fitsIn(usable) {
		return fit{usable: usable}
	}
	if !o.ever && !o.promised {
		if r := p.reservationInTheWay(d, a, usable, o.replacing != nil); r != nil {
			return fit{obstacle: r.obstacle}
		}
	}
	return fit{ok: true, usable: usable}
}

func (d *Demand) fitsIn(r room) bool { return d.need.Fits(r.Resources, r.ports) }

// obstacleTo names what keeps a demand off the agent for now, however much room it has.
func (a *Agent) obstacleTo(d *Demand, o *outlook) string {
	replacing := o.replacing
	switch {
	case d.job.Owner.hasQuota && !d.quotaAllows(o.givenUp(d)):
		return "the quota of " + d.job.Owner.name
	case a.avoidance.IsSet():
		return "a run of failed launches"
	case d.customExecutor && a.isClosingExecutorFor(d):
		return "an executor that is shutting down"
	case len(d.job.uniqueKeys) > 0:
		keys := d.need.UniqueKeys(&a.host)
		if replacing != nil {
			keys = slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(replacing.UniqueKeys, key) })
		}
		if d.job.Takes(keys) {
			return "the unique constraint"
		}
	}
	return a.portObstacle(d, replacing)
}

// FitsInPlaceOf reports whether a task of the demand could run where a seat of the same job is now.
func (p *Placer) FitsInPlaceOf(d *Demand, s *Seat) bool {
	return p.fit(d, s.Agent, outlook{free: s.Agent.last.left.plus(s.Demand.room()), replacing: s}).ok
}

// CouldEverFit reports whether a task of the demand would fit the agent if that were empty.
func (p *Placer) CouldEverFit(d *Demand, a *Agent) bool {
	return !a.Lost() && p.fit(d, a, outlook{free: a.capacity(), ever: true}).ok
}

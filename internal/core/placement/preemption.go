package placement

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/record"
)

// This file has preemption's course in time. victims.go chooses what to kill.

const (
	// preemptionWatch is how often we look for tasks to displace, while some can be and work waits.
	preemptionWatch = 2 * time.Second
	// roomDue is how long after the end of its victims their room may take to be offered.
	roomDue = 20 * time.Second
	// A job that did not get such room displaces nothing for firstRestraint, which doubles.
	firstRestraint = time.Minute
	maxRestraint   = 32 * time.Minute
)

// preemption is the reservation of one task's room, for which other tasks are being killed.
type preemption struct {
	reservation
	victims []*Seat
	// freedAt is when the last of them was seen to have gone.
	freedAt time.Time
	ended   bool
}

// preemptor decides when to displace. Nothing is killed on the word of old
// offers: it asks for all offers again, and waits until they are due.
type preemptor struct {
	placer *Placer
	alarm  clock.Alarm
	// askedAt is set while it waits for those offers.
	askedAt time.Time
	pending []*preemption
	// preemptible counts the running tasks of each demand that can be displaced.
	preemptible map[*Demand]int
}

// restraint is what keeps a job from displacing tasks.
type restraint struct {
	// roomsLost counts the times in a row that the room which it made went elsewhere.
	roomsLost int
	until     time.Time
	// displacedBy has the jobs that have displaced its tasks. It never displaces theirs, so no two go on for ever.
	displacedBy map[record.JobID]bool
}

func (w *preemptor) watch() {
	p := w.placer
	if !w.alarm.IsSet() && (len(w.pending) > 0 || (len(w.preemptible) > 0 && len(p.shapes) > 0)) {
		p.clock.Set(&w.alarm, p.clock.In(preemptionWatch))
	}
}

// Wake takes the next step.
func (w *preemptor) Wake() {
	p, askedAt := w.placer, w.askedAt
	if w.askedAt = (time.Time{}); !p.listener.InStep() {
		for _, r := range w.pending {
			r.freedAt = time.Time{} // no offer can come
		}
		return
	}
	w.dropOverdue()
	switch {
	case p.OffersWait():
	case askedAt.IsZero() || p.clock.Since(askedAt) > 2*offerDue:
		if p.anyCouldDisplace() {
			w.askedAt = p.clock.Now()
			p.listener.WantDeclinedOffers()
		}
	case p.clock.Since(askedAt) < offerDue:
		w.askedAt = askedAt
	default:
		for _, a := range p.agentsByAge {
			a.last.leftIsTaken = a.last.at.Before(askedAt) && !p.isHeld(a)
		}
		p.displaceForWaitingWork(askedAt)
	}
}

func (w *preemptor) dropOverdue() {
	p := w.placer
	for _, r := range slices.Clone(w.pending) {
		switch j := r.demand.job; {
		case r.ended:
		case r.agent.Lost():
			p.dropPreemption(r)
			p.Update(j)
		case slices.ContainsFunc(r.victims, func(s *Seat) bool { return s.taken }):
		case r.freedAt.IsZero():
			r.freedAt = p.clock.Now()
		case p.clock.Since(r.freedAt) >= roomDue:
			if !j.restraint.until.After(p.clock.Now()) {
				pause := clock.BackOff(firstRestraint, j.restraint.roomsLost, maxRestraint)
				j.restraint.roomsLost, j.restraint.until = j.restraint.roomsLost+1, p.clock.In(pause)
				p.listener.Note(slog.LevelWarn, fmt.Sprintf("job %s displaces nothing for %v: the room that it made on agent %s was not offered",
					j.Name, pause, r.agent.address.Hostname))
			}
			p.dropPreemption(r)
			p.Update(j)
		}
	}
}

// startPreemption kills the victims, and promises their room to the demand's next task.
func (p *Placer) startPreemption(d *Demand, a *Agent, victims []*Seat) {
	r := &preemption{victims: victims,
		reservation: reservation{agent: a, room: d.room(), purpose: forPreemption, demand: d, obstacle: "room kept for job " + d.job.Name}}
	p.preemptor.pending, d.job.preemptions = append(p.preemptor.pending, r), append(d.job.preemptions, r)
	a.preemptions, a.reservations = append(a.preemptions, r), append(a.reservations, &r.reservation)
	r.promise(+1)
	for _, s := range victims {
		if loser := &s.Demand.job.restraint; !s.displaced && p.listener.Displace(s, d.job) {
			if p.MarkDisplaced(s); loser.displacedBy == nil {
				loser.displacedBy = map[record.JobID]bool{}
			}
			loser.displacedBy[d.job.ID] = true
		}
	}
	p.Update(d.job)
}

// promise counts the task against its owner's quota from now on, so that the quota has room for it too.
func (r *preemption) promise(tasks int) {
	claims := &r.demand.job.Owner.claims
	claims.add(r.demand, tasks)
	claims.promised = claims.promised.Plus(r.room.times(tasks).Resources)
}

// MarkDisplaced notes that the task in a seat is being killed for another's sake.
func (p *Placer) MarkDisplaced(s *Seat) {
	claims := &s.Demand.job.Owner.claims
	s.displaced, claims.displaced = true, claims.displaced.Plus(s.Demand.need.Resources)
}

// endPreemption must be followed by an Update of its job.
func (p *Placer) endPreemption(r *preemption) {
	j, a := r.demand.job, r.agent
	r.ended, p.preemptor.pending, j.preemptions = true, without(p.preemptor.pending, r), without(j.preemptions, r)
	a.preemptions, a.reservations = without(a.preemptions, r), without(a.reservations, &r.reservation)
	r.promise(-1)
}

func (p *Placer) dropPreemption(r *preemption) {
	p.endPreemption(r)
	p.listener.WantDeclinedOffers()
}

func (p *Placer) dropPreemptionsOf(d *Demand) {
	for _, r := range slices.Clone(d.job.preemptions) {
		if r.demand == d {
			p.dropPreemption(r)
		}
	}
}

// keepPromises launches the tasks for which room has been made on an offer's agent, before any other.
func (p *Placer) keepPromises(o *agentOffer) {
	for _, r := range slices.Clone(o.agent.preemptions) {
		if d := r.demand; !r.ended && p.fit(d, o.agent, outlook{free: o.free(), promised: true}).ok {
			p.endPreemption(r)
			d.job.restraint.roomsLost = 0
			p.launch(d, o)
		}
	}
}

// explainPreemption returns "" unless a demand's wait has to do with displacing.
func (p *Placer) explainPreemption(d *Demand) string {
	switch j := d.job; {
	case len(j.preemptions) > 0:
		return "waiting for the tasks that it displaces to end, on agent " + j.preemptions[0].agent.address.Hostname
	case j.restraint.until.After(p.clock.Now()):
		return fmt.Sprintf("the room that it made was not offered, perhaps taken by another framework; it may displace again in %v",
			j.restraint.until.Sub(p.clock.Now()).Round(time.Second))
	}
	return ""
}

package placement

import (
	"fmt"
	"log/slog"
	"math"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/offers"
)

const (
	// starveAfter is how long a demand is passed over before room is made for it.
	starveAfter = 10 * time.Second
	// firstHold doubles each time that it was too short.
	firstHold = time.Minute
	// MaxHold is the longest that an offer is ever kept.
	MaxHold = 64 * time.Minute
)

// hold is the reservation of a whole agent for a large task. Without it, smaller
// tasks of lower rank would take each bit of room as it comes free. The agent's
// offers are kept, so that other frameworks do not take them either. There is
// one hold at a time.
type hold struct {
	reservation
	offers []*mesos.Offer
	expiry clock.Alarm
}

func (p *Placer) isStarving(d *Demand) bool {
	return p.clock.Since(d.job.WaitingSince) >= starveAfter && p.clock.Since(d.lastHoldExpired) >= starveAfter
}

// startHold reserves an offer's agent for the first of the starving demands that
// would fit it once our short-lived tasks there have ended. It reports whether it did.
func (p *Placer) startHold(o *agentOffer, starving []*Demand) bool {
	if p.hold != nil || o.launched > 0 {
		return false
	}
	a := o.agent
	for _, d := range starving {
		if !p.fit(d, a, outlook{free: o.free().plus(a.roomComingFree(d.job))}).ok {
			continue
		}
		everything := room{Resources: offers.Resources{CPUs: math.MaxInt64, Mem: math.MaxInt64}}
		p.hold = &hold{reservation: reservation{agent: a, room: everything, purpose: forLargeTask, demand: d, obstacle: "making room for job " + d.job.Name}}
		p.hold.expiry.Owner = p.hold
		a.reservations = append(a.reservations, &p.hold.reservation)
		p.clock.Set(&p.hold.expiry, p.clock.In(clock.BackOff(firstHold, d.expiredHolds, MaxHold)))
		p.listener.Note(slog.LevelDebug, fmt.Sprintf("holding the offers of agent %s for job %s", a.address.Hostname, d.job.Name))
		return true
	}
	return false
}

func (p *Placer) isHeld(a *Agent) bool { return p.hold != nil && p.hold.agent == a }

// Wake ends a hold that was too short.
func (h *hold) Wake() {
	p := h.agent.placer
	h.demand.expiredHolds++
	h.demand.lastHoldExpired = p.clock.Now()
	p.releaseHold()
}

func (p *Placer) releaseHold() {
	if len(p.hold.offers) > 0 {
		p.listener.GiveBack(offerIDs(p.hold.offers))
	}
	p.dropHold()
	p.listener.WantDeclinedOffers()
}

func (p *Placer) dropHold() {
	if h := p.hold; h != nil {
		p.clock.Clear(&h.expiry)
		h.agent.reservations, p.hold = without(h.agent.reservations, &h.reservation), nil
	}
}

// queueHeldOffers puts the offers that are held into the next round, from which they may come back.
func (p *Placer) queueHeldOffers() {
	if a := p.hold.agent; len(p.hold.offers) > 0 {
		p.unanswered = append(p.unanswered, p.openOffer(a))
	}
}

// Package offerflow decides when to suppress offers and when to revive them.
//
// What we do not use is declined with a long filter, so that other frameworks
// get it. With nothing to place, offers are suppressed. When new work may fit
// what was declined, a REVIVE clears the filters. One REVIVE or SUPPRESS is on
// its way at a time.
package offerflow

import (
	"time"

	"example.com/mesos-scheduler/internal/core/clock"
)

const (
	// RefuseFor is the filter on what we give back. It can be long, because more
	// room on the agent passes the filter, and new work clears it.
	RefuseFor = time.Minute

	// reviveGap folds the revives of a burst into one. For those that only speed
	// things up it doubles, up to maxReviveGap, while they lead to no launch.
	reviveGap    = 5 * time.Millisecond
	maxReviveGap = 5 * time.Second
	// offerSilence is how long work waits without any offer before we revive
	// anyway: a SUPPRESS that timed out may have arrived late.
	offerSilence = 2 * RefuseFor
	// lateOffers is how long offers may still arrive after a SUPPRESS.
	lateOffers = 5 * time.Second
	// repeatDelay is the pause after a call that failed.
	repeatDelay = 250 * time.Millisecond
)

// Call is what to tell the master.
type Call uint8

// The calls.
const (
	None Call = iota
	Revive
	Suppress
)

// Filter numbers the ACCEPTs and DECLINEs that set a filter, from 1.
type Filter uint64

// Flow is the state of offers in one subscription.
type Flow struct {
	suppressed bool
	// unsure is set when the master may not agree with suppressed.
	unsure       bool
	callInFlight bool
	// mustRevive is set when a filter may stand in the way of waiting work.
	mustRevive bool
	// roomFreed is set when tasks have ended. A REVIVE brings their room sooner than the master's next round.
	roomFreed          bool
	revivesSinceLaunch int

	lastCall, lastOffer, notBefore time.Time

	// A REVIVE clears only the filters that reached the master before it. So it
	// waits for the answers to those up to mustClear.
	lastFilter, mustClear            Filter
	filtersInFlight, toClearInFlight int
}

// New returns the flow of a new subscription, which has no filters and is not suppressed.
func New(now time.Time) Flow { return Flow{lastOffer: now} }

// SendingFilter notes an ACCEPT or DECLINE with a filter. Pass the result to FilterAnswered.
func (f *Flow) SendingFilter() Filter {
	f.lastFilter++
	f.filtersInFlight++
	return f.lastFilter
}

// FilterAnswered notes the answer to such a call, whatever it was.
func (f *Flow) FilterAnswered(filter Filter) {
	f.filtersInFlight--
	if filter <= f.mustClear {
		f.toClearInFlight--
	}
}

// WantDeclinedOffers says that waiting work may fit what we have declined so far.
func (f *Flow) WantDeclinedOffers() {
	f.mustRevive, f.mustClear, f.toClearInFlight = true, f.lastFilter, f.filtersInFlight
}

// RoomFreed says that one of our tasks has left its agent.
func (f *Flow) RoomFreed() { f.roomFreed = true }

// RoundEnded says that offers have been answered, and whether any was used.
func (f *Flow) RoundEnded(now time.Time, launched bool) {
	f.lastOffer = now
	if launched {
		f.revivesSinceLaunch = 0
	}
	if f.suppressed && now.Sub(f.lastCall) > lateOffers {
		f.unsure = true
	}
}

// Situation is what the flow needs to know of placement.
type Situation struct {
	// TasksWait is set while a task waits for nothing but an offer.
	TasksWait bool
	// OffersWait is set while we have offers that we have not looked at yet.
	OffersWait bool
}

// Decide returns the call to make now, whose answer goes to Answered. If that
// is None, it returns when to ask again: the zero time means after the next change.
func (f *Flow) Decide(now time.Time, s Situation) (Call, time.Time) {
	call, at := f.nextCall(s)
	if call == None {
		return None, time.Time{}
	}
	if at.Before(f.notBefore) {
		at = f.notBefore
	}
	if at.After(now) {
		return None, at
	}
	f.callInFlight, f.lastCall, f.suppressed = true, now, call == Suppress
	f.unsure, f.mustRevive, f.roomFreed = false, false, false
	if call == Revive {
		f.revivesSinceLaunch++
		f.lastOffer = now
	}
	return call, time.Time{}
}

// nextCall returns the call that is needed, and the earliest time for it.
func (f *Flow) nextCall(s Situation) (Call, time.Time) {
	switch {
	case f.callInFlight:
	case !s.TasksWait:
		if !f.suppressed || f.unsure {
			return Suppress, time.Time{}
		}
	case f.mustRevive || f.suppressed || f.unsure:
		if f.toClearInFlight == 0 {
			return Revive, f.lastCall.Add(reviveGap)
		}
	case s.OffersWait:
	case f.roomFreed:
		return Revive, f.lastCall.Add(clock.BackOff(reviveGap, f.revivesSinceLaunch, maxReviveGap))
	default:
		return Revive, f.lastOffer.Add(offerSilence)
	}
	return None, time.Time{}
}

// Answered notes what became of a REVIVE or SUPPRESS.
func (f *Flow) Answered(now time.Time, applied bool) {
	f.callInFlight = false
	if !applied {
		f.unsure, f.notBefore = true, now.Add(repeatDelay)
	}
}

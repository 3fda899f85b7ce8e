package core

import (
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

const (
	// reviveGap folds the revives of a burst into one. For those that only
	// speed things up it doubles, up to maxReviveGap, while they bring nothing.
	reviveGap    = 5 * time.Millisecond
	maxReviveGap = 5 * time.Second
	// offerSilence is how long work waits without any offer before we doubt
	// that the master has us as we think. A call that timed out may come late.
	offerSilence = 2 * refuseFor
	// lateOffers is how long offers may still arrive after a SUPPRESS.
	lateOffers = 5 * time.Second
)

// offerFlow turns offers off when nothing waits, and on again, without
// filters, when something does. One REVIVE or SUPPRESS is on its way at a time.
type offerFlow struct {
	suppressed bool
	// unsure is set when the master may have it otherwise.
	unsure   bool
	inFlight bool
	// urgent is set when a filter may stand in the way of waiting work.
	// useful is set when tasks have ended, whose room a REVIVE would bring sooner.
	urgent, useful bool
	// fruitless counts the revives since the last launch.
	fruitless int

	lastCall, lastOffer, notBefore time.Time
	alarm                          alarm

	// An ACCEPT or DECLINE sets a filter, which an urgent REVIVE must follow in
	// order to clear it. Those up to the serial `mark` are waited for.
	serial, mark        uint64
	filtering, awaiting int
	// launching counts the launches in ACCEPTs that have no answer yet.
	launching int
	// gpuClasses is how many there were at the end of the last step.
	gpuClasses int
}

func (f *offerFlow) wake(*Core) {} // every step ends in steerOffers

func (c *Core) resetFlow() {
	c.setAlarm(&c.flow.alarm, time.Time{})
	c.flow = offerFlow{alarm: c.flow.alarm, lastOffer: c.now}
}

func (c *Core) withFilter(call *Call) *Call {
	c.flow.serial++
	c.flow.filtering++
	c.flow.launching += len(call.Launches)
	call.serial, call.RefuseFor = c.flow.serial, refuseFor
	return call
}

func (c *Core) filterAnswered(call *Call) {
	if call.serial == 0 {
		return
	}
	c.flow.filtering--
	c.flow.launching -= len(call.Launches)
	if call.serial <= c.flow.mark {
		c.flow.awaiting--
	}
}

func (c *Core) wantOffersNow() {
	f := &c.flow
	f.urgent, f.mark, f.awaiting = true, f.serial, f.filtering
}

func (c *Core) roundEnded(launched bool) {
	f := &c.flow
	f.lastOffer = c.now
	if launched {
		f.fruitless = 0
	}
	if f.suppressed && c.now.Sub(f.lastCall) > lateOffers {
		f.unsure = true
	}
}

func (c *Core) steerOffers() {
	f := &c.flow
	if c.hold != nil && (c.hold.queue.class == nil || !c.isStarving(c.hold.queue) || c.hold.agent.lost) {
		c.releaseHold()
	}
	call, at := c.nextSteering()
	if !at.IsZero() && at.Before(f.notBefore) {
		at = f.notBefore
	}
	if !c.due(at) {
		c.setAlarm(&f.alarm, at)
		return
	}
	c.setAlarm(&f.alarm, time.Time{})
	c.send(&Call{Type: call})
	f.inFlight, f.lastCall, f.unsure, f.urgent, f.useful = true, c.now, false, false, false
	if f.suppressed = call == sched.Call_SUPPRESS; !f.suppressed {
		f.fruitless++
		f.lastOffer = c.now
	}
}

// nextSteering returns the call to make and when, or the zero time for none.
func (c *Core) nextSteering() (sched.Call_Type, time.Time) {
	f := &c.flow
	switch {
	case !c.link.connected || c.link.tearingDown || f.inFlight:
	case len(c.classes) == 0:
		if !f.suppressed || f.unsure {
			return sched.Call_SUPPRESS, c.now
		}
	case f.urgent || f.suppressed || f.unsure:
		if f.awaiting == 0 {
			return sched.Call_REVIVE, f.lastCall.Add(reviveGap)
		}
	case len(c.bids) > 0: // we have more offers than we can use yet
	case f.useful:
		return sched.Call_REVIVE, f.lastCall.Add(backOff(reviveGap, f.fruitless, maxReviveGap))
	default:
		return sched.Call_REVIVE, f.lastOffer.Add(offerSilence)
	}
	return sched.Call_UNKNOWN, time.Time{}
}

func (c *Core) steeringAnswered(fate Fate) {
	c.flow.inFlight = false
	if fate != Applied {
		c.flow.unsure, c.flow.notBefore = true, c.now.Add(repeatDelay)
	}
}

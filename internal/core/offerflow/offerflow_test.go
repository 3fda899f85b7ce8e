package offerflow

import (
	"testing"
	"time"
)

// run is a flow with a clock.
type run struct {
	*testing.T
	Flow
	now time.Time
}

func newRun(t *testing.T) *run {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	return &run{T: t, Flow: New(now), now: now}
}

const never = time.Duration(-1)

// want checks the next call and the wait before it, and lets that time pass.
func (r *run) want(tasksWait bool, want Call, wantWait time.Duration) {
	r.Helper()
	situation, wait := Situation{TasksWait: tasksWait}, time.Duration(0)
	call, at := r.Decide(r.now, situation)
	if call == None {
		if wait = never; !at.IsZero() {
			wait, r.now = at.Sub(r.now), at
			call, _ = r.Decide(r.now, situation)
		}
	}
	if call != want || wait != wantWait {
		r.Fatalf("call %d after %v, want %d after %v", call, wait, want, wantWait)
	}
}

func TestOffersAreOffWhileNothingWaits(t *testing.T) {
	r := newRun(t)
	r.want(false, Suppress, 0)
	r.want(true, None, never) // one call at a time
	r.Answered(r.now, true)
	r.want(false, None, never)
	r.want(true, Revive, reviveGap)
}

func TestAFailedCallIsRepeated(t *testing.T) {
	r := newRun(t)
	r.want(false, Suppress, 0)
	r.Answered(r.now, false)
	r.want(false, Suppress, repeatDelay)
}

func TestAReviveWaitsOnlyForTheFiltersBeforeIt(t *testing.T) {
	r := newRun(t)
	earlier := r.SendingFilter()
	r.WantDeclinedOffers()
	r.SendingFilter()
	r.want(true, None, never)
	r.FilterAnswered(earlier)
	r.want(true, Revive, 0)
}

func TestRevivesThatBringNothingSlowDown(t *testing.T) {
	r := newRun(t)
	r.want(true, Revive, offerSilence)
	for _, wait := range []time.Duration{2 * reviveGap, 4 * reviveGap} {
		r.Answered(r.now, true)
		r.RoomFreed()
		r.want(true, Revive, wait)
	}
	r.Answered(r.now, true)
	r.RoundEnded(r.now, true)
	r.RoomFreed()
	r.want(true, Revive, reviveGap)
}

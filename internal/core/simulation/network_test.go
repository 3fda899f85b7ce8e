package simulation

import (
	"fmt"
	"strings"
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/coretest"
)

const callTimeout = 10 * time.Second

// stream is a subscription. Like TCP it keeps order, and loses only its tail.
type stream struct {
	*process
	// number counts the process's SUBSCRIBED events. It is 0 until this one's has come.
	number      int
	lastArrival time.Duration
	broken      bool
}

func (p *process) connect() {
	switch {
	case p.now < p.master.downUntil:
		p.later(p.master.downUntil-p.now+p.between(0, 5*time.Second), p.connect)
	case p.framework != "" && p.framework != p.master.framework:
		p.logf("<- ERROR Framework has been removed")
		p.framework = ""
		if p.step(core.FrameworkRemoved{Why: "the master removed the framework"}); !p.tearingDown {
			p.later(p.between(0, 100*time.Millisecond), p.connect)
		}
	default:
		p.stream = &stream{process: p}
		p.master.subscribe(p.stream, p.framework)
	}
}

// cut loses all that has not arrived. The scheduler notices after a while.
func (s *stream) cut(unnoticed time.Duration) {
	if s.broken {
		return
	}
	s.broken = true
	s.later(unnoticed, func() {
		s.logf("the scheduler sees that the stream has ended")
		s.stream = nil
		s.master.hungUp(s)
		s.referee.subscriptionEnded()
		s.step(core.Disconnected{})
		s.later(s.between(0, pick(s.world, 100*time.Millisecond, 15*time.Second)), s.connect)
	})
}

func (s *stream) carry(event *sched.Event) {
	delay := s.between(0, 10*time.Millisecond)
	if s.strikes(s.badUpdates / 4) {
		delay = s.between(0, 5*time.Second)
	}
	s.lastArrival = max(s.lastArrival, s.now+delay)
	s.later(s.lastArrival-s.now, func() {
		if s.broken {
			return
		}
		if event.Type == sched.Event_SUBSCRIBED {
			s.subscriptions++
			s.number = s.subscriptions
			s.framework = event.Subscribed.FrameworkID.Value
		}
		if s.tracing {
			s.logf("<- %s", describe(event))
		}
		s.referee.hearing(s.core, event)
		if !s.step(core.Event{Event: event}) {
			s.failf("the core refused an event")
		}
	})
}

func (p *process) call(call *core.Call) {
	s := p.stream
	delay, trouble := p.between(0, 20*time.Millisecond), ""
	if p.strikes(p.badCalls) {
		trouble = pick(p.world, "lost", "refused", "doubled", "delayed", "unanswered")
	}
	if p.tracing {
		p.logf("-> %s %s", coretest.Call(call), trouble)
	}
	p.referee.sending(call)
	answer := func(delay time.Duration, fate core.Fate) {
		if call.WantsAnswer() {
			p.later(delay, func() {
				p.referee.answered(call, fate)
				p.step(core.Answered{Call: call, Fate: fate})
			})
		}
	}
	if trouble == "delayed" {
		delay = p.between(0, 2*callTimeout)
	}
	timesOut := trouble == "lost" || trouble == "unanswered" || delay >= callTimeout
	switch {
	case s == nil || call.Subscription != s.number || trouble == "refused":
		answer(0, core.NotApplied)
		return
	case timesOut:
		answer(pick(p.world, callTimeout, time.Millisecond), core.Unknown)
	case trouble == "doubled":
		p.after(delay+p.between(time.Millisecond, 3*time.Second), func() { p.master.apply(s, call) })
	}
	if trouble == "lost" {
		return
	}
	p.after(delay, func() { // a call outlives its sender
		fate := core.NotApplied
		if p.master.apply(s, call) {
			fate = core.Applied
		}
		if !timesOut {
			answer(p.between(0, 20*time.Millisecond), fate)
		}
	})
}

func describe(event *sched.Event) string {
	words := []string{event.Type.String(), event.GetSubscribed().GetFrameworkID().GetValue(), event.GetRescind().GetOfferID().Value,
		event.Failure.GetAgentID().GetValue(), event.Failure.GetExecutorID().GetValue()}
	for _, o := range event.Offers.GetOffers() {
		words = append(words, fmt.Sprintf("[%s %s %s executors=%d]", o.ID.Value, o.AgentID.Value, coretest.Resources(o.Resources), len(o.ExecutorIDs)))
	}
	if event.Update != nil {
		s := &event.Update.Status
		words = append(words, s.TaskID.Value, s.GetState().String())
		if s.Reason != nil {
			words = append(words, s.Reason.String())
		}
		if s.Healthy != nil {
			words = append(words, fmt.Sprint("healthy=", *s.Healthy))
		}
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

package placement

import (
	"fmt"
	"time"

	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

const (
	// explanationLife bounds how often a shape is compared with every agent.
	explanationLife = time.Second
	// offerDue is how long an offer may take before its absence needs explaining.
	offerDue = 3 * time.Second
)

// Explain says why a waiting demand has no room. It is worked out when someone
// asks, from what each agent last offered, so rounds pay nothing for it.
func (p *Placer) Explain(d *Demand) string {
	s := d.shape
	switch first := s.first(); {
	case p.NeverFits(d):
		return "can never fit, as far as offers show: " + s.explanation
	case p.explainPreemption(d) != "":
		return p.explainPreemption(d)
	case !s.wantsOffers:
		return s.explainQuota()
	case first.priority > d.priority:
		return fmt.Sprintf("job %s has higher priority; %s", first.job.Name, s.explanation)
	}
	return s.explanation
}

// NeverFits reports whether no known agent would do for a waiting demand, even
// if it were idle. It brings the explanation of its shape up to date.
func (p *Placer) NeverFits(d *Demand) bool {
	s := d.shape
	if s.explanation == "" || p.clock.Since(s.explainedAt) >= explanationLife {
		s.explanation, s.explainedAt = p.explainNever(d, p.agentsByAge...), p.clock.Now()
		if s.neverFits = s.explanation != ""; !s.neverFits {
			s.explanation = p.explain(d)
		}
	}
	return s.neverFits
}

// explainNever says why a demand would fit none of the agents even if they were
// idle. It returns "" if one would do, or if the size of one is not known.
func (p *Placer) explainNever(d *Demand, agents ...*Agent) string {
	shortfall := d.need.AgentShortfall()
	for _, a := range agents {
		switch {
		case a.state == status.AgentActive && !a.hasOffered():
			return ""
		case a.hasOffered() && !a.Lost():
			usable := p.fit(d, a, outlook{free: a.capacity(), ever: true}).usable
			shortfall.Add(&a.host, usable.Resources, usable.ports)
		}
	}
	return shortfall.String()
}

func (p *Placer) explain(d *Demand) string {
	if p.hold != nil && p.hold.demand.shape == d.shape {
		return fmt.Sprintf("agent %s is being kept for it until enough tasks there have ended", p.hold.agent.address.Hostname)
	}
	shortfall := d.need.Shortfall(p.clock.Now())
	anyOffer, ourTasksInTheWay := false, false
	for _, a := range p.agentsByAge {
		if !a.hasOffered() || a.isMissing() {
			continue
		}
		anyOffer = true
		if a.state == status.AgentDrained {
			shortfall.RuleOut("draining")
			continue
		}
		if p.addMisfit(shortfall, d, a) && len(a.running) > 0 && !ourTasksInTheWay {
			ourTasksInTheWay = p.fit(d, a, outlook{free: a.last.left.plus(a.inUse)}).ok
		}
	}
	switch text := shortfall.String(); {
	case text == "" && p.clock.Since(d.job.WaitingSince) < offerDue:
		return "waiting for an offer"
	case !anyOffer:
		return "no offer has come: the agents may be full, or their resources reserved for another role"
	case text == "":
		return "waiting for an offer: other frameworks may be using the agents that fit"
	case ourTasksInTheWay:
		return "waiting for running tasks to end: " + text
	default:
		return text
	}
}

// addMisfit adds to a shortfall how a demand fits what an agent had left after
// its last offer. It returns false if an obstacle rules the agent out.
func (p *Placer) addMisfit(shortfall *offers.Shortfall, d *Demand, a *Agent) bool {
	verdict := p.fit(d, a, outlook{free: a.last.left})
	if verdict.obstacle != "" {
		shortfall.RuleOut(verdict.obstacle)
		return false
	}
	shortfall.Add(&a.host, verdict.usable.Resources, verdict.usable.ports)
	return true
}

// explainDecline says why an agent's last offer was not used, or returns "" if it was.
func (p *Placer) explainDecline(a *Agent) string {
	d := a.last.unplaced
	switch {
	case !a.last.declined:
		return ""
	case p.isHeld(a):
		return "held to make room for job " + p.hold.demand.job.Name
	case d == nil:
		return "no task was waiting"
	}
	if text := p.explainNever(d, a); text != "" {
		return fmt.Sprintf("job %s can never fit here: %s", d.job.Name, text)
	}
	shortfall := d.need.Shortfall(a.last.at)
	p.addMisfit(shortfall, d, a)
	if text := shortfall.String(); text != "" {
		return fmt.Sprintf("job %s: %s", d.job.Name, text)
	}
	return fmt.Sprintf("job %s could not use it at the time", d.job.Name)
}

package placement

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

const (
	// maxFailedLaunches is how many launches in a row may fail on an agent before
	// it is avoided, for a time that doubles until a launch there succeeds.
	maxFailedLaunches = 3
	firstAvoidance    = time.Minute
	maxAvoidance      = 30 * time.Minute
	// forgetAgentAfter bounds the list of agents on a cluster whose machines come and go.
	forgetAgentAfter = 24 * time.Hour
)

// Agent is what offers and our own tasks tell of an agent.
type Agent struct {
	placer       *Placer
	address      *record.Agent
	host         offers.Host
	state        status.AgentState
	partOfTotals totals

	running []runningTasks
	inUse   room
	// mostSeen is the most that it has offered, or run for us.
	mostSeen     room
	executors    []*executor
	reservations []*reservation
	preemptions  []*preemption

	// offer is set from its arrival until its round has ended.
	offer      *agentOffer
	last       lastOffer
	offersMade int32
	// answered has its latest offers, oldest first.
	answered []status.Offer

	failedLaunches, timesAvoided int
	// avoidance is set while the agent is avoided.
	avoidance clock.Alarm
}

// lastOffer is what became of an agent's latest offer.
type lastOffer struct {
	at            time.Time
	offered, left room
	portsLeft     []mesos.Value_Range
	// heldBeside is what our tasks held when it came, less those that may have ended before it.
	heldBeside room
	declined   bool
	// leftIsTaken is set if what was left has not been offered again when we asked.
	leftIsTaken bool
	// unplaced is the first demand that found no room in that round.
	unplaced *Demand
}

// Address returns how to reach the agent.
func (a *Agent) Address() *record.Agent { return a.address }

// hasOffered is false for an agent that we know only from stored tasks. Its attributes are then unknown.
func (a *Agent) hasOffered() bool { return !a.last.at.IsZero() }

// Agent returns the agent with an id, or nil.
func (p *Placer) Agent(id string) *Agent { return p.agents[id] }

// Agents returns all agents, in the order first seen. The caller must not change the list.
func (p *Placer) Agents() []*Agent { return p.agentsByAge }

// AgentAt returns the agent of a stored address, and adds it if it is new.
func (p *Placer) AgentAt(address *record.Agent) *Agent {
	a := p.agents[address.ID]
	if a == nil {
		a = &Agent{placer: p, address: address, host: offers.Host{Hostname: address.Hostname}}
		a.avoidance.Owner = a
		p.agents[address.ID] = a
		p.agentsByAge = append(p.agentsByAge, a)
		a.setState(status.AgentActive)
	}
	return a
}

func (p *Placer) agentOffering(offer *mesos.Offer) *Agent {
	url := offer.GetURL().GetAddress()
	address := record.Agent{ID: offer.AgentID.Value, Hostname: offer.Hostname, IP: url.GetIP(), Port: int(url.Port)}
	a := p.agents[address.ID]
	if a == nil {
		p.replaceAbsent(address.Hostname)
	}
	if a == nil || *a.address != address {
		kept := new(address)
		a = p.AgentAt(kept)
		a.address = kept
	}
	a.host, a.state = offers.HostOf(offer), status.AgentActive
	return a
}

// AnnounceMaintenance notes the agent's downtime, and returns when it begins.
func (a *Agent) AnnounceMaintenance(downtime mesos.Unavailability) time.Time {
	a.host.Maintenance = &downtime
	return a.maintenance()
}

func (a *Agent) maintenance() time.Time {
	if a.host.Maintenance == nil {
		return time.Time{}
	}
	return time.Unix(0, a.host.Maintenance.Start.Nanoseconds).UTC()
}

// Started notes that a task of a job's version has started on the agent.
func (a *Agent) Started(j *Job, version int) {
	a.failedLaunches, a.timesAvoided, j.lastStartedOn, j.lastStartedVersion = 0, 0, a, version
}

// LaunchFailed counts against the agent if the same version of the job starts elsewhere.
// At most half of the agents are avoided: beyond that the fault is not theirs.
func (a *Agent) LaunchFailed(j *Job, version int) {
	p := a.placer
	a.failedLaunches++
	startsElsewhere := j.lastStartedOn != nil && j.lastStartedOn != a && j.lastStartedVersion == version
	if a.failedLaunches < maxFailedLaunches || a.avoidance.IsSet() || !startsElsewhere || 2*(p.avoidedAgents+1) > len(p.agents) {
		return
	}
	span := clock.BackOff(firstAvoidance, a.timesAvoided, maxAvoidance)
	p.listener.Note(slog.LevelWarn,
		fmt.Sprintf("avoiding agent %s for %v: %d launches failed there that succeed elsewhere", a.address.Hostname, span, a.failedLaunches))
	a.timesAvoided++
	p.avoidedAgents++
	p.clock.Set(&a.avoidance, p.clock.In(span))
}

// Wake ends the agent's avoidance.
func (a *Agent) Wake() {
	a.placer.avoidedAgents--
	a.placer.listener.WantDeclinedOffers()
}

// ForgetIdleAgents drops the agents that have nothing of ours, and are lost or long silent.
func (p *Placer) ForgetIdleAgents() {
	p.agentsByAge = slices.DeleteFunc(p.agentsByAge, func(a *Agent) bool {
		unused := len(a.running)+len(a.executors)+len(a.preemptions) == 0 && a.offer == nil && !a.avoidance.IsSet()
		if !unused || (!a.Lost() && p.clock.Since(a.last.at) <= forgetAgentAfter) {
			return false
		}
		a.countAs(totals{})
		delete(p.agents, a.address.ID)
		return true
	})
}

package benchmark

import (
	"cmp"
	"slices"
	"strconv"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/offers"
)

// cluster runs the tasks of a mix, and refuses to overfill an agent.
type cluster struct {
	testing.TB
	*mix
	free       []offers.Resources
	running    []run // the next to end is first
	unfinished int
}

type run struct {
	agent, job, index int
	id                string
	ends              time.Duration
}

func newCluster(tb testing.TB, m *mix) *cluster {
	c := &cluster{TB: tb, mix: m, free: slices.Clone(m.agents)}
	for _, spec := range m.specs {
		c.unfinished += spec.Count
	}
	return c
}

func (c *cluster) start(now time.Duration, r run) {
	if !c.free[r.agent].Covers(c.need(r.job)) {
		c.Fatalf("task %d of job %d does not fit agent %d", r.index, r.job, r.agent)
	}
	c.free[r.agent], r.ends = c.free[r.agent].Minus(c.need(r.job)), now+c.runTimes[r.job][r.index]
	place, _ := slices.BinarySearchFunc(c.running, r, func(a, b run) int { return cmp.Compare(a.ends, b.ends) })
	c.running = slices.Insert(c.running, place, r)
}

func (c *cluster) endNext() run {
	r := c.running[0]
	c.running, c.free[r.agent] = c.running[1:], c.free[r.agent].Plus(c.need(r.job))
	c.unfinished--
	return r
}

// master offers a cluster as Mesos does: each second and on a REVIVE, and not
// what a filter has refused. Calls take no time.
type master struct {
	*cluster
	driver     *driver
	now        time.Duration
	suppressed bool
	revived    bool
	filters    map[int]filter
	offered    map[string]loan
	offersMade int
}

type loan struct {
	agent     int
	resources offers.Resources
}

type filter struct {
	refused offers.Resources
	until   time.Duration
}

func placeByCore(tb testing.TB, mix *mix) time.Duration {
	m := &master{cluster: newCluster(tb, mix), driver: newDriver(tb, mix.specs), filters: map[int]filter{}, offered: map[string]loan{}}
	epoch, nextRound := m.driver.now, time.Duration(0)
	for m.unfinished > 0 {
		m.now = nextRound
		if len(m.running) > 0 {
			m.now = min(m.now, m.running[0].ends)
		}
		if wake := m.driver.core.Wake(); !wake.IsZero() {
			m.now = min(m.now, wake.Sub(epoch))
		}
		m.driver.now = epoch.Add(m.now)
		switch {
		case m.now > 24*time.Hour:
			tb.Fatalf("%d tasks never ran", m.unfinished)
		case len(m.running) > 0 && m.running[0].ends == m.now:
			m.report(m.endNext(), mesos.TASK_FINISHED)
		case m.now == nextRound:
			m.allocate()
			nextRound += time.Second
		default:
			m.tell(core.Tick{})
		}
		for m.revived {
			m.revived = false
			m.allocate()
		}
	}
	return m.now
}

func (m *master) allocate() {
	var list []mesos.Offer
	for agent, free := range m.free {
		f := m.filters[agent]
		if !m.suppressed && free.CPUs+free.Mem > 0 && (f.until <= m.now || !f.refused.Covers(free)) {
			offer := offerOf(agent, free)
			m.offersMade++
			offer.ID.Value = strconv.Itoa(m.offersMade)
			m.offered[offer.ID.Value], m.free[agent] = loan{agent, free}, offers.Resources{}
			list = append(list, offer)
		}
	}
	if len(list) > 0 {
		m.tell(offered(list))
	}
}

func (m *master) report(r run, state mesos.TaskState) {
	status := mesos.TaskStatus{TaskID: mesos.TaskID{Value: r.id}, State: &state, UUID: []byte{1}}
	m.tell(core.Event{Event: &sched.Event{Type: sched.Event_UPDATE, Update: &sched.Event_Update{Status: status}}})
}

func (m *master) tell(input core.Input) {
	for _, call := range m.driver.step(input) {
		switch call.Type {
		case sched.Call_ACCEPT, sched.Call_DECLINE:
			m.answerOffers(call)
		case sched.Call_SUPPRESS:
			m.suppressed = true
		case sched.Call_REVIVE:
			m.suppressed, m.revived = false, true
			clear(m.filters)
		case sched.Call_RECONCILE:
			for _, question := range call.Questions {
				m.report(run{id: question.TaskID}, mesos.TASK_RUNNING)
			}
		}
		if call.WantsAnswer() {
			m.tell(core.Answered{Call: call})
		}
	}
}

func (m *master) answerOffers(call *core.Call) {
	var agent int
	for _, id := range call.OfferIDs {
		agent = m.offered[id].agent
		m.free[agent] = m.free[agent].Plus(m.offered[id].resources)
		m.filters[agent] = filter{m.free[agent], m.now + call.RefuseFor}
		delete(m.offered, id)
	}
	for _, launch := range call.Launches {
		r := run{agent: agent, job: int(launch.Attempt.Job) - 1, index: launch.Attempt.Index, id: launch.Attempt.String()}
		m.start(m.now, r)
		m.filters[agent] = filter{m.free[agent], m.now + call.RefuseFor}
		m.report(r, mesos.TASK_RUNNING)
	}
}

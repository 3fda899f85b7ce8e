package placement

import (
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/offers"
)

const (
	// executorIdle outlasts an allocation round, so that the next task finds the executor still there.
	executorIdle = 3 * time.Second
	// SHUTDOWN has no answer but a FAILURE event, and either may be lost. So it is
	// repeated, with a back-off and for about a day, until the executor is seen to be gone.
	maxShutdowns       = 100
	firstShutdownPause = 5 * time.Second
	maxShutdownPause   = 15 * time.Minute
)

// ExecutorResources is what a custom executor takes, once per agent.
func ExecutorResources() offers.Resources { return offers.Resources{CPUs: 100, Mem: 32_000} }

// executor is a custom executor on an agent.
type executor struct {
	id    string
	agent *Agent
	// demand is nil for one that we know only from an offer or from the store.
	// That gets no new task until a launch comes to the same id.
	demand *Demand
	// resources must be the same in every launch under this id.
	resources []mesos.Resource
	tasks     int
	shutdowns int
	// idle is set while it has no task.
	idle clock.Alarm
}

func (a *Agent) findExecutor(match func(*executor) bool) *executor {
	if i := slices.IndexFunc(a.executors, match); i >= 0 {
		return a.executors[i]
	}
	return nil
}

func (a *Agent) executorNamed(id string) *executor {
	return a.findExecutor(func(e *executor) bool { return e.id == id })
}

func (a *Agent) executorFor(d *Demand) *executor {
	return a.findExecutor(func(e *executor) bool { return e.demand == d })
}

// addExecutor returns the executor with an id, and adds it if it is new.
func (a *Agent) addExecutor(id string) *executor {
	e := a.executorNamed(id)
	if e == nil {
		e = &executor{id: id, agent: a}
		e.idle.Owner = e
		a.executors = append(a.executors, e)
		e.countTasks(0)
		a.placer.listener.ExecutorsChanged()
	}
	return e
}

// runsExecutorFor reports whether the demand's executor has its room already. One
// that the offer does not list may still be on its way, or may have exited.
func (a *Agent) runsExecutorFor(d *Demand) bool {
	e := a.executorFor(d)
	return e != nil && (a.offer == nil || slices.Contains(a.offer.executors, e.id))
}

func (a *Agent) isClosingExecutorFor(d *Demand) bool {
	return a.findExecutor(func(e *executor) bool { return e.shutdowns > 0 && (e.demand == d || e.demand == nil) }) != nil
}

// provideExecutor returns the executor for a launch, and takes its room out of the offer if need be.
func (o *agentOffer) provideExecutor(d *Demand) *executor {
	e := o.agent.executorFor(d)
	if o.agent.runsExecutorFor(d) {
		return e
	}
	resources, _ := o.pool.Take(ExecutorResources())
	if e == nil || e.tasks == 0 {
		if e != nil {
			e.demand = nil
		}
		e = o.agent.addExecutor(d.tasks.ExecutorID(resources))
		e.demand, e.resources = d, resources
	}
	o.executors = append(o.executors, e.id)
	return e
}

func (e *executor) countTasks(delta int) {
	c := e.agent.placer.clock
	if e.tasks += delta; e.tasks == 0 {
		c.Set(&e.idle, c.In(executorIdle))
	} else {
		c.Clear(&e.idle)
	}
}

// Wake shuts an idle executor down.
func (e *executor) Wake() {
	p := e.agent.placer
	if e.shutdowns == maxShutdowns {
		e.agent.ExecutorExited(e.id)
		return
	}
	p.clock.Set(&e.idle, p.clock.In(clock.BackOff(firstShutdownPause, e.shutdowns, maxShutdownPause)))
	if p.listener.ShutDown(e.agent.address.ID, e.id) {
		e.shutdowns++
	}
}

// ExecutorExited notes the end of a custom executor.
func (a *Agent) ExecutorExited(id string) {
	if a.offer != nil {
		a.offer.executors = without(a.offer.executors, id)
	}
	if e := a.executorNamed(id); e != nil && e.tasks == 0 {
		a.placer.clock.Clear(&e.idle)
		a.executors = without(a.executors, e)
		a.placer.listener.ExecutorsChanged()
		a.placer.listener.WantDeclinedOffers()
	}
}

// compareExecutors learns from an offer of executors that we did not know, and of the end of those that we shut down.
func (o *agentOffer) compareExecutors() {
	for _, e := range slices.Clone(o.agent.executors) {
		if e.shutdowns > 0 && !slices.Contains(o.executors, e.id) {
			o.agent.ExecutorExited(e.id)
		}
	}
	for _, id := range o.executors {
		o.agent.addExecutor(id)
	}
}

// Executors returns the custom executors that may be running.
func (p *Placer) Executors() []record.Executor {
	var stored []record.Executor
	for _, a := range p.agentsByAge {
		for _, e := range a.executors {
			stored = append(stored, record.Executor{ID: e.id, Agent: a.address})
		}
	}
	return stored
}

// RestoreExecutors takes back what Executors returned.
func (p *Placer) RestoreExecutors(stored []record.Executor) {
	for _, e := range stored {
		p.AgentAt(e.Agent).addExecutor(e.ID)
	}
}

// ForgetExecutors drops all executors, as they end with the framework.
func (p *Placer) ForgetExecutors() {
	for _, e := range p.Executors() {
		p.agents[e.Agent.ID].ExecutorExited(e.ID)
	}
}

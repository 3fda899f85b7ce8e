package placement

import (
	"fmt"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
)

// portObstacle names a fixed port of a demand that the agent does not have free, or returns "".
func (a *Agent) portObstacle(d *Demand, replacing *Seat) string {
	for _, port := range d.need.HostPorts() {
		for _, r := range a.preemptions {
			if port != 0 && r.demand != d && slices.Contains(r.demand.need.HostPorts(), port) {
				return fmt.Sprintf("port %d, which is kept for job %s,", port, r.demand.job.Name)
			}
		}
		switch {
		case port == 0 || a.offersPort(port) || (replacing != nil && slices.Contains(replacing.Ports, port)):
		case a.holderOf(port) != nil:
			return fmt.Sprintf("port %d, which job %s has,", port, a.holderOf(port).Name)
		default:
			return fmt.Sprintf("port %d, which is taken or not among the agent's ports,", port)
		}
	}
	return ""
}

// offersPort goes by the agent's offer, or between offers by what was left of the last.
func (a *Agent) offersPort(port int) bool {
	free := a.last.portsLeft
	if a.offer != nil {
		free = a.offer.pool.Ports()
	}
	return slices.ContainsFunc(free, func(r mesos.Value_Range) bool { return r.Begin <= uint64(port) && uint64(port) <= r.End })
}

// holderOf returns the job whose task has a port on the agent as a fixed one, or nil.
func (a *Agent) holderOf(port int) *Job {
	for _, r := range a.running {
		if slices.Contains(r.demand.need.HostPorts(), port) {
			return r.demand.job
		}
	}
	return nil
}

// noteFixedPorts keeps the ports that a demand names from tasks that would take any.
func (p *Placer) noteFixedPorts(d *Demand) {
	for _, port := range d.need.HostPorts() {
		if p.fixedPorts == nil {
			p.fixedPorts = map[int]bool{}
		}
		p.fixedPorts[port] = true
	}
}

// grantPorts takes the fixed ports first, so that no other of the task's ports gets their numbers.
func (p *Placer) grantPorts(g *Grant, o *agentOffer) {
	need := &g.Demand.need
	if need.Ports == 0 {
		return
	}
	g.Ports = make([]int, need.Ports)
	copy(g.Ports, need.HostPorts())
	for _, port := range g.Ports {
		if port != 0 {
			resource, _ := o.pool.TakeFixedPort(port)
			g.Resources = append(g.Resources, resource)
		}
	}
	for i := range g.Ports {
		if g.Ports[i] == 0 {
			port, resource, _ := o.pool.TakePortAvoiding(p.portsGiven, p.fixedPorts)
			p.portsGiven++
			g.Ports[i], g.Resources = port, append(g.Resources, resource)
		}
	}
}

package placement

import (
	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

// DescribeResources converts resources for users.
func DescribeResources(r offers.Resources) status.Resources {
	return status.Resources{CPUs: r.CPUs.Float(), MemMiB: r.Mem.Float(), DiskMiB: r.Disk.Float(), GPUs: r.GPUs.Float()}
}

// Describe fills in placement's part of an overview.
func (p *Placer) Describe(overview *status.Overview) {
	overview.WantsOffers, overview.Agents = p.TasksWait(), len(p.agents)
	overview.InUse, overview.Capacity = DescribeResources(p.inUse), DescribeResources(p.capacity)
}

// Describe returns the agent as users see it.
func (a *Agent) Describe() status.Agent {
	described := status.Agent{
		ID: a.address.ID, Hostname: a.address.Hostname, Attributes: map[string]string{}, Tasks: map[string]int{},
		OfferedAt: a.last.at, Offered: DescribeResources(a.last.offered.Resources), OfferedPorts: a.last.offered.ports,
		Declined: a.placer.explainDecline(a), InUse: DescribeResources(a.inUse.Resources), Lost: a.lost, Maintenance: a.maintenance(),
	}
	for _, attribute := range a.host.Attributes {
		described.Attributes[attribute.Name], _ = a.host.Field(attribute.Name)
	}
	for _, r := range a.running {
		described.Tasks[r.demand.job.Name] += r.count
	}
	if a.avoidance.IsSet() {
		described.AvoidedUntil = a.avoidance.At()
	}
	return described
}

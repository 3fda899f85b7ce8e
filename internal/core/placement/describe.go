package placement

import (
	"slices"

	"example.com/mesos-scheduler/offers"
	"example.com/mesos-scheduler/status"
)

// DescribeResources converts resources for users.
func DescribeResources(r offers.Resources) status.Resources {
	return status.Resources{CPUs: r.CPUs.Float(), MemMiB: r.Mem.Float(), DiskMiB: r.Disk.Float(), GPUs: r.GPUs.Float()}
}

// Describe fills in placement's part of an overview.
func (p *Placer) Describe(overview *status.Overview) {
	overview.WantsOffers = p.TasksWait()
	overview.Agents, overview.AgentsAway, overview.AgentsUnmeasured = p.totals.active, p.totals.away, p.totals.unmeasured
	overview.InUseAway = DescribeResources(p.totals.inUseAway)
	overview.InUse, overview.Capacity = DescribeResources(p.inUse), DescribeResources(p.totals.capacity)
}

// Describe returns the agent as users see it.
func (a *Agent) Describe() status.Agent {
	described := status.Agent{
		ID: a.address.ID, Hostname: a.address.Hostname, Attributes: map[string]string{}, Tasks: map[string]int{},
		State: a.state, Capacity: DescribeResources(a.capacity().Resources),
		OfferedAt: a.last.at, Offered: DescribeResources(a.last.offered.Resources), OfferedPorts: a.last.offered.ports,
		Declined: a.placer.explainDecline(a), InUse: DescribeResources(a.inUse.Resources), Lost: a.Lost(), Maintenance: a.maintenance(),
	}
	for _, attribute := range a.host.Attributes {
		described.Attributes[attribute.Name], _ = a.host.Field(attribute.Name)
	}
	for _, r := range a.running {
		described.Tasks[r.demand.job.Name] += r.count
		if r.demand.workers {
			described.Workers += r.count
		}
	}
	if a.avoidance.IsSet() {
		described.AvoidedUntil = a.avoidance.At()
	}
	return described
}

// keptOffers is how many of an agent's offers can be looked at.
const keptOffers = 5

func (a *Agent) keepOffer(launched int) {
	a.answered = append(slices.Delete(a.answered, 0, max(0, len(a.answered)+1-keptOffers)),
		status.Offer{At: a.last.at, Resources: DescribeResources(a.last.offered.Resources), Ports: a.last.offered.ports, Launched: launched})
}

// DescribeOffers returns the agent's latest offers, newest first.
func (a *Agent) DescribeOffers() []status.Offer {
	newestFirst := slices.Clone(a.answered)
	slices.Reverse(newestFirst)
	return newestFirst
}

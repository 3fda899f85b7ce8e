package placement

import (
	"cmp"
	"slices"
	"strings"

	"example.com/mesos-scheduler/status"
)

// Search returns a page of agents.
func (p *Placer) Search(filter status.AgentFilter) status.AgentPage {
	page := status.AgentPage{Agents: []status.Agent{}, Counts: map[status.AgentState]int{}}
	var found []*Agent
	search := strings.ToLower(filter.Search)
	for _, a := range p.agentsByAge {
		if search == "" || a.matches(search) {
			page.Counts[a.state]++
			if filter.State == "" || filter.State == a.state {
				found = append(found, a)
			}
		}
	}
	if filter.Order != "" {
		slices.SortStableFunc(found, func(a, b *Agent) int { return compareAgents(a, b, filter.Order) })
	}
	page.Total = len(found)
	start := min(max(filter.Offset, 0), page.Total)
	end := min(start+filter.Limit, page.Total)
	if end < page.Total {
		page.Next = end
	}
	for _, a := range found[start:end] {
		page.Agents = append(page.Agents, a.Describe())
	}
	return page
}

// Find returns the agent with an id, or else the newest with that hostname, an active one if there is any. It may be nil.
func (p *Placer) Find(ref string) (found *Agent) {
	if a := p.agents[ref]; a != nil {
		return a
	}
	for _, a := range p.agentsByAge {
		if strings.EqualFold(a.address.Hostname, ref) && (found == nil || found.state != status.AgentActive || a.state == status.AgentActive) {
			found = a
		}
	}
	return found
}

// matches takes a search in lower case.
func (a *Agent) matches(search string) bool {
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), search) }
	for _, attribute := range a.host.Attributes {
		if value, _ := a.host.Field(attribute.Name); has(attribute.Name + "=" + value) {
			return true
		}
	}
	return has(a.address.Hostname) || strings.EqualFold(a.address.ID, search) ||
		slices.ContainsFunc(a.running, func(r runningTasks) bool { return has(r.demand.job.Name) })
}

func compareAgents(a, b *Agent, order status.AgentOrder) int {
	if a.isMissing() != b.isMissing() {
		if a.isMissing() {
			return +1
		}
		return -1
	}
	first := 0
	switch order {
	case status.ByTasks:
		first = b.tasks() - a.tasks()
	case status.ByCapacity:
		first = cmp.Or(cmp.Compare(b.capacity().CPUs, a.capacity().CPUs), cmp.Compare(b.capacity().Mem, a.capacity().Mem))
	case status.ByOffer:
		first = b.last.at.Compare(a.last.at)
	}
	if first != 0 {
		return first
	}
	return compareNames(a.address.Hostname, b.address.Hostname)
}

func (a *Agent) isMissing() bool { return a.state == status.AgentSilent || a.Lost() }

func (a *Agent) tasks() (count int) {
	for _, r := range a.running {
		count += r.count
	}
	return count
}

// compareNames puts agent9 before agent10: where two names part, the one with more digits to come is the later.
func compareNames(a, b string) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	digits := func(text string) int { return len(text) - len(strings.TrimLeft(text, "0123456789")) }
	return cmp.Or(digits(a)-digits(b), strings.Compare(a, b))
}

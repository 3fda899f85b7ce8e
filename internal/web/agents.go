package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

const (
	listedAgents = 50
	// jobsPerAgent is how many of the jobs on an agent the list names.
	jobsPerAgent = 4
	// listedAgentTasks is the length of a page of one agent's tasks.
	listedAgentTasks = 100
)

type agentsPage struct {
	Filter       status.AgentFilter
	Tabs, Orders []tab
	Agents       []agentRow
	Pager        pager
}

type agentRow struct {
	status.Agent
	// Jobs are those with the most tasks there, and OtherJobs counts the rest.
	Jobs      []jobOnAgent
	OtherJobs int
}

type jobOnAgent struct {
	Name  string
	Tasks int
}

func (d *Dashboard) agents(r *http.Request) (p agentsPage, err error) {
	states := []status.AgentState{status.AgentActive, status.AgentDrained, status.AgentSilent, status.AgentLost}
	orders := []status.AgentOrder{status.ByName, status.ByTasks, status.ByCapacity, status.ByOffer}
	p.Filter = status.AgentFilter{Search: strings.TrimSpace(r.FormValue("search")), Limit: listedAgents}
	if p.Filter.Offset, err = wholeNumber("offset", r.FormValue("offset")); err != nil {
		return p, err
	}
	if p.Filter.State, err = choice(r, "state", states...); err != nil {
		return p, err
	}
	if p.Filter.Order, err = choice(r, "order", orders...); err != nil {
		return p, err
	}
	p.Filter.Order = cmp.Or(p.Filter.Order, status.ByName)
	found, err := d.scheduler.FindAgents(r.Context(), p.Filter)
	for _, agent := range found.Agents {
		p.Agents = append(p.Agents, newAgentRow(agent))
	}
	p.Tabs = []tab{{Label: "all", Link: amend(r, "state", "", "offset", ""), Current: p.Filter.State == ""}}
	for _, state := range states {
		p.Tabs[0].Count += found.Counts[state]
		p.Tabs = append(p.Tabs, tab{string(state), found.Counts[state], amend(r, "state", string(state), "offset", ""), state == p.Filter.State})
	}
	for _, order := range orders {
		p.Orders = append(p.Orders, tab{Label: string(order), Link: amend(r, "order", string(order), "offset", ""), Current: order == p.Filter.Order})
	}
	p.Pager = newPager(r, "offset", p.Filter.Offset, min(p.Filter.Offset, found.Total)-listedAgents, found.Next)
	return p, err
}

func newAgentRow(agent status.Agent) agentRow {
	var jobs []jobOnAgent
	for name, tasks := range agent.Tasks {
		jobs = append(jobs, jobOnAgent{name, tasks})
	}
	slices.SortFunc(jobs, func(a, b jobOnAgent) int { return cmp.Or(b.Tasks-a.Tasks, cmp.Compare(a.Name, b.Name)) })
	named := min(len(jobs), jobsPerAgent)
	return agentRow{agent, jobs[:named], len(jobs) - named}
}

type agentPage struct {
	Hostname string
	// Agent is nil if the link is from an attempt whose agent the scheduler no longer knows.
	Agent *status.Agent
	Tasks []status.AgentTask
	Pager pager
	// Namesakes are the other agents with its hostname.
	Namesakes []status.Agent
}

// agent takes a hostname or an id in the path. The parameter id picks among agents with one hostname.
func (d *Dashboard) agent(r *http.Request) (p agentPage, err error) {
	p.Hostname = r.PathValue("agent")
	id := r.FormValue("id")
	switch agent, err := d.scheduler.Agent(r.Context(), cmp.Or(id, p.Hostname)); {
	case err == nil:
		p.Agent, p.Hostname, id = &agent, agent.Hostname, agent.ID
		if p.Tasks, p.Pager, err = paginate(r, agent.Running, listedAgentTasks); err != nil {
			return p, err
		}
	case id == "" || !errors.Is(err, scheduler.ErrNotFound):
		return p, err
	}
	found, err := d.scheduler.FindAgents(r.Context(), status.AgentFilter{Search: p.Hostname, Order: status.ByName, Limit: listedAgents})
	p.Namesakes = slices.DeleteFunc(found.Agents, func(a status.Agent) bool { return a.Hostname != p.Hostname || a.ID == id })
	return p, err
}

package web

import (
	"cmp"
	"net/http"
	"slices"

	"example.com/mesos-scheduler/status"
)

const (
	listedAgents = 50
	// jobsPerAgent is how many of the jobs on an agent are named.
	jobsPerAgent = 4
)

type agentsPage struct {
	Agents []agentRow
	Pager  pager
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
	offset, err := wholeNumber("offset", r.FormValue("offset"))
	if err != nil {
		return p, err
	}
	found, err := d.scheduler.Agents(r.Context(), offset, listedAgents)
	for _, agent := range found.Agents {
		var jobs []jobOnAgent
		for name, tasks := range agent.Tasks {
			jobs = append(jobs, jobOnAgent{name, tasks})
		}
		slices.SortFunc(jobs, func(a, b jobOnAgent) int { return cmp.Or(b.Tasks-a.Tasks, cmp.Compare(a.Name, b.Name)) })
		named := min(len(jobs), jobsPerAgent)
		p.Agents = append(p.Agents, agentRow{agent, jobs[:named], len(jobs) - named})
	}
	p.Pager = newPager(r, "offset", found.Next)
	return p, err
}

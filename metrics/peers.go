package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"example.com/mesos-scheduler/status"
)

// peers makes its series at each scrape, so those of a peer go when it is replaced.
type peers struct {
	describe                                         func() *status.Peer
	leading, hasLeader, commits, answers, votes, lag *prometheus.Desc
}

// RegisterPeers adds the metrics of a server that has peers. describe is called at each scrape.
func RegisterPeers(registerer prometheus.Registerer, describe func() *status.Peer) {
	name := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("mesos_scheduler_"+name, help, labels, nil)
	}
	registerer.MustRegister(&peers{describe: describe,
		leading:   name("peer_leading", "1 while this peer leads."),
		hasLeader: name("peer_has_leader", "1 while this peer leads, or can pass requests on to one that does."),
		commits:   name("peer_commits", "Commits that this peer has applied."),
		answers:   name("member_answering", "1 while a peer answers the leader.", "peer", "id"),
		votes:     name("member_voting", "1 once a peer has caught up, and votes.", "peer", "id"),
		lag:       name("member_behind_commits", "Commits that the leader has, and a peer has not applied.", "peer", "id"),
	})
}

func (p *peers) Describe(out chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{p.leading, p.hasLeader, p.commits, p.answers, p.votes, p.lag} {
		out <- description
	}
}

func (p *peers) Collect(out chan<- prometheus.Metric) {
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
	}
	peer, commits := p.describe(), uint64(0)
	for _, m := range peer.Members {
		if m.Address == peer.Address && m.State != status.MemberSilent {
			commits = m.Commits
		}
		if peer.Leading {
			gauge(p.answers, oneIf(m.State != status.MemberSilent), m.Address, m.ID)
			gauge(p.votes, oneIf(m.Votes), m.Address, m.ID)
			gauge(p.lag, float64(m.Behind), m.Address, m.ID)
		}
	}
	gauge(p.leading, oneIf(peer.Leading))
	gauge(p.hasLeader, oneIf(peer.Leader != ""))
	gauge(p.commits, float64(commits))
}

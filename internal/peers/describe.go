package peers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/mesos-scheduler/status"
)

// Describe returns the group as this peer sees it. Only the leader knows how far the others are behind.
func (p *Peer) Describe() *status.Peer {
	own := p.ownReport()
	p.mu.Lock()
	defer p.mu.Unlock()
	described := &status.Peer{Address: own.Address, Leading: own.Serving, Members: []status.Member{}}
	if own.Serving {
		described.Leader = own.Address
	} else if p.route != nil {
		described.Leader = p.route.address
	}
	for _, m := range p.node.Load().members() {
		c := p.contacts[m.address]
		if m.id == own.ID {
			c = nil
		}
		described.Members = append(described.Members, describeMember(m, c, &own, described.Leader))
	}
	slices.SortFunc(described.Members, func(a, b status.Member) int { return cmp.Compare(a.Address, b.Address) })
	return described
}

func describeMember(m member, c *contact, own *report, leader string) status.Member {
	described := status.Member{Address: m.address, ID: m.id, Votes: m.votes, State: status.MemberStandby}
	switch {
	case m.id == own.ID:
		described.Commits, described.Release = own.Commits, own.Release
	case c.answersAs(m.id):
		described.Commits, described.Release, described.Problem = c.report.Commits, c.report.Release, differences(own, &c.report)
		described.Behind = c.ownCommits - min(c.ownCommits, c.report.Commits)
	default:
		if c != nil && c.report.ID == m.id {
			described.Commits, described.Release, described.LastHeard = c.report.Commits, c.report.Release, c.heard.UTC()
		}
		described.State, described.Problem = status.MemberSilent, c.whySilent()
		described.Behind = own.Commits - min(own.Commits, described.Commits)
		return described
	}
	if !m.votes {
		described.State = status.MemberCatchingUp
	} else if m.address == leader {
		described.State = status.MemberLeading
	}
	return described
}

// differences names what would change if the other peer took over.
func differences(own, other *report) string {
	var differ []string
	for _, name := range slices.Sorted(maps.Keys(own.Settings)) {
		if theirs, known := other.Settings[name]; known && theirs != own.Settings[name] {
			differ = append(differ, name)
		}
	}
	if len(differ) == 0 {
		return ""
	}
	return "it has another " + strings.Join(differ, " and another ") + " than " + own.Address
}

// describeFor is Describe in the name of the peer that has passed a request on.
func (p *Peer) describeFor(ctx context.Context) *status.Peer {
	described := p.Describe()
	if asked, passedOn := ctx.Value(askedKey{}).(string); passedOn {
		described.Address, described.Leading = asked, false
	}
	return described
}

// silentVoters needs the lock. It has an address and a reason for each.
func (p *Peer) silentVoters() (silent []string, voting int) {
	own := p.ledger.get().ID
	members := p.node.Load().members()
	for _, m := range members {
		if c := p.contacts[m.address]; m.votes && m.id != own && !c.answersAs(m.id) {
			silent = append(silent, m.address+": "+c.whySilent())
		}
	}
	return silent, voters(members)
}

// majorityAnswers needs the lock. It is false only once a leader is known to be out of the question.
func (p *Peer) majorityAnswers() bool {
	silent, voting := p.silentVoters()
	return voting == 0 || voting-len(silent) > voting/2 || !p.hasAskedAll()
}

func (p *Peer) whyNoLeader() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	silent, voting := p.silentVoters()
	switch {
	case p.ctx.Err() != nil:
		return "this peer is stopping"
	case p.node.Load() == nil:
		return p.waitsFor
	case voting == 0:
		return "this peer is new, and no leader has taken it in yet; that needs a majority of the earlier peers"
	case !p.majorityAnswers():
		return fmt.Sprintf("there is no leader, since this peer reaches only %d of the %d peers, itself included (%s); running tasks are left alone, "+
			"and all goes on once %d are up; if they are lost for good, see: scheduler peers leave --help", voting-len(silent), voting, strings.Join(silent, "; "), voting/2+1)
	case voting < fewestVoters || p.founding:
		return "the group is forming, and waits for all peers to have its state"
	}
	return "the peers are electing a leader; ask again"
}

package peers

import (
	"slices"
	"time"

	"github.com/hashicorp/raft"
)

const (
	// fewestVoters keeps each commit on more than one disk, and lets the group outlive any one peer.
	fewestVoters = 3
	// closeEnough is how many commits a new peer may be behind when it is given its vote.
	closeEnough = 16
	// retireAfter is how long a member must be silent before it is dropped for not being listed.
	retireAfter = 5 * time.Second
)

// change is one step towards the members that the group should have.
type change struct {
	kind changeKind
	member
}

type changeKind string

const (
	takeIn   changeKind = "taking in a new peer, which votes once it has caught up"
	giveVote changeKind = "a new peer has caught up, and votes"
	drop     changeKind = "dropping a peer that has been replaced"
)

// keepRoster makes such changes while this peer is Raft's leader.
func (p *Peer) keepRoster(n *node) {
	for {
		var next *change
		err := p.await(p.ctx, func() bool {
			if n.State() == raft.Leader {
				own := p.ledger.get()
				next = nextChange(report{ID: own.ID, Address: own.Address, Group: own.Group, Peers: p.config.Addresses}, n.members(), p.contacts)
			}
			return next != nil
		})
		if err != nil {
			return
		}
		if n.make(next) == nil {
			p.config.Logger.Info(string(next.kind), "peer", next.address, "id", next.id)
		} else {
			time.Sleep(reportEvery) // the next leader sees the same need
		}
		p.wake()
	}
}

func (n *node) make(c *change) error {
	id, address := raft.ServerID(c.id), raftAddress(c.id, c.address)
	switch c.kind {
	case takeIn:
		return n.AddNonvoter(id, address, 0, callTimeout).Error()
	case giveVote:
		return n.AddVoter(id, address, 0, callTimeout).Error()
	}
	return n.RemoveServer(id, 0, callTimeout).Error()
}

// nextChange returns nil if the members are as they should be.
func nextChange(leader report, members []member, contacts map[string]*contact) *change {
	answering := []report{leader}
	for address, c := range contacts {
		if !c.answers() || c.report.Group != leader.Group || c.report.Address != address {
			continue
		}
		answering = append(answering, c.report)
		switch i := slices.IndexFunc(members, func(m member) bool { return m.id == c.report.ID }); {
		case i < 0:
			return &change{takeIn, member{id: c.report.ID, address: address}}
		case !members[i].votes && c.report.Follows && c.report.Commits+closeEnough >= c.ownCommits:
			return &change{giveVote, members[i]}
		}
	}
	for _, m := range members {
		if m.id != leader.ID && (!m.votes || voters(members) > fewestVoters) && isReplaced(m, contacts[m.address], answering) {
			return &change{drop, m}
		}
	}
	return nil
}

// isReplaced is true if another peer has a member's address, or if it is silent and some peer's list is without it.
func isReplaced(m member, c *contact, answering []report) bool {
	if c.answersAs(m.id) {
		return false
	}
	longSilent := c != nil && min(time.Since(c.heard), time.Since(c.since)) > retireAfter
	return slices.ContainsFunc(answering, func(r report) bool {
		return r.Address == m.address || (longSilent && !slices.Contains(r.Peers, m.address))
	})
}

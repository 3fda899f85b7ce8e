package peers

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"example.com/mesos-scheduler/internal/peers/term"
	"example.com/mesos-scheduler/internal/store"
)

// leadership is a term of this peer, and the log of its store meanwhile.
type leadership struct {
	node     *node
	raftTerm uint64
	ctx      context.Context
	end      context.CancelCauseFunc
	// leader is nil until the scheduler takes requests. The peer's lock guards it.
	leader *Leader
}

// endIf ends the term at the first doubt. If this peer still leads, the next term starts from what is committed.
func (l *leadership) endIf(doubt bool) error {
	if doubt {
		l.end(store.ErrNotLeading)
	}
	return context.Cause(l.ctx)
}

func (l *leadership) check() error { return l.endIf(!l.node.leadsIn(l.raftTerm)) }

func (l *leadership) Confirm() error {
	return l.endIf(l.node.VerifyLeader().Error() != nil || !l.node.leadsIn(l.raftTerm))
}

func (l *leadership) Append(entry []byte) (applied bool, err error) {
	if err := l.check(); err != nil {
		return false, err
	}
	future := l.node.Apply(entry, 0)
	if future.Error() != nil || future.Response() != true {
		return false, l.endIf(true)
	}
	return true, nil
}

// leadWhenElected returns why the peer must stop.
func (p *Peer) leadWhenElected(n *node) error {
	for {
		l := &leadership{node: n}
		err := p.await(p.ctx, func() bool {
			l.raftTerm = n.CurrentTerm()
			voting := voters(n.members())
			p.founding = p.founding && voting < len(p.config.Addresses)
			if p.ctx.Err() != nil || !n.leadsIn(l.raftTerm) || voting < fewestVoters || p.founding {
				return false
			}
			l.ctx, l.end = context.WithCancelCause(p.ctx)
			p.term = l
			return true
		})
		if err != nil {
			return err
		}
		err = p.lead(l)
		over := l.ctx.Err() != nil
		p.endTerm(l)
		switch {
		case over && p.ctx.Err() == nil:
			p.config.Logger.Warn("no longer leading; tasks keep running")
		case err == nil && !over:
			p.tellOfTeardown()
			return ErrTornDown
		default:
			return err
		}
	}
}

func (p *Peer) lead(l *leadership) error {
	// The barrier returns once the store has all that earlier leaders committed.
	if err := l.endIf(l.node.Barrier(0).Error() != nil); err != nil {
		return err
	}
	if err := p.store.Lead(l); err != nil {
		return err
	}
	p.mu.Lock()
	t := &term.Term{Context: l.ctx, Store: p.store.Store, LastAlive: p.lastLed, Confirm: l.Confirm, Describe: p.describeFor,
		AgentPort: p.role.AgentPort, AgentURLs: p.agentURLs(l.node)}
	p.mu.Unlock()
	return p.role.Lead(t, func(leader Leader) {
		p.config.Logger.Info("leading", "term", l.raftTerm)
		p.directories.follow(leader.Directory)
		p.mu.Lock()
		defer p.mu.Unlock()
		l.leader = &leader
		p.wake()
	})
}

func (p *Peer) agentURLs(n *node) []string {
	known, urls := p.ledger.get().AgentURLs, []string{p.role.AgentPort.URL}
	for _, m := range n.members() {
		if url := known[m.id]; url != "" && m.id != p.ledger.get().ID {
			urls = append(urls, url)
		}
	}
	slices.Sort(urls)
	return slices.Compact(urls)
}

func (p *Peer) endTerm(l *leadership) {
	l.end(store.ErrNotLeading)
	p.directories.follow(nil)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.term = nil; l.leader != nil {
		p.lastLed = time.Now().UTC()
	}
	p.wake()
}

// serving returns nil unless this peer leads and takes requests.
func (p *Peer) serving() *leadership {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.servingLocked()
}

func (p *Peer) servingLocked() *leadership {
	if l := p.term; l != nil && l.leader != nil && l.ctx.Err() == nil {
		return l
	}
	return nil
}

// tellOfTeardown keeps the others from electing a leader, which would register a new framework.
func (p *Peer) tellOfTeardown() {
	asked := question{From: p.ownReport()}
	asked.From.TornDown = true
	var calls sync.WaitGroup
	for _, m := range p.node.Load().members() {
		if m.id != asked.From.ID {
			calls.Go(func() {
				if err := p.call(p.ctx, m.address, reportPath, &asked, new(answer)); err != nil {
					p.config.Logger.Warn("cannot tell a peer of the teardown; stop it yourself", "peer", m.address, "cause", err)
				}
			})
		}
	}
	calls.Wait()
}

// handOver asks a peer that answers to stand for election at once.
func (p *Peer) handOver(ctx context.Context, n *node) {
	p.mu.Lock()
	members := n.members()
	i := slices.IndexFunc(members, func(m member) bool { return m.votes && p.contacts[m.address].answersAs(m.id) })
	p.mu.Unlock()
	if i < 0 || n.State() != raft.Leader {
		return
	}
	done := make(chan error, 1)
	go func() {
		done <- n.LeadershipTransferToServer(raft.ServerID(members[i].id), raftAddress(members[i].id, members[i].address)).Error()
	}()
	select {
	case err := <-done:
		if err != nil && !errors.Is(err, raft.ErrNotLeader) {
			p.config.Logger.Debug("cannot hand over; the others will hold an election", "cause", err)
		}
	case <-ctx.Done():
	}
}

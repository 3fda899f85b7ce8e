package peers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/raft"
)

// join returns once this peer is of a group and has its keys. The leader then takes it in, if it has not yet.
func (p *Peer) join() error {
	if err := p.findOwnAddress(); err != nil {
		return err
	}
	for ticks := time.Tick(reportEvery / 4); ; {
		waitsFor, err := p.tryToJoin()
		if err != nil || waitsFor == "" {
			return err
		}
		p.mu.Lock()
		if p.waitsFor != waitsFor && p.hasAskedAll() {
			p.config.Logger.Info(waitsFor)
			p.waitsFor = waitsFor
		}
		p.mu.Unlock()
		select {
		case <-ticks:
		case <-p.ctx.Done():
			return p.Err()
		}
	}
}

// hasAskedAll needs the lock.
func (p *Peer) hasAskedAll() bool {
	for _, c := range p.contacts {
		if c.err == nil && c.heard.IsZero() {
			return false
		}
	}
	return len(p.contacts) > 0
}

// AwaitFirstAnswers returns once the other peers have been asked, so that Directory is the best that there is.
func (p *Peer) AwaitFirstAnswers() {
	ctx, cancel := context.WithTimeout(p.ctx, reportPatience)
	defer cancel()
	_ = p.await(ctx, func() bool { // without answers, the peer serves what it has
		_, _, version := p.directories.get()
		return version != "" || p.hasAskedAll()
	})
}

// findOwnAddress asks around if the peer listens on another address than those in the list, such as on all interfaces.
func (p *Peer) findOwnAddress() error {
	own, address := p.ledger.get(), p.config.Listen
	switch {
	case slices.Contains(p.config.Addresses, address):
	case slices.Contains(p.config.Addresses, own.Address):
		return nil
	default:
		address = ""
		err := p.await(p.ctx, func() bool {
			for at, c := range p.contacts {
				if c.answersAs(own.ID) {
					address = at
				}
			}
			return address != "" || p.hasAskedAll()
		})
		if err != nil {
			return err
		}
	}
	switch {
	case address == "":
		return fmt.Errorf("none of --peers leads to this peer, which listens on %s; list its address too", p.config.Listen)
	case own.Group != "" && address != own.Address:
		return fmt.Errorf("the state in %s is that of the peer at %s; a peer at another address starts with an empty state directory", p.config.StateDir, own.Address)
	}
	return p.ledger.change(func(o *self) { o.Address = address })
}

// tryToJoin returns what it waits for, or "" once it is done.
func (p *Peer) tryToJoin() (waitsFor string, _ error) {
	own := p.ownReport()
	if own.Group != "" {
		if complete, err := p.loadKeys(); complete || err != nil {
			return "", err
		}
	}
	reports, silent := p.listedReports(&own)
	i := slices.IndexFunc(reports, func(r report) bool {
		return r.Group != "" && r.Settings != nil && (own.Group == "" || r.Group == own.Group)
	})
	switch {
	case i >= 0 && own.Group == "" && own.HasState:
		return "", fmt.Errorf("the peer at %s is of a group already, whose state would replace the one in %s; "+
			"start this peer with an empty state directory, or, to form a group from this state, all the others", reports[i].Address, p.config.StateDir)
	case i >= 0:
		return p.joinThrough(&reports[i])
	case own.Group != "":
		return "waiting for a peer that has the group's token and its key for secrets, which this one has lost", nil
	case len(silent) > 0:
		return "waiting for all peers to answer, to form the group: " + strings.Join(silent, "; "), nil
	}
	founder, waitsFor := chooseFounder(append(reports, own))
	if founder != own.ID {
		return waitsFor, nil
	}
	return "", p.found()
}

// listedReports has the reports of the other peers in the list, and for each that has none the reason.
func (p *Peer) listedReports(own *report) (reports []report, silent []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, address := range p.config.Addresses {
		switch c := p.contacts[address]; {
		case address == own.Address:
		case !c.answers():
			silent = append(silent, address+": "+c.whySilent())
		case c.report.Address != address:
			silent = append(silent, address+": it does not go by that address")
		default:
			reports = append(reports, c.report)
		}
	}
	return reports, silent
}

// chooseFounder gives the same id on every peer, or none: that of the one with a state, or else that of the first by address.
func chooseFounder(all []report) (id, waitsFor string) {
	slices.SortFunc(all, func(a, b report) int { return strings.Compare(a.Address, b.Address) })
	founder, withState := &all[0], []string(nil)
	for i := range all {
		switch r := &all[i]; {
		case r.Group != "":
			return "", "waiting for " + r.Address + " to share the group's keys"
		case !slices.Equal(slices.Sorted(slices.Values(r.Peers)), slices.Sorted(slices.Values(all[0].Peers))):
			return "", fmt.Sprintf("cannot form the group while %s and %s have different --peers", all[0].Address, r.Address)
		case r.HasState:
			founder, withState = r, append(withState, r.Address)
		}
	}
	if len(withState) > 1 {
		return "", "cannot form the group while " + strings.Join(withState, " and ") + " each have a state; start all but one with an empty state directory"
	}
	return founder.ID, "waiting for " + founder.Address + " to form the group"
}

// found makes a group of this peer alone, which the others then join as a replacement does.
// Its log starts with a snapshot, so that they are sent the store, with whatever a single server has left in it.
func (p *Peer) found() error {
	if err := p.makeKeys(); err != nil {
		return err
	}
	p.mu.Lock()
	p.founding = true
	p.mu.Unlock()
	p.config.Logger.Info("forming the group")
	return p.ledger.change(func(o *self) {
		alone := raft.Configuration{Servers: []raft.Server{{ID: raft.ServerID(o.ID), Address: raftAddress(o.ID, o.Address)}}}
		o.Group, o.Snapshot = newID(), snapshotNote(raft.SnapshotVersionMax, 1, 1, alone, 1)
	})
}

func (p *Peer) joinThrough(other *report) (waitsFor string, _ error) {
	var keys sharedKeys
	if err := p.call(p.ctx, other.Address, keysPath, nil, &keys); err != nil {
		return fmt.Sprintf("waiting for %s to share the group's keys: %v", other.Address, err), nil
	}
	if err := p.adoptKeys(keys); err != nil {
		return "", err
	}
	p.config.Logger.Info("joining the group", "through", other.Address)
	return "", p.ledger.change(func(o *self) { o.Group = other.Group })
}

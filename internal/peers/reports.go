package peers

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/status"
)

const (
	reportPath  = "/report"
	reportEvery = 200 * time.Millisecond
	// reportPatience is how long a peer may take to answer before it counts as silent.
	reportPatience = 2 * time.Second
)

// report is what a peer says of itself. Peers of different releases exchange it, so a field may only be added.
type report struct {
	ID string `json:"id"`
	// Address is empty until the peer knows which of the list is its own, and Group until it has joined.
	Address string   `json:"address,omitempty"`
	Group   string   `json:"group,omitempty"`
	Peers   []string `json:"peers"`
	// HasState is set if its store has ever been used by a scheduler.
	HasState bool `json:"has_state,omitempty"`
	// Commits are those of its store, which count only once it Follows the group's log.
	Commits uint64 `json:"commits"`
	Follows bool   `json:"follows,omitempty"`
	// Serving is set while it leads and takes requests.
	Serving  bool   `json:"serving,omitempty"`
	TornDown bool   `json:"torn_down,omitempty"`
	AgentURL string `json:"agent_url"`
	Release  string `json:"release"`
	// Settings has, by flag, a digest of each setting that all peers must share.
	Settings map[string]string `json:"settings,omitempty"`
}

type question struct {
	From report `json:"from"`
	// Directory, if set, asks for the directory unless it has this version.
	Directory *string `json:"directory,omitempty"`
	// Load is that of the asking peer's gateway.
	Load *map[string]float64 `json:"load,omitempty"`
}

type answer struct {
	From             report            `json:"from"`
	Directory        *status.Directory `json:"directory,omitempty"`
	DirectoryVersion string            `json:"directory_version,omitempty"`
}

// contact is what is known of whoever is at an address.
type contact struct {
	report report
	// ownCommits is how many this peer had when it asked for that report.
	ownCommits uint64
	// heard is when it last answered, and err why it has not since.
	heard time.Time
	err   error
	// since is when this peer began to ask it, and called when it last asked this peer.
	since, called time.Time
	forget        context.CancelFunc
}

func (c *contact) answers() bool {
	return c != nil && c.err == nil && time.Since(c.heard) < reportPatience
}

func (c *contact) answersAs(id string) bool { return c.answers() && c.report.ID == id }

// whySilent is for a contact that does not answer, or not as the peer that was expected.
func (c *contact) whySilent() string {
	switch {
	case c.answers():
		return "another peer has its address"
	case c == nil || c.err == nil || errors.Is(c.err, context.DeadlineExceeded):
		return "no answer"
	}
	if failed, ok := errors.AsType[*net.OpError](c.err); ok {
		return failed.Err.Error() // without the address
	}
	return c.err.Error()
}

// updateContacts keeps a goroutine asking each peer that is listed, is a member, or has lately called. The peer is locked.
func (p *Peer) updateContacts() {
	wanted := slices.Clone(p.config.Addresses)
	for _, m := range p.node.Load().members() {
		wanted = append(wanted, m.address)
	}
	own := p.ledger.get().Address
	for _, address := range wanted {
		if address != own {
			p.contactAt(address)
		}
	}
	for address, c := range p.contacts {
		if address == own || (!slices.Contains(wanted, address) && time.Since(c.called) > reportPatience) {
			c.forget()
			delete(p.contacts, address)
		}
	}
}

func (p *Peer) contactAt(address string) *contact {
	if p.contacts[address] == nil {
		ctx, forget := context.WithCancel(p.ctx)
		c := &contact{since: time.Now(), forget: forget}
		p.contacts[address] = c
		p.workers.Go(func() { p.keepAsking(ctx, address, c) })
	}
	return p.contacts[address]
}

func (p *Peer) keepAsking(ctx context.Context, address string, c *contact) {
	for ticks := time.Tick(reportEvery); ; {
		asked := question{From: p.ownReport()}
		// Any peer's directory is better than the one that this peer started with. After that only the leader's is.
		_, _, version := p.directories.get()
		if address == p.node.Load().leader() {
			asked.Directory, asked.Load = &version, p.unsentLoad.Swap(nil)
		} else if version == "" {
			asked.Directory = &version
		}
		var got answer
		err := p.call(ctx, address, reportPath, &asked, &got)
		if ctx.Err() != nil {
			return
		}
		if err == nil && got.Directory != nil && got.From.Group == asked.From.Group && (got.From.Serving || version == "") {
			p.directories.replace(version, got.Directory, got.DirectoryVersion)
		}
		p.noteAnswer(address, c, &asked.From, &got.From, err)
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

func (p *Peer) noteAnswer(address string, c *contact, own, other *report, err error) {
	if err == nil && other.Group == own.Group && p.ledger.get().AgentURLs[other.ID] != other.AgentURL {
		p.keepAgentURL(other)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.wake()
	before := c.err
	if c.err = err; err == nil {
		c.report, c.ownCommits, c.heard = *other, own.Commits, time.Now()
	}
	if other.Serving {
		p.lastLed = time.Now().UTC()
	}
	switch {
	case own.Group == "":
	case before == nil && err != nil:
		p.config.Logger.Warn("a peer does not answer", "peer", address, "cause", c.whySilent())
	case before != nil && err == nil:
		p.config.Logger.Info("a peer answers", "peer", address)
	}
}

func (p *Peer) keepAgentURL(other *report) {
	err := p.ledger.change(func(o *self) {
		urls := map[string]string{}
		maps.Copy(urls, o.AgentURLs)
		urls[other.ID], o.AgentURLs = other.AgentURL, urls
	})
	if err != nil {
		p.stop(err)
	}
}

// call posts a question, or without one gets, and decodes the answer.
func (p *Peer) call(ctx context.Context, address, path string, asked *question, into any) error {
	ctx, cancel := context.WithTimeout(ctx, reportPatience)
	defer cancel()
	method, body := http.MethodGet, []byte(nil)
	if asked != nil {
		method = http.MethodPost
		body, _ = json.Marshal(asked) // strings and numbers cannot fail
	}
	request, err := http.NewRequestWithContext(ctx, method, "https://"+address+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := p.client.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answers %s", response.Status)
	}
	return json.NewDecoder(response.Body).Decode(into)
}

func (p *Peer) serveReport(w http.ResponseWriter, r *http.Request) {
	var asked question
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	given := answer{From: p.ownReport()}
	if latest, _, version := p.directories.get(); asked.Directory != nil && version != "" && version != *asked.Directory {
		given.Directory, given.DirectoryVersion = latest, version
	}
	_ = json.NewEncoder(w).Encode(given) // fails only if the peer has left
	if from := &asked.From; from.Group != "" && from.Group == given.From.Group {
		p.noteCall(from)
		if l := p.serving(); l != nil && asked.Load != nil {
			l.leader.ReportLoad(from.Address, *asked.Load)
		}
	}
}

// noteCall is how the group learns of a replacement at an address that is in nobody's list.
func (p *Peer) noteCall(from *report) {
	if from.TornDown {
		p.stop(ErrTornDown)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() == nil && from.Address != p.ledger.get().Address {
		p.contactAt(from.Address).called = time.Now()
	}
}

func (p *Peer) ownReport() report {
	own := p.ledger.get()
	r := report{ID: own.ID, Address: own.Address, Group: own.Group, Peers: p.config.Addresses, Follows: own.Snapshot != nil,
		Serving: p.serving() != nil, AgentURL: p.role.AgentPort.URL, Release: release(), Settings: p.settings()}
	identity, err := p.store.Identity()
	if r.HasState = identity != (store.Identity{}); err == nil {
		r.Commits, err = p.store.Position()
	}
	if err != nil {
		p.stop(err)
	}
	return r
}

func release() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
}

package peers

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

const (
	// callTimeout allows for an entry of a million items. Raft gives a whole state that long for each 256 KiB.
	callTimeout = 10 * time.Second
	// pooled is how many idle connections are kept to a peer: one for entries, and one for heartbeats.
	pooled = 2
)

// streams are Raft's connections, on the peers' port.
type streams struct {
	peer     *Peer
	address  raft.ServerAddress
	accepted chan net.Conn
	ctx      context.Context
	stop     context.CancelFunc
}

func newStreams(p *Peer, address raft.ServerAddress) *streams {
	s := &streams{peer: p, address: address, accepted: make(chan net.Conn)}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// stream ends with the streams, so that no call to a frozen peer delays the stop.
type stream struct {
	net.Conn
	ctx context.Context
	end context.CancelFunc
}

func (s *streams) adopt(conn net.Conn) *stream {
	ctx, end := context.WithCancel(s.ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return &stream{conn, ctx, end}
}

func (s *stream) Close() error {
	s.end()
	return nil
}

// serve returns when Raft is done with the connection.
func (s *streams) serve(conn net.Conn) {
	adopted := s.adopt(conn)
	select {
	case s.accepted <- adopted:
	case <-s.ctx.Done():
	}
	<-adopted.ctx.Done()
}

func (s *streams) Accept() (net.Conn, error) {
	select {
	case conn := <-s.accepted:
		return conn, nil
	case <-s.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (s *streams) Dial(full raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	id, address := splitAddress(full)
	conn, err := s.peer.dial(s.ctx, address, raftProtocol, id)
	if err != nil {
		return nil, err
	}
	return s.adopt(conn), nil
}

func (s *streams) Close() error {
	s.stop()
	return nil
}

func (s *streams) Addr() net.Addr  { return s }
func (s *streams) Network() string { return "tcp" }
func (s *streams) String() string  { return string(s.address) }

// transport changes how Raft meets a peer that has been away.
type transport struct {
	*raft.NetworkTransport
	streams *streams
	node    func() *node
}

func newTransport(p *Peer, s *streams, logger hclog.Logger) *transport {
	return &transport{streams: s, node: p.node.Load, NetworkTransport: raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: s, Logger: logger, Timeout: callTimeout, MaxPool: pooled, MsgpackUseNewTimeFormat: true,
		MaxRPCsInFlight: 1, // one commit is under way at a time
	})}
}

var errLateHeartbeat = errors.New("the answer to a heartbeat came too late to count")

// AppendEntries tries until the peer takes them. After failures Raft itself pauses for up
// to ten seconds, in which a peer that is back would not count towards a majority.
func (t *transport) AppendEntries(id raft.ServerID, target raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	isHeartbeat := request.PrevLogEntry == 0 && len(request.Entries) == 0
	for {
		sent := time.Now()
		err := t.NetworkTransport.AppendEntries(id, target, request, response)
		// A leader that was frozen must not take an answer from before as a sign that it still leads.
		if isHeartbeat && err == nil && response.Success && time.Since(sent) > silenceLimit {
			return errLateHeartbeat
		}
		if isHeartbeat || err == nil || !t.isStillWanted(id, request.Term) {
			return err
		}
		select {
		case <-time.After(reportEvery):
		case <-t.streams.ctx.Done():
			return err
		}
	}
}

func (t *transport) isStillWanted(id raft.ServerID, raftTerm uint64) bool {
	n := t.node()
	return n.leadsIn(raftTerm) && slices.ContainsFunc(n.members(), func(m member) bool { return m.id == string(id) })
}

// RequestPreVote gets past the pooled connections to a peer that has restarted, each of which would cost an election.
func (t *transport) RequestPreVote(id raft.ServerID, target raft.ServerAddress, request *raft.RequestPreVoteRequest, response *raft.RequestPreVoteResponse) (err error) {
	for range pooled + 1 {
		if err = t.NetworkTransport.RequestPreVote(id, target, request, response); err == nil {
			break
		}
	}
	return err
}

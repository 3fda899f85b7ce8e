// Package term is all that a scheduler knows of peers. It is apart from package
// peers, so that a program which embeds a scheduler links no Raft.
package term

import (
	"context"
	"net/http"
	"time"

	"example.com/mesos-scheduler/internal/agentport"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/status"
)

// Term is one stretch of time in which a peer leads. A scheduler is opened for it, and stops with it.
type Term struct {
	// Context ends with the term. If another peer is to go on, its cause is [store.ErrNotLeading].
	Context context.Context
	// Store commits on a majority of the peers. It outlasts the term.
	Store *store.Store
	// LastAlive is when an earlier leader was last known to be at work.
	LastAlive time.Time
	// Confirm asks a majority whether this peer still leads. If not, the term has ended by the time that it returns.
	Confirm func() error
	// Describe returns the group, as the peer that a request came to would.
	Describe func(context.Context) *status.Peer

	// AgentPort is where agents reach this peer, and AgentURLs are where they reach all peers, sorted.
	AgentPort agentport.Port
	AgentURLs []string
	// Agents is set by the scheduler, to what it serves there.
	Agents http.Handler
}

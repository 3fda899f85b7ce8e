package status

import "time"

// Peer describes the peer that was asked, and its group.
type Peer struct {
	Address string `json:"address"`
	Leading bool   `json:"leading"`
	// Leader is the address of the peer that leads, or empty if none does.
	Leader string `json:"leader,omitempty"`
	// Members are by address.
	Members []Member `json:"members"`
}

// Member is one peer of a group.
type Member struct {
	Address string      `json:"address"`
	ID      string      `json:"id"`
	State   MemberState `json:"state"`
	// Votes is false for a new peer until it has caught up.
	Votes bool `json:"votes"`
	// Commits is how many it has applied, as it last said. Behind is how many more the leader has.
	Commits uint64 `json:"commits"`
	Behind  uint64 `json:"behind"`
	// LastHeard is set for a silent one that has answered since the leader's process started.
	LastHeard time.Time `json:"last_heard,omitzero"`
	Release   string    `json:"release,omitempty"`
	// Problem says why it is silent, or which of its settings differs.
	Problem string `json:"problem,omitempty"`
}

// MemberState is what a peer is doing.
type MemberState string

// The states of a peer.
const (
	MemberLeading    MemberState = "leading"
	MemberStandby    MemberState = "standby"
	MemberCatchingUp MemberState = "catching-up"
	MemberSilent     MemberState = "silent"
)

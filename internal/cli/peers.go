package cli

import (
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/internal/peers"
	"example.com/mesos-scheduler/status"
)

type peersCmd struct {
	Leave peersLeaveCmd `cmd:"" help:"Make the state of a stopped peer a single server's."`
}

type peersLeaveCmd struct {
	State string `required:"" env:"SCHEDULER_STATE" placeholder:"DIR" help:"The peer's state directory."`
}

func (*peersLeaveCmd) Help() string {
	return `It is the way back when most peers are lost for good. Stop all that are left, and run it on the one with the most commits, which each shows as mesos_scheduler_peer_commits at /metrics. Then serve that state alone, or with --peers beside others whose state directories are empty. The earlier peers must never run again.

Example:

  scheduler peers leave --state /var/lib/scheduler`
}

func (c *peersLeaveCmd) Run() error {
	commits, err := peers.Leave(c.State)
	if err != nil {
		return usageError{err}
	}
	_, err = fmt.Printf("the state in %s is a single server's, with %s commits of its group\n", c.State, humanize.Comma(int64(commits)))
	return err
}

func (p *page) peers(peer *status.Peer) {
	if peer == nil {
		return
	}
	list(p, peer.Members, []string{"PEER", "STATE", "BEHIND", "LAST HEARD", "RELEASE", "NOTE"}, func(m *status.Member) []string {
		return []string{m.Address, string(m.State), strconv.FormatUint(m.Behind, 10), p.ago(m.LastHeard), m.Release, m.Problem}
	})
}

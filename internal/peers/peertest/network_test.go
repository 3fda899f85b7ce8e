package peertest

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// hubIP is the address of the test itself, of the cluster, and of its tasks.
const hubIP = "10.77.0.1"

func hostIP(host int) string { return fmt.Sprintf("10.77.%d.2", host+1) }

// network has a namespace for each peer. The test's own routes between them.
type network struct {
	t *testing.T
	// enter has, by host, the start of a command that runs there.
	enter [][]string
}

func (n *network) ip(enter []string, format string, args ...any) {
	n.t.Helper()
	argv := slices.Concat(enter, strings.Fields("ip "+fmt.Sprintf(format, args...)))
	if output, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
		n.t.Fatalf("%s: %v: %s", argv, err, output)
	}
}

// cutFromPeers drops all packets between a host and the others. It still reaches the master, and clients reach it.
func (n *network) cutFromPeers(host int) (mend func()) {
	rules := func(verb string) {
		for other := range n.enter {
			if other != host {
				n.ip(nil, "rule %s from %s to %s blackhole", verb, hostIP(host), hostIP(other))
				n.ip(nil, "rule %s from %s to %s blackhole", verb, hostIP(other), hostIP(host))
			}
		}
	}
	rules("add")
	return func() { rules("delete") }
}

// unplug drops all packets of a host.
func (n *network) unplug(host int) (mend func()) {
	n.ip(nil, "link set host%d down", host)
	return func() { n.ip(nil, "link set host%d up", host) }
}

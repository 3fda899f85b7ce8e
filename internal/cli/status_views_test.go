package cli

import (
	"strings"
	"testing"

	"example.com/mesos-scheduler/status"
)

func TestWhatIsInUseOnAgentsThatAreAwayIsShownApart(t *testing.T) {
	var p page
	p.overview("server", &status.Overview{Tasks: status.Counts{Running: 4, Saving: 1},
		InUse: status.Resources{CPUs: 6, MemMiB: 384}, InUseAway: status.Resources{CPUs: 2, MemMiB: 128}})
	if want := "by 3 tasks; of that, 2 CPUs, 128 MiB of memory on agents that are away"; !strings.Contains(p.String(), want) {
		t.Errorf("%q is not in:\n%s", want, p.String())
	}
}

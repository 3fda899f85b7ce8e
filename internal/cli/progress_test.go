package cli

import (
	"slices"
	"testing"

	"example.com/mesos-scheduler/status"
)

func TestEachRunningJobHasABar(t *testing.T) {
	p := newProgress(&screen{})
	total := status.Counts{Total: 11, Succeeded: 3, Cached: 2, Running: 3, Skipped: 1}
	got := p.bars(p.measure("", total), []status.Job{
		{Name: "count", Tasks: status.Counts{Total: 5, Succeeded: 3, Cached: 2, Running: 2}},
		{Name: "top", Tasks: status.Counts{Total: 5, Running: 1}},
	})
	want := []bar{{3, 5, "count     3/5 done, 2 running, 2 cached"}, {0, 5, "top       0/5 done, 1 running"}, {3, 10, "all jobs  3/10 done, 3 running, 2 cached"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

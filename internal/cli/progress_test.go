package cli

import (
	"slices"
	"testing"

	"example.com/mesos-scheduler/status"
)

func TestTasksThatSaveTheirOutputsAreShownApart(t *testing.T) {
	tasks := status.Counts{Total: 12, Succeeded: 1, Running: 10, Saving: 2, Pending: 1}
	if got, want := progressCaption(tasks, 0), "1/12 done, 8 running, 2 saving"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := taskTally(tasks), "1 of 12 tasks succeeded, 8 running, 2 saving, 1 pending"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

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

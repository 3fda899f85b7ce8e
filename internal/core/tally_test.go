package core_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"example.com/mesos-scheduler/status"
)

func TestRunTimePercentiles(t *testing.T) {
	s := newScript(t)
	s.do("given submit {name: a, count: 101} | subscribed | offers a1 cpus=101 mem=20000")
	if got := must(s.core.Job(s.now, 1)).RunTime; got != nil {
		t.Fatalf("a run time before any task has succeeded: %+v", got)
	}
	for index := range 101 {
		s.do(fmt.Sprintf("agent a.1.%d.1 RUNNING", index))
	}
	for index := range 100 { // they take 1 to 100 seconds
		s.wait(time.Second)
		s.do(fmt.Sprintf("agent a.1.%d.1 FINISHED", index))
	}
	s.do("given wait 1h | agent a.1.100.1 FAILED | crash")

	got := must(s.core.Job(s.now, 1)).RunTime
	for want, seconds := range map[float64]float64{50: got.P50, 90: got.P90, 99: got.P99} {
		if math.Abs(seconds-want) > 0.05*want || seconds > got.Max {
			t.Errorf("percentile %v is %v s", want, seconds)
		}
	}
	if got.Max != 3700 || got.P99 > 100 {
		t.Errorf("the longest is %v s and p99 %v s; want the failure's 3700, and at most the longest success's 100", got.Max, got.P99)
	}
}

func TestTaskMap(t *testing.T) {
	s := newScript(t)
	check := func(want map[int]status.Counts) {
		t.Helper()
		got := must(s.core.TaskMap(1))
		if got.CellSize != 3 || len(got.Cells) != 334 {
			t.Fatalf("%d cells of %d tasks, want 334 of 3", len(got.Cells), got.CellSize)
		}
		for cell, counts := range want {
			if got.Cells[cell] != counts {
				t.Errorf("cell %d is %+v, want %+v", cell, got.Cells[cell], counts)
			}
		}
	}
	s.do("given submit {name: a, count: 1000} | subscribed | offers a1 cpus=4 | agent a.1.0.1 FINISHED | agent a.1.1.1 FAILED")
	midway := map[int]status.Counts{
		0: {Total: 3, Succeeded: 1, Failed: 1, Running: 1}, 1: {Total: 3, Running: 1, Pending: 2}, 333: {Total: 1, Pending: 1},
	}
	check(midway)
	s.do("crash")
	check(midway)
	s.do("given subscribed | cancel a | agent a.1.2.1 KILLED")
	check(map[int]status.Counts{
		0: {Total: 3, Succeeded: 1, Failed: 1, Cancelled: 1}, 1: {Total: 3, Running: 1, Cancelled: 2}, 333: {Total: 1, Cancelled: 1},
	})
	s.do("retry a")
	check(map[int]status.Counts{0: {Total: 3, Succeeded: 1, Pending: 2}, 333: {Total: 1, Pending: 1}})
}

func TestQuestionsGoInBatches(t *testing.T) {
	s := newScript(t)
	s.do("given submit {name: a, count: 1001} | subscribed | offers a1 cpus=1001 mem=200000 | crash | next RECONCILE slow | subscribed")
	if got := len(s.delayed[0].Questions); got != 1000 {
		t.Errorf("the first RECONCILE asks about %d attempts, want 1000", got)
	}
}

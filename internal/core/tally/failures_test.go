package tally

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"example.com/mesos-scheduler/status"
)

func groupsOf(f *Failures) []status.Failure {
	var j status.Job
	f.Describe(&j)
	return j.Failures
}

func TestFailuresAreGroupedByTheirLastLines(t *testing.T) {
	var f Failures
	var counted []Counted
	for index := range 8 {
		f.Add(index, "exit")
		counted = append(counted, f.TakeLatest())
	}
	for index, line := range []string{"a", "a", "b", "a", "a", "b", "a", ""} {
		f.SetLastLine(counted[index], index, line)
	}
	if got, want := fmt.Sprint(groupsOf(&f)), "[{exit a 5 [0 1 3 4 6]} {exit b 2 [2 5]} {exit  1 [7]}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	f.ClearGroups()
	f.Add(7, "exit")
	if f.TakeLatest(); f.SetLastLine(counted[7], 7, "from before the retry") || f.SetLastLine(f.TakeLatest(), 7, "of no failure") {
		t.Errorf("got %v", groupsOf(&f))
	}
}

func TestALateLineDoesNotMoveALaterFailureOfItsTask(t *testing.T) {
	var f Failures
	f.Add(3, "exit")
	first := f.TakeLatest()
	f.Remove(3, "exit", "")
	f.Add(3, "exit")
	f.SetLastLine(first, 3, "of the first")
	f.SetLastLine(f.TakeLatest(), 3, "of the second")
	if got, want := fmt.Sprint(groupsOf(&f)), "[{exit of the second 1 [3]}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGroupsAreBoundedAndTheirCountsAddUp(t *testing.T) {
	const tasks = 2000
	var f Failures
	random, counted := rand.New(rand.NewPCG(1, 1)), make([]Counted, tasks)
	for index := range tasks {
		f.Add(index, fmt.Sprint("cause ", random.IntN(2*maxCauses)))
		counted[index] = f.TakeLatest()
		if earlier := index - 10; earlier >= 0 {
			f.SetLastLine(counted[earlier], earlier, fmt.Sprint("line ", random.IntN(30)))
		}
	}
	sum := 0
	for _, group := range groupsOf(&f) {
		if sum += group.Count; group.Count < len(group.Examples) || group.Count == 0 {
			t.Errorf("a group is %+v", group)
		}
	}
	if groups := len(groupsOf(&f)); sum != tasks || groups > maxCauses+1+maxLines {
		t.Errorf("%d groups count %d failures", groups, sum)
	}
}

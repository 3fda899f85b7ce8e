// Package storetest makes large states for benchmarks.
package storetest

import (
	"testing"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/store"
)

// MultiplyTask copies the record of the first job's one task, which has succeeded. Running them all would take minutes.
func MultiplyTask(tb testing.TB, stateDir string, tasks int) {
	check := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	stored, err := store.Open(stateDir)
	check(err)
	snapshot, err := stored.Load()
	check(err)
	old := &snapshot.Jobs[0]
	old.Total, old.Next, old.Tally.Succeeded = tasks, tasks, tasks
	first, err := stored.EndedTasks(old.ID, 0, 1, 1)
	check(err)
	writes := record.Writes{Jobs: snapshot.Jobs}
	for task := first[0]; task.Index < tasks; task.Index++ {
		if writes.Tasks = append(writes.Tasks, task); len(writes.Tasks) == 10_000 || task.Index == tasks-1 {
			check(stored.Commit(&writes))
			writes.Tasks = nil
		}
	}
	check(stored.Close())
}

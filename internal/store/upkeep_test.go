package store

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

func TestAKeyIsKeptForItsLifetimeAndItsJobs(t *testing.T) {
	s, now := openIn(t, t.TempDir()), time.Now()
	old := now.Add(-time.Hour)
	check(t, s.Commit(&record.Writes{Jobs: []record.Job{{ID: 2}}, Receipts: []record.Receipt{
		{Key: "expired", Digest: "d", Jobs: []record.JobID{1}, Time: old},
		{Key: "has a job", Digest: "d", Jobs: []record.JobID{1, 2}, Time: old},
		{Key: "recent", Digest: "d", Jobs: []record.JobID{1}, Time: now},
	}}))
	check(t, s.PruneReceipts(now.Add(-time.Minute)))
	for key, want := range map[string]string{"expired": "", "has a job": "d", "recent": "d"} {
		if receipt, err := s.Receipt(key); err != nil || receipt.Digest != want {
			t.Errorf("%s: %+v, %v", key, receipt, err)
		}
	}
}

func TestInputsAreInUseUntilTheirJobHasSucceeded(t *testing.T) {
	s, now := openIn(t, t.TempDir()), time.Now()
	writes := record.Writes{Jobs: []record.Job{
		{ID: 1, Name: "succeeded", Total: 1, Tally: record.Tally{Succeeded: 1}, Ended: now},
		{ID: 2, Name: "failed", Total: 1, Tally: record.Tally{Failed: 1}, Ended: now},
		{ID: 3, Name: "running", Total: 1},
		{ID: 4, Name: "cancelled service", Halt: record.HaltCancelled, Ended: now},
	}}
	for _, j := range writes.Jobs {
		writes.Versions = append(writes.Versions, &record.Version{Job: j.ID, Number: 1, Spec: job.Spec{Files: []job.File{{Path: "input", SHA256: j.Name}}}})
	}
	check(t, s.Commit(&writes))
	if used, _, err := s.InputsInUse(); err != nil || len(used) != 3 || used["succeeded"] {
		t.Errorf("got %v, %v", used, err)
	}
}

// afterLargeDelete returns a store that has job 1 with one task, and mostly free pages.
func afterLargeDelete(t *testing.T, dir string) *Store {
	s := openIn(t, dir)
	check(t, s.Commit(&record.Writes{Jobs: []record.Job{{ID: 1}}, Tasks: []record.Task{task(1, 0, status.Succeeded)},
		Items: []record.Items{{Job: 2, Items: []string{strings.Repeat("x", 2*manyFreePages*os.Getpagesize())}}}}))
	check(t, s.Commit(&record.Writes{DeletedJobs: []record.JobID{2}}))
	return s
}

func copyOf(t *testing.T, dir string) string {
	copied := t.TempDir()
	check(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func TestACommitDoesNotWriteALongListOfFreePages(t *testing.T) {
	dir := t.TempDir()
	s := afterLargeDelete(t, dir)
	written := func(s *Store) int64 {
		before := s.db.Stats().TxStats
		check(t, s.Commit(&record.Writes{Meta: &record.Meta{}}))
		after := s.db.Stats().TxStats
		return after.GetPageAlloc() - before.GetPageAlloc()
	}
	if large, fresh := written(s), written(openIn(t, t.TempDir())); large > fresh {
		t.Errorf("a commit writes %d bytes, and one to a new state %d", large, fresh)
	}
	if crashed := openIn(t, copyOf(t, dir)); where(t, crashed, 1) != "0:succeeded" || freePages(crashed.db) < manyFreePages {
		t.Errorf("after a crash the state has %d free pages", freePages(crashed.db))
	}
}

func TestCompactionShrinksTheFileAndSurvivesAKill(t *testing.T) {
	dir := t.TempDir()
	s := afterLargeDelete(t, dir)
	before, err := os.Stat(s.path)
	check(t, err)
	var killed []string
	check(t, s.compact(func() { killed = append(killed, copyOf(t, dir)) }))
	if after, err := os.Stat(s.path); err != nil || after.Size() > before.Size()/4 || len(killed) == 0 {
		t.Fatalf("the file went from %d to %d bytes, %v", before.Size(), after.Size(), err)
	}
	for step, dir := range killed {
		reopened := openIn(t, dir)
		if files, _ := os.ReadDir(dir); where(t, reopened, 1) != "0:succeeded" || len(files) != 1 {
			t.Errorf("a kill after step %d leaves %v, with the tasks %q", step, files, where(t, reopened, 1))
		}
	}
	if _, err := Open(dir); !errors.Is(err, ErrInUse) {
		t.Errorf("the new file is not locked: %v", err)
	}
	check(t, s.Commit(&record.Writes{Tasks: []record.Task{task(1, 1, status.Failed)}}))
	check(t, s.Close())
	if got := where(t, openIn(t, dir), 1); got != "0:succeeded 1:failed" {
		t.Errorf("the tasks are %q", got)
	}
}

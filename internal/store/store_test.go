package store

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openIn(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func task(job record.JobID, index int, result status.State) record.Task {
	return record.Task{Job: job, Index: index, Version: 1, Result: result, Launches: 1,
		Attempts: []record.Attempt{{Number: 1, Agent: &record.Agent{ID: "a", Hostname: "n1"}, SecondHand: true}}}
}

// where lists each task of a job with its result, or "open".
func where(t *testing.T, s *Store, job record.JobID) string {
	t.Helper()
	snapshot, err := s.Load()
	check(t, err)
	ended, err := s.EndedTasks(job, 0, math.MaxInt, math.MaxInt)
	check(t, err)
	var places []string
	for _, stored := range append(snapshot.OpenTasks, ended...) {
		if stored.Job == job {
			places = append(places, fmt.Sprintf("%d:%s", stored.Index, stored.Result))
		}
	}
	return strings.Join(places, " ")
}

func TestATaskIsInExactlyOnePlace(t *testing.T) {
	s := openIn(t, t.TempDir())
	for _, step := range []struct {
		tasks []record.Task
		want  string
	}{
		{[]record.Task{task(1, 1, ""), task(1, 0, ""), task(2, 0, "")}, "0: 1:"},
		{[]record.Task{task(1, 0, status.Failed), task(1, 1, status.Cancelled)}, "0:failed 1:cancelled"},
		{[]record.Task{task(1, 0, ""), task(1, 1, status.Succeeded)}, "0: 1:succeeded"},
		{[]record.Task{task(1, 0, status.Failed), task(1, 0, "")}, "0: 1:succeeded"},
	} {
		check(t, s.Commit(&record.Writes{Tasks: step.tasks}))
		if got := where(t, s, 1); got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
}

func TestOnlyHearsayIsAmended(t *testing.T) {
	s := openIn(t, t.TempDir())
	id := record.AttemptID{Job: 1, Index: 4, Number: 1}
	check(t, s.Commit(&record.Writes{Tasks: []record.Task{task(1, 4, status.Failed)},
		Amendments: []record.Amendment{{Attempt: id, Message: "first"}, {Attempt: id, Message: "second"}, {Attempt: record.AttemptID{Job: 9}}}}))
	records, err := s.EndedTasks(1, 4, 5, 1)
	check(t, err)
	if got := records[0].Attempts[0].Message; got != "first" {
		t.Errorf("the message is %q", got)
	}
}

func TestItemsOfAnyLengthComeBack(t *testing.T) {
	s := openIn(t, t.TempDir())
	random := rand.New(rand.NewPCG(1, 1))
	items := []string{"", strings.Repeat("long", 16<<10), ""}
	for i := range 2000 {
		items = append(items, strings.Repeat(fmt.Sprint(i), random.IntN(10)))
	}
	check(t, s.Commit(&record.Writes{Items: []record.Items{{Job: 1, Items: items}, {Job: 2, Items: []string{"other"}}}}))
	for index, want := range items {
		if got, err := s.Item(1, index); got != want || err != nil {
			t.Fatalf("item %d is %.20q, %v; want %.20q", index, got, err, want)
		}
	}
	if item, err := s.Item(1, len(items)); err == nil {
		t.Errorf("past the end is %q", item)
	}
}

func TestDeletingAJobLeavesItsNeighbours(t *testing.T) {
	s := openIn(t, t.TempDir())
	for job := record.JobID(1); job <= 3; job++ {
		check(t, s.Commit(&record.Writes{Jobs: []record.Job{{ID: job}}, Versions: []*record.Version{{Job: job, Number: 1}},
			Items: []record.Items{{Job: job, Items: []string{"x"}}}, Tasks: []record.Task{task(job, 0, status.Succeeded)}}))
	}
	check(t, s.Commit(&record.Writes{DeletedJobs: []record.JobID{2}}))
	snapshot, err := s.Load()
	check(t, err)
	if want := []record.Job{{ID: 1}, {ID: 3}}; !reflect.DeepEqual(snapshot.Jobs, want) || len(snapshot.Versions) != 2 {
		t.Errorf("left are %+v", snapshot)
	}
	if _, err := s.Item(2, 0); err == nil || where(t, s, 2) != "" || where(t, s, 3) != "0:succeeded" {
		t.Error("the wrong items or tasks are left")
	}
}

func TestASecondOpenIsRefused(t *testing.T) {
	dir := t.TempDir()
	openIn(t, dir)
	if _, err := Open(dir); !errors.Is(err, ErrInUse) {
		t.Errorf("got %v", err)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := openIn(t, dir)
	check(t, s.update(func(tx *transaction) error { return bucket(tx, metaBucket).Put([]byte(formatKey), []byte("3")) }))
	check(t, s.Close())
	if _, err := Open(dir); !errors.Is(err, ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func TestDamageIsNamedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	s := openIn(t, dir)
	writes := record.Writes{Meta: &record.Meta{FrameworkID: "the-framework"}}
	for index := range 300 {
		writes.Tasks = append(writes.Tasks, task(1, index, ""))
	}
	check(t, s.Commit(&writes))
	check(t, s.Close())
	whole, err := os.ReadFile(s.path)
	check(t, err)
	header := 2 * os.Getpagesize()

	for name, content := range map[string][]byte{
		"empty":        nil,
		"text":         bytes.Repeat([]byte("not a database\n"), 5000),
		"half a page":  whole[:100],
		"header only":  whole[:header],
		"cut short":    whole[:4*header],
		"pages zeroed": append(bytes.Clone(whole[:header]), make([]byte, len(whole)-header)...),
		"one letter":   bytes.ReplaceAll(whole, []byte("the-framework"), []byte("the-frameworK")),
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), fileName)
			check(t, os.WriteFile(path, content, 0o600))
			s, err := Open(filepath.Dir(path))
			if err == nil {
				defer s.Close()
				_, err = s.Load()
			}
			if !errors.Is(err, ErrDamaged) {
				t.Errorf("got %v", err)
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(after, content) {
				t.Error("the file was changed")
			}
		})
	}
}

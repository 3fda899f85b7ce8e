package store

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"example.com/mesos-scheduler/internal/record"
)

func hashOf(n int) string { return fmt.Sprintf("%064x", n) }

func manifest(job record.JobID, index int, hashes ...int) *record.Manifest {
	m := &record.Manifest{Attempt: record.AttemptID{Name: "job", Job: job, Index: index, Number: 1}}
	for i, n := range hashes {
		m.Outputs = append(m.Outputs, record.Output{Path: fmt.Sprintf("caf\xe9/%d", i), Size: 1, SHA256: hashOf(n)})
	}
	return m
}

func TestManifestsComeBackWholeAndInOrder(t *testing.T) {
	s := openIn(t, t.TempDir())
	var want []*record.Manifest
	for index := range manifestPage {
		want = append(want, manifest(2, index, index, index+1))
	}
	want[7].Failed = true
	want[8].Outputs = append(want[8].Outputs, record.Output{Path: "empty", Folder: true}, record.Output{Path: "pipe", LeftBecause: "why"})
	check(t, s.Commit(&record.Writes{Manifests: append([]*record.Manifest{manifest(3, 0, 1), manifest(1, 0, 1)}, want...)}))

	var got []*record.Manifest
	for m, err := range s.Manifests(2, "job") {
		check(t, err)
		got = append(got, m)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the walk gave %d manifests, which differ from the %d stored", len(got), len(want))
	}
	if one, err := s.Manifest(want[8].Attempt); err != nil || !reflect.DeepEqual(one, want[8]) {
		t.Errorf("got %+v, %v", one, err)
	}
	for path, wantFound := range map[string]bool{"caf\xe9/1": true, "caf\xe9": false, "": false} {
		if output, found, err := s.Output(want[8].Attempt, path); err != nil || found != wantFound || (found && output != want[8].Outputs[1]) {
			t.Errorf("%q: got %+v, %v, %v", path, output, found, err)
		}
	}
}

func TestBytesAreInUseUntilTheirLastManifestGoes(t *testing.T) {
	s := openIn(t, t.TempDir())
	for _, step := range []struct {
		writes       record.Writes
		used, unused []int
	}{
		{record.Writes{Manifests: []*record.Manifest{manifest(1, 0, 1, 1, 2), manifest(2, 0, 2, 3)}}, []int{1, 2, 3}, nil},
		{record.Writes{Manifests: []*record.Manifest{manifest(2, 0, 2)}}, []int{1, 2}, []int{3}},
		{record.Writes{DeletedJobs: []record.JobID{1}}, []int{2}, []int{1}},
		{record.Writes{Manifests: []*record.Manifest{manifest(2, 1, 3)}, DeletedJobs: []record.JobID{2}}, nil, []int{2, 3}},
	} {
		check(t, s.Commit(&step.writes))
		unused := s.TakeUnused()
		for n := 1; n <= 3; n++ {
			used, err := s.InUse(hashOf(n))
			if err != nil || used != slices.Contains(step.used, n) || slices.Contains(unused, hashOf(n)) != slices.Contains(step.unused, n) {
				t.Errorf("with %v in use, %d is used: %v, %v; newly unused are %v", step.used, n, used, err, unused)
			}
		}
	}
}

func TestEachStateHasItsOwnLastingLinkKey(t *testing.T) {
	keyIn := func(dir string) string {
		s := openIn(t, dir)
		key, err := s.LinkKey()
		check(t, err)
		check(t, s.Close())
		return string(key)
	}
	dir := t.TempDir()
	if first, again, other := keyIn(dir), keyIn(dir), keyIn(t.TempDir()); first != again || first == other {
		t.Errorf("got %q, then %q, and in another state %q", first, again, other)
	}
}

package results

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/sandbox"
)

func TestALostAttemptLeavesNothingAmongTheOutputs(t *testing.T) {
	r := newRig(t, true)
	late := r.collect(1, 0, 1, tree{"shared": "both", "old": "lost"})
	next := r.collect(1, 0, 2, tree{"shared": "both", "new": "won", "empty/": ""})
	check(t, r.Settle(t.Context(), []*Collection{late}, &record.Writes{}))
	r.succeed(next)
	r.wantStored("both", "won")
	wantTree(t, filepath.Join(r.home, "results/one"), tree{"0/shared": "both", "0/new": "won", "0/empty/": ""})
}

func TestBytesGoWithTheirLastJobButNotFromUnderADownload(t *testing.T) {
	r := newRig(t, false)
	r.succeed(r.collect(1, 0, 1, tree{"a": "only first", "b": "shared"}))
	underWay := r.collect(2, 0, 1, tree{"b": "shared", "c": "uncommitted"})
	r.commit(record.Writes{DeletedJobs: []record.JobID{1}})
	check(t, errors.Join(r.Forget(1), r.Sweep(t.Context())))
	r.wantStored("shared", "uncommitted")
	r.succeed(underWay)
	check(t, r.Sweep(t.Context()))
	r.wantStored("shared", "uncommitted")
	r.commit(record.Writes{DeletedJobs: []record.JobID{2}})
	check(t, r.Forget(2))
	r.wantStored()
}

func TestAKillLeavesTheResultsOfWhatWasCommitted(t *testing.T) {
	r := newRig(t, true)
	r.succeed(r.collect(1, 0, 1, tree{"out": "placed"}))
	r.commit(record.Writes{Manifests: []*record.Manifest{r.collect(1, 1, 1, tree{"out": "committed"}).Manifest}})
	r.collect(1, 2, 1, tree{"out": "uncommitted"})
	tree{"one/0/out": "edited", "one/1/mine": "mine"}.write(t, r.config.ResultsDir)

	r = r.killAndReopen()
	wantTree(t, filepath.Join(r.home, "results/one"), tree{"0/out": "edited", "1/out": "committed", "1/mine": "mine"})
	check(t, r.Sweep(t.Context()))
	r.wantStored("committed", "placed")
}

func TestARunThatGoesOnGetsItsResultsBack(t *testing.T) {
	for name, disturb := range map[string]func(t *testing.T, results string){
		"all were deleted":       func(t *testing.T, results string) { check(t, os.RemoveAll(results)) },
		"the job's were deleted": func(t *testing.T, results string) { check(t, os.RemoveAll(results+"/one")) },
		"another run came":       func(t *testing.T, results string) { writeRun(t, results, "one", time.Time{}, tree{"other": ""}) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, true)
			r.succeed(r.collect(1, 0, 1, tree{"out": "first"}))
			r = r.killAndReopen()
			disturb(t, r.config.ResultsDir)
			check(t, r.PrepareFolder(t.Context(), 1, "one", true))
			wantTree(t, filepath.Join(r.home, "results/one"), tree{"0/out": "first"})
		})
	}
}

func TestOutputsThatDoNotFitAreNotBegun(t *testing.T) {
	r := newRig(t, false)
	at := serveSandbox(t, tree{"small": "fits", "outside/": ""})
	entries := []sandbox.Entry{{Path: "small", Mode: 0o644, Size: 1 << 60}}
	if _, err := r.download(t.Context(), r.from(at), entries, r.bytes.NewBatch()); !errors.Is(err, disk.ErrNoRoom) {
		t.Errorf("got %v", err)
	}
	r.wantStored()

	// What cannot be copied needs no room, whatever its listed size.
	entries = []sandbox.Entry{{Path: "outside", Mode: 0o644, Size: 1 << 60}, {Path: "small", Mode: 0o644, Size: 4}}
	if outputs, err := r.download(t.Context(), r.from(at), entries, r.bytes.NewBatch()); err != nil || outputs[0].LeftBecause == "" {
		t.Errorf("got %+v, %v", outputs, err)
	}
	r.wantStored("fits")
}

func TestTheLastLineIsTheAttemptsOwn(t *testing.T) {
	const mesos = "I20240801 11:04:10.473748  3937 executor.cpp:164] Command exited with status 1\n"
	const fetcher = "E20240801 11:04:10.473748  3937 fetcher.cpp:613] EXIT with status 1: Failed to fetch 'http://h/a': 404\n"
	r := newRig(t, false)
	for number, test := range []struct {
		stdout, stderr string
		neverStarted   bool
		want           LastLine
	}{
		{"out\n", "first\n  last \r\n\n" + mesos, false, LastLine{"last", "stderr"}},
		{"10%\r20%\rbad \xff", mesos, false, LastLine{"bad \uFFFD", "stdout"}},
		{"", mesos, false, LastLine{}},
		{"", fetcher, true, LastLine{"Failed to fetch 'http://h/a': 404", "stderr"}},
		{"", "a" + strings.Repeat("é", 500) + "z", false, LastLine{"a" + strings.Repeat("é", 99) + "…" + strings.Repeat("é", 98) + "z", "stderr"}},
	} {
		attempt, logs := record.AttemptID{Job: 1, Number: number}, tree{"stdout": test.stdout, "stderr": test.stderr}
		if got, err := r.KeepLogs(t.Context(), attempt, serveSandbox(t, logs), !test.neverStarted); got != test.want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, test.want)
		}
		for stream, want := range logs {
			if got, saved := r.SavedLog(t.Context(), attempt, stream); string(got) != want || !saved {
				t.Errorf("the saved %s is %q, want %q", stream, got, want)
			}
		}
	}
}

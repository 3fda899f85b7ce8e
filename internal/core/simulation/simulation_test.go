package simulation

import (
	"flag"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	seeds   = flag.Uint64("seeds", 2000, "how many seeds to run, from 1")
	oneSeed = flag.Uint64("seed", 0, "run only this seed, and log its whole history")
)

// shownHistory is how much of a failed seed's history is shown without -seed.
const shownHistory = 60

func TestSimulation(t *testing.T) {
	if *oneSeed != 0 {
		w := simulate(*oneSeed, true)
		t.Log("\n" + strings.Join(w.history, "\n"))
		if w.failure != "" {
			t.Fatalf("seed %d: %s", *oneSeed, w.failure)
		}
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is tiny, and would be collected all the time
	failed, seen := runSeeds(*seeds)
	for _, seed := range failed[:min(len(failed), 3)] {
		w := simulate(seed, true)
		t.Errorf("seed %d: %s\nThe end of its history (-seed %d shows all):\n%s",
			seed, w.failure, seed, strings.Join(w.history[max(0, len(w.history)-shownHistory):], "\n"))
	}
	if len(failed) > 0 {
		t.Fatalf("%d of %d seeds failed; the first are %v", len(failed), *seeds, failed[:min(len(failed), 20)])
	}
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%9d %s", seen[what], what)
	}
	// A simulation that no longer reaches the hard cases would pass for nothing.
	for _, what := range []string{
		"attempt succeeded", "attempt failed", "attempt invalid", "attempt dropped", "attempt lost", "attempt killed",
		"attempt written off", "attempt taken back", "end by hearsay", "stray killed", "held offer rescinded",
		"crash before a commit", "crash after a commit", "crash between effects", "call ACCEPT", "call SHUTDOWN", "call TEARDOWN",
		"rollout done", "rollout stopped", "rollout without room", "task retried by the user", "instance crashed", "waiting task had room",
		"autoscaled up", "autoscaled down", "service asleep", "service woken", "autoscale held by a quota",
		"rollback", "restart done", "instance started under max_extra",
		"task ahead of its parent job", "task revived with its parent task", "outputs listed", "task cached", "memory doubled",
		"job skipped", "launch when failed", "launch when ended", "files of a failure saved",
		"failures grouped by last line", "download short of descriptors",
		"worker of auto", "task run in a worker", "task returned", "channel cut", "result handed in again", "worker lost with tasks",
		"firing skipped", "firing triggered", "missed firing run", "firing after the clock was set back",
		"firing waits under wait", "firing waits under replace", "firing waits under skip",
		"name of two users", "job after another user's service", "firing of a user",
		"user at quota", "user beyond quota", "attempt displaced", "displaced for a quota",
		"event job_succeeded", "event job_failed", "event job_cancelled", "event job_skipped", "event firing_missed", "event rollout_stopped",
		"worker killed for memory", "auto gave up on workers",
	} {
		if seen[what] == 0 && *seeds >= 2000 {
			t.Errorf("no seed led to %q", what)
		}
	}
}

// runSeeds returns the seeds that failed, and how often each thing of note happened.
func runSeeds(count uint64) (failed []uint64, seen map[string]int) {
	seen = map[string]int{}
	var next atomic.Uint64
	var mu sync.Mutex
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for seed := next.Add(1); seed <= count; seed = next.Add(1) {
				w := simulate(seed, false)
				mu.Lock()
				if w.failure != "" {
					failed = append(failed, seed)
				}
				for what, times := range w.seen {
					seen[what] += times
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	slices.Sort(failed)
	return failed, seen
}

// Go walks a map in another order each time, so a core that let that order out would fail here.
func TestSameSeedSameHistory(t *testing.T) {
	for seed := range max(*seeds/50, 1) {
		first, second := simulate(seed+1, true).history, simulate(seed+1, true).history
		for i, line := range first {
			if line != second[i] {
				t.Fatalf("seed %d, line %d:\n%s\n%s", seed+1, i, line, second[i])
			}
		}
	}
}

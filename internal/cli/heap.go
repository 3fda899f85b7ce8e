package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// garbagePercent is below Go's default. With hundreds of thousands of tasks running, the room for garbage is most of
	// the scheduler's memory.
	garbagePercent = 75
	// leastGarbage keeps a small heap from being collected twenty times a second while short tasks come and go.
	leastGarbage = 56 << 20
	// smallestHeap is what Go's collector takes any smaller heap to be.
	smallestHeap = 4 << 20
)

// paceCollector sets the room for garbage, now and after each collection, unless the user has.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

func gcPercent(liveBytes uint64) int {
	return int(max(garbagePercent, 100*leastGarbage/max(liveBytes, smallestHeap)))
}

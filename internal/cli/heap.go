package cli

import (
	"os"
	"runtime/debug"
)

// keepHeapSmall collects garbage a little sooner than Go does by default. With
// hundreds of thousands of tasks running, the room that it leaves for garbage
// is most of the scheduler's memory.
func keepHeapSmall() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(75)
	}
}

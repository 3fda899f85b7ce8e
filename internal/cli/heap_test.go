package cli

import (
	"runtime"
	"runtime/metrics"
	"testing"

	"example.com/mesos-scheduler/internal/testenv"
)

func TestTheRoomForGarbageFollowsTheHeap(t *testing.T) {
	percentAfterCollecting := func() uint64 {
		runtime.GC()
		setting := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(setting)
		return setting[0].Value.Uint64()
	}
	t.Setenv("GOGC", "")
	paceCollector()
	large := make([]byte, 2*leastGarbage)
	testenv.Eventually(t, "a large heap to get 75%", func() bool { return percentAfterCollecting() == 75 })
	runtime.KeepAlive(large)
	testenv.Eventually(t, "a small heap to get more than its size", func() bool { return percentAfterCollecting() > 100 })
}

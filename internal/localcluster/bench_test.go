package localcluster_test

import (
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/testenv"
)

// runTasks fills every offer with tasks until total have finished, and returns the time that took.
func runTasks(b *testing.B, cfg localcluster.Config, total int, size float64) time.Duration {
	cfg.AllocateAtOnce, cfg.UpdateRetryInterval = true, time.Hour
	cluster := start(b, cfg)
	began := time.Now()
	f := subscribe(b, cluster.Addr(), modern("bench"))
	calls := make(chan func(), 1024)
	var callers sync.WaitGroup
	for range 32 {
		callers.Go(func() {
			for call := range calls {
				call()
			}
		})
	}
	for launched, finished := 0, 0; finished < total; {
		event := <-f.events
		for _, offer := range event.Offers.GetOffers() {
			tasks := make([]mesos.TaskInfo, min(int(cpus(offer)/size+0.001), total-launched))
			for i := range tasks {
				tasks[i] = shellTask(strconv.Itoa(launched), "true")
				tasks[i].Resources[0].Scalar.Value = size
				launched++
			}
			calls <- func() { f.launch(offer, tasks...) }
		}
		if event.Type == scheduler.Event_UPDATE {
			calls <- func() { f.acknowledge(event.Update.Status) }
			if event.Update.Status.GetState() == mesos.TASK_FINISHED {
				finished++
			}
		}
	}
	close(calls)
	callers.Wait()
	equal(b, "Close, which deletes the sandboxes", cluster.Close(), nil)
	return time.Since(began)
}

func BenchmarkRealCommands(b *testing.B) {
	const total = 2000
	xargs := testenv.Program(b, "xargs")
	var ours, theirs time.Duration
	for b.Loop() {
		ours += runTasks(b, localcluster.Config{CPUs: 2}, total, 0.05)
		cmd := exec.Command(xargs, "-P2", "-n1", "sh", "-c", "true")
		cmd.Stdin = strings.NewReader(strings.Repeat("x\n", total))
		began := time.Now()
		must(cmd.Output())
		theirs += time.Since(began)
	}
	b.ReportMetric(float64(ours)/float64(theirs), "x-xargs")
}

// BenchmarkSimulatedScale compares the time per task at two sizes, ten times apart.
func BenchmarkSimulatedScale(b *testing.B) {
	var small, large time.Duration
	for b.Loop() {
		small += runTasks(b, localcluster.Config{Simulate: true, Agents: 1000, CPUs: 32}, 32_000, 1)
		large += runTasks(b, localcluster.Config{Simulate: true, Agents: 10_000, CPUs: 32}, 320_000, 1)
	}
	b.ReportMetric(float64(large)/float64(10*small), "large/small")
}

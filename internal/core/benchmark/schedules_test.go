package benchmark

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/job"
)

// withSchedules returns a core whose schedules are due at the minutes from 01:00 to 23:59.
func withSchedules(tb testing.TB, count int) *driver {
	d := newDriver(tb, nil)
	var submit core.Submit
	for i := range count {
		spec := job.Spec{Name: fmt.Sprint("job", i), Command: job.Command{Shell: "true"}, Resources: job.Resources{CPUs: 1, MemMiB: 128}}
		when := job.Schedule{Cron: fmt.Sprint(i%60, 1+i/60%23, " * * *"), Zone: "Europe/London", Overlap: job.OverlapSkip, Missed: job.MissedRun}
		submit.Schedules = append(submit.Schedules, core.NewSchedule{When: when, Jobs: []core.NewJob{{Spec: spec}}})
	}
	d.answerAll(d.step(submit))
	return d
}

func TestSchedulesWakeNobodyBetweenFirings(t *testing.T) {
	d := withSchedules(t, 10_000)
	first := d.now.Add(time.Hour)
	for wake := d.core.Wake(); wake.Before(d.now.Add(time.Minute)); wake = d.core.Wake() { // those of a new subscription
		d.now = wake
		d.answerAll(d.step(core.Tick{}))
	}
	d.now = first.Add(-time.Second)
	d.answerAll(d.step(core.Tick{}))
	if jobs := d.core.Totals().Jobs.Total; jobs != 0 || !d.core.Wake().Equal(first) {
		t.Fatalf("%d jobs, and the next alarm is at %v; want none before %v", jobs, d.core.Wake(), first)
	}
	d.now = first
	if _, err := d.core.Step(d.now, core.Tick{}); err != nil {
		t.Fatal(err)
	}
	// Every 1,380th has that minute.
	if batch, _ := d.core.Flush(); len(batch.Writes.Jobs) != 8 || len(batch.Writes.Schedules) != 8 || len(batch.Writes.Plans) != 0 {
		t.Errorf("the commit has %d jobs, %d schedules and %d plans", len(batch.Writes.Jobs), len(batch.Writes.Schedules), len(batch.Writes.Plans))
	}
}

// BenchmarkIdleSchedules is a turn of the event loop in which nothing is due.
func BenchmarkIdleSchedules(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for _, count := range []int{1, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			before := heap()
			d := withSchedules(b, count)
			held := heap() - before
			for b.Loop() {
				d.step(core.Tick{})
				d.core.Totals()
				d.core.Wake()
			}
			b.ReportMetric(held/1024, "KiB-held")
		})
	}
}

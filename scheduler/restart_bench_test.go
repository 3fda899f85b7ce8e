package scheduler_test

import (
	"errors"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/store/storetest"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
)

// BenchmarkRestart times a scheduler from Open until it has subscribed and
// reconciled, with a million ended tasks stored and with a thousand.
func BenchmarkRestart(b *testing.B) {
	cluster, err := localcluster.Start(localcluster.Config{Simulate: true})
	if err != nil {
		b.Fatal(err)
	}
	defer cluster.Close()
	million := 1_000_000
	if testing.Short() {
		million = 2000
	}
	large, small := stateWithEndedTasks(b, cluster.Addr(), million), stateWithEndedTasks(b, cluster.Addr(), 1000)
	restart := func(config scheduler.Config) time.Duration {
		began := time.Now()
		s, err := scheduler.Open(config)
		if err != nil {
			b.Fatal(err)
		}
		defer s.Close()
		if err := s.Connect(b.Context()); err != nil || !s.Ready() {
			b.Fatalf("not ready: %v", err)
		}
		return time.Since(began)
	}
	var withLarge, withSmall time.Duration
	for b.Loop() {
		withLarge += restart(large)
		withSmall += restart(small)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(withLarge.Seconds()*1000/float64(b.N), "million-ms")
	b.ReportMetric(withSmall.Seconds()*1000/float64(b.N), "thousand-ms")
}

func stateWithEndedTasks(b *testing.B, master string, tasks int) scheduler.Config {
	check := func(errs ...error) {
		b.Helper()
		if err := errors.Join(errs...); err != nil {
			b.Fatal(err)
		}
	}
	config := scheduler.Config{StateDir: b.TempDir(), Master: master}
	s, err := scheduler.Open(config)
	check(err)
	_, err = s.Submit(b.Context(), job.Set{Jobs: []job.Spec{{Name: "old", Command: job.Command{Shell: "true"}}}})
	check(err, s.Connect(b.Context()))
	_, err = s.Wait(b.Context(), "old")
	check(err, s.Close())

	storetest.MultiplyTask(b, config.StateDir, tasks)
	return config
}

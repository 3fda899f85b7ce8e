package scheduler_test

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// BenchmarkBurstOfUsers times 20,000 instant tasks on 1,000 agents of 32 CPUs, from the
// subscription on. They are in 100 jobs, which belong to one user or to one user each.
func BenchmarkBurstOfUsers(b *testing.B) {
	var one, many time.Duration
	for b.Loop() {
		one += burst(b, 1)
		many += burst(b, 100)
		many += burst(b, 100)
		one += burst(b, 1)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(one.Seconds()/float64(2*b.N), "one-user-s")
	b.ReportMetric(many.Seconds()/float64(2*b.N), "many-users-s")
	b.ReportMetric(float64(many)/float64(one), "many/one")
}

func burst(b *testing.B, users int) time.Duration {
	check := func(errs ...error) {
		b.Helper()
		if err := errors.Join(errs...); err != nil {
			b.Fatal(err)
		}
	}
	agents, tasksPerJob := 1000, 200
	if testing.Short() {
		agents, tasksPerJob = 10, 2
	}
	cluster, err := localcluster.Start(localcluster.Config{Simulate: true, Agents: agents, CPUs: 32})
	check(err)
	defer cluster.Close()
	s, err := scheduler.Open(scheduler.Config{StateDir: b.TempDir(), Master: cluster.Addr()})
	check(err)
	defer s.Close()
	var names []string
	for i := range 100 {
		owner := "user" + strconv.Itoa(i%users)
		spec := job.Spec{Name: "job" + strconv.Itoa(i), Count: tasksPerJob, Workers: job.WorkersNever,
			Command: job.Command{Shell: "true"}, Resources: job.Resources{CPUs: 1, MemMiB: 32}}
		_, err := s.Submit(caller.With(b.Context(), caller.Caller{Name: owner}), only(spec))
		check(err)
		names = append(names, owner+"/"+spec.Name)
	}
	began := time.Now()
	check(s.Connect(b.Context()))
	for _, name := range names {
		if j, err := s.Wait(b.Context(), name); err != nil || j.State != status.Succeeded {
			b.Fatalf("%s is %s: %v", name, j.State, err)
		}
	}
	return time.Since(began)
}

package benchmark

import (
	"runtime"
	"strconv"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
)

const racks = 10

// BenchmarkOfferRound times the offers of 1,000 empty agents, until each ACCEPT is flushed and answered.
// There are a million waiting tasks of 50 shapes, in 10,000 jobs or in 100. The 10,000 are also
// shared out among 100 users, each of whom has every shape.
func BenchmarkOfferRound(b *testing.B) {
	list := make([]mesos.Offer, 1000)
	for i := range list {
		list[i] = offerOf(i, offers.ResourcesOf(job.Resources{CPUs: 32, MemMiB: 128 << 10}))
		list[i].Attributes = []mesos.Attribute{{Name: "rack", Type: mesos.TEXT, Text: &mesos.Value_Text{Value: rack(i)}}}
	}
	round := func(jobs int, users ...string) time.Duration {
		d := newDriver(b, shapedJobs(jobs), users...)
		runtime.GC()
		began := time.Now()
		calls := d.answerAll(d.step(offered(list)))
		took := time.Since(began)
		if accepts := len(ofType(sched.Call_ACCEPT, calls)); accepts != len(list) {
			b.Fatalf("%d ACCEPTs for %d agents", accepts, len(list))
		}
		return took
	}
	users := make([]string, 100)
	for i := range users {
		users[i] = "user" + strconv.Itoa(i)
	}
	var many, few, shared time.Duration
	for b.Loop() {
		many += round(10_000)
		few += round(100)
		shared += round(10_000, users...)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(many.Seconds()*1000/float64(b.N), "many-jobs-ms")
	b.ReportMetric(few.Seconds()*1000/float64(b.N), "few-jobs-ms")
	b.ReportMetric(shared.Seconds()*1000/float64(b.N), "many-users-ms")
}

func rack(i int) string { return "r" + strconv.Itoa(i%racks) }

// shapedJobs has five sizes, each on each of the racks.
func shapedJobs(jobs int) []job.Spec {
	specs := make([]job.Spec, jobs)
	for i := range specs {
		cpus := []float64{0.5, 1, 2, 4, 8}[i/racks%5]
		specs[i] = job.Spec{Count: 1_000_000 / jobs, Resources: job.Resources{CPUs: cpus, MemMiB: cpus * 2048},
			Constraints: []job.Constraint{{Field: "rack", Operator: job.Equal, Values: []string{rack(i)}}}}
	}
	return specs
}

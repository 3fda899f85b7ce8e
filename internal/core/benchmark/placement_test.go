package benchmark

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/offers"
)

const gib = 1024

// mix is jobs that all wait at the start, in the order of their arrival.
type mix struct {
	agents []offers.Resources
	specs  []job.Spec
	// runTimes is by job and index.
	runTimes [][]time.Duration
}

// newMix makes about an hour's work for 40 plain agents and 10 with GPUs, of
// tasks that take 10 to 60 seconds. Small tasks need just over half of the CPU
// time and large ones over a third, and the GPUs are busy for about two thirds.
func newMix(seed uint64) *mix {
	random, m := rand.New(rand.NewPCG(seed, 0)), &mix{}
	m.agents = slices.Concat(
		slices.Repeat([]offers.Resources{offers.ResourcesOf(job.Resources{CPUs: 32, MemMiB: 128 * gib})}, 40),
		slices.Repeat([]offers.Resources{offers.ResourcesOf(job.Resources{CPUs: 32, MemMiB: 256 * gib, GPUs: 4})}, 10))
	add := func(jobs, meanTasks int, sizes ...job.Resources) {
		if testing.Short() {
			meanTasks /= 20
		}
		for range jobs {
			m.specs = append(m.specs, job.Spec{Count: meanTasks/2 + random.IntN(meanTasks), Resources: sizes[random.IntN(len(sizes))]})
		}
	}
	add(30, 2600, job.Resources{CPUs: 0.5, MemMiB: gib}, job.Resources{CPUs: 1, MemMiB: 4 * gib}, job.Resources{CPUs: 2, MemMiB: 4 * gib})
	add(20, 260, job.Resources{CPUs: 8, MemMiB: 48 * gib}, job.Resources{CPUs: 16, MemMiB: 32 * gib})
	add(10, 190, job.Resources{CPUs: 4, MemMiB: 16 * gib, GPUs: 1}, job.Resources{CPUs: 8, MemMiB: 64 * gib, GPUs: 2})
	random.Shuffle(len(m.specs), func(i, j int) { m.specs[i], m.specs[j] = m.specs[j], m.specs[i] })
	for _, spec := range m.specs {
		times := make([]time.Duration, spec.Count)
		for i := range times {
			times[i] = 10*time.Second + time.Duration(random.Int64N(int64(50*time.Second)))
		}
		m.runTimes = append(m.runTimes, times)
	}
	return m
}

func (m *mix) need(j int) offers.Resources { return offers.ResourcesOf(m.specs[j].Resources) }

// bounds returns how long the work would keep the whole cluster's scarcest resource busy, and its CPUs.
func (m *mix) bounds() (scarcest, cpus float64) {
	var total offers.Resources
	for _, agent := range m.agents {
		total = total.Plus(agent)
	}
	var mem, gpus float64
	for j, times := range m.runTimes {
		need := m.need(j)
		for _, took := range times {
			cpus += took.Seconds() * need.CPUs.Float() / total.CPUs.Float()
			mem += took.Seconds() * need.Mem.Float() / total.Mem.Float()
			gpus += took.Seconds() * need.GPUs.Float() / total.GPUs.Float()
		}
	}
	return max(cpus, mem, gpus), cpus
}

// BenchmarkPlacement reports makespans in virtual time.
func BenchmarkPlacement(b *testing.B) {
	for seed := range uint64(5) {
		b.Run(fmt.Sprint("seed=", seed), func(b *testing.B) {
			m := newMix(seed)
			var ours, firstFit float64
			for b.Loop() {
				ours, firstFit = placeByCore(b, m).Seconds(), placeFirstFit(b, m).Seconds()
			}
			bound, cpus := m.bounds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours, "makespan-s")
			b.ReportMetric(100*cpus/ours, "cpu-%")
			b.ReportMetric(firstFit, "first-fit-s")
			b.ReportMetric(100*cpus/firstFit, "first-fit-cpu-%")
			b.ReportMetric(bound, "bound-s")
			b.ReportMetric(100*(ours/bound-1), "over-bound-%")
		})
	}
}

// placeFirstFit gives room, the instant that it comes free, to the oldest task that fits it.
func placeFirstFit(tb testing.TB, m *mix) time.Duration {
	c, next := newCluster(tb, m), make([]int, len(m.specs))
	var now time.Duration
	fill := func(agent int) {
		for j := range m.specs {
			for ; next[j] < m.specs[j].Count && c.free[agent].Covers(m.need(j)); next[j]++ {
				c.start(now, run{agent: agent, job: j, index: next[j]})
			}
		}
	}
	for agent := range m.agents {
		fill(agent)
	}
	for c.unfinished > 0 {
		ended := c.endNext()
		now = ended.ends
		fill(ended.agent)
	}
	return now
}

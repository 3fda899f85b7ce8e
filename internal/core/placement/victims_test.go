package placement

import (
	"math/bits"
	"math/rand/v2"
	"testing"
	"time"

	"example.com/mesos-scheduler/job"
)

// The plan for an agent is held against every set of its tasks.
func TestVictimsAreTheFewestAndThenTheNewest(t *testing.T) {
	plans := 0
	for seed := range uint64(300) {
		random, c := rand.New(rand.NewPCG(seed, 0)), newCluster()
		size := func(most int) job.Resources {
			return job.Resources{CPUs: float64(1 + random.IntN(most)), GPUs: random.IntN(most)}
		}
		for range 4 {
			spec, tasks := job.Spec{Resources: size(3), Preemptible: random.IntN(5) > 0, Priority: random.IntN(5) / 4}, 1+random.IntN(2)
			w := c.add(tasks, false, spec)
			c.offer(spec.Resources.CPUs*float64(tasks), uint(spec.Resources.GPUs*tasks))
			for i := range w.seats {
				c.occupants = append(c.occupants, Occupant{Seat: &w.seats[i]})
			}
		}
		random.Shuffle(len(c.occupants), func(i, j int) { c.occupants[i], c.occupants[j] = c.occupants[j], c.occupants[i] })
		setOf := map[*Seat]uint{} // the newer a task, the higher its bit
		for i := range c.occupants {
			c.occupants[i].Launched, setOf[c.occupants[i].Seat] = c.clock.Now().Add(time.Duration(i)), 1<<i
		}
		d, agent := c.add(1, false, job.Spec{Resources: size(6), Priority: 1}).demand, c.Agent("a")

		var want, got uint
		for set := range uint(1) << len(c.occupants) {
			free, allowed := agent.last.left, true
			for seat, bit := range setOf {
				if set&bit != 0 {
					free, allowed = free.plus(seat.Demand.room()), allowed && seat.Demand.preemptible && seat.Demand.priority < 1
				}
			}
			if allowed && d.fitsIn(free) && (want == 0 || bits.OnesCount(set) <= bits.OnesCount(want)) {
				want = set
			}
		}
		if found := c.planOn(d, agent); found != nil {
			plans++
			for _, seat := range found.victims {
				got |= setOf[seat]
			}
		}
		if got != want {
			t.Fatalf("seed %d: the victims are %08b, want %08b", seed, got, want)
		}
	}
	if plans < 100 {
		t.Errorf("only %d seeds had victims", plans)
	}
}

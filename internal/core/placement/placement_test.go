package placement

import (
	"log/slog"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/resources"

	"example.com/mesos-scheduler/internal/core/clock"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// cluster is a placer with one agent, and nobody who listens.
type cluster struct {
	*Placer
	jobs      int
	admin     *Owner
	occupants []Occupant
}

func (*cluster) WantDeclinedOffers()       {}
func (*cluster) GiveBack([]string)         {}
func (*cluster) ShutDown(_, _ string) bool { return true }
func (*cluster) ExecutorsChanged()         {}
func (*cluster) Note(slog.Level, string)   {}

func (*cluster) InStep() bool                  { return false }
func (c *cluster) Occupants(*Agent) []Occupant { return c.occupants }
func (*cluster) Displace(*Seat, *Job) bool     { return false }

func newCluster() *cluster {
	c := &cluster{}
	c.Placer = New(&clock.Clock{}, c)
	c.admin = c.NewOwner("admin", AllRights())
	c.clock.MoveTo(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	return c
}

// work is a job of alike tasks.
type work struct {
	*cluster
	Job
	demand  *Demand
	waiting int
	seats   []Seat
}

func (w *work) Ready() bool                        { return w.waiting > 0 }
func (w *work) Waiting() int                       { return w.waiting }
func (w *work) Aversion(*Agent) int                { return 0 }
func (w *work) ExecutorID([]mesos.Resource) string { return w.Name }

func (w *work) Launch(g Grant) {
	w.waiting--
	w.seats = append(w.seats, g.Seat)
	w.Occupy(&g.Seat)
}

func (c *cluster) add(tasks int, longLived bool, spec job.Spec) *work {
	c.jobs++
	w := &work{cluster: c, waiting: tasks, Job: Job{ID: record.JobID(c.jobs), Name: "j" + strconv.Itoa(c.jobs), Owner: c.admin, LongLived: longLived}}
	spec.Resources.MemMiB = 1
	w.demand, _ = w.NewDemand(&spec, w)
	c.Update(&w.Job)
	return w
}

// crash ends a task of a long-lived job, which then waits to come back.
func (w *work) crash() {
	w.Vacate(&w.seats[0], true)
	w.ReserveForRestart(&w.seats[0])
	w.seats = w.seats[1:]
}

func (c *cluster) offer(cpus float64, gpus uint) {
	c.AddOffers([]mesos.Offer{{AgentID: mesos.AgentID{Value: "a"}, Hostname: "a", URL: &mesos.URL{},
		Resources: []mesos.Resource{resources.NewCPUs(cpus).Resource, resources.NewMemory(1000).Resource, resources.NewGPUs(gpus).Resource}}})
	c.Round(1)
}

func needs(cpus float64, priority int) job.Spec {
	return job.Spec{Resources: job.Resources{CPUs: cpus}, Priority: priority}
}

func TestEqualPrioritiesGetEqualShares(t *testing.T) {
	c := newCluster()
	small, large, urgent := c.add(99, false, needs(1, 0)), c.add(99, false, needs(2, 0)), c.add(3, false, needs(1, 1))
	c.offer(15, 0)
	if got := [3]int{len(small.seats), len(large.seats), len(urgent.seats)}; got != [3]int{6, 3, 3} {
		t.Errorf("the jobs got %v tasks", got)
	}
}

func TestReservedRoomYieldsOnlyToHigherPriority(t *testing.T) {
	c := newCluster()
	service := c.add(1, true, needs(1, 0))
	c.offer(1, 0)
	service.crash()
	equal := c.add(1, false, needs(1, 0))
	if c.offer(1, 0); len(equal.seats) > 0 || c.Explain(equal.demand) != "room kept for service j1 rules out 1 agent" {
		t.Errorf("a job of equal priority has %d tasks, and is told %q", len(equal.seats), c.Explain(equal.demand))
	}
	higher := c.add(1, false, needs(1, 1))
	if c.offer(1, 0); len(higher.seats) != 1 {
		t.Error("a job of higher priority is kept out")
	}
}

func TestATaskFitsInPlaceOfItsOwnUniqueNeighbour(t *testing.T) {
	c, spec := newCluster(), needs(1, 0)
	spec.Constraints = []job.Constraint{{Field: "hostname", Operator: job.Unique}}
	service := c.add(2, true, spec)
	if c.offer(4, 0); len(service.seats) != 1 || !c.FitsInPlaceOf(service.demand, &service.seats[0]) {
		t.Errorf("with %d running, the next cannot replace the first", len(service.seats))
	}
}

// After a round, no demand is left that fits what was declined, and each has a reason.
func TestWhatStillWaitsDoesNotFitAndSaysWhy(t *testing.T) {
	for seed := range uint64(500) {
		random, c := rand.New(rand.NewPCG(seed, 0)), newCluster()
		var all []*work
		for range 6 {
			spec := needs(float64(1+random.IntN(2)), random.IntN(2))
			spec.Resources.GPUs = random.IntN(5) / 4
			w := c.add(1+random.IntN(3), random.IntN(3) == 0, spec)
			all = append(all, w)
			c.offer(float64(random.IntN(5)), uint(random.IntN(2)))
			for _, w := range all {
				if d := w.demand; d.Waits() && len(c.gpuShapes) == 0 && c.Agent("a").last.left.GPUs == 0 {
					if reason := c.explain(d); strings.HasPrefix(reason, "waiting for an offer") {
						t.Fatalf("seed %d: job %s fits what was declined: %s", seed, w.Name, reason)
					}
				}
			}
			if w.LongLived && len(w.seats) > 0 {
				w.crash()
				w.waiting++
				c.Update(&w.Job)
			}
		}
	}
}

package simulation

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/coretest"
)

const (
	// patience is how long everything has to come to an end once the faults have stopped.
	patience = 2 * time.Hour
	// maxEvents ends a seed in which something goes round in circles.
	maxEvents = 300_000

	epoch = 1_893_456_000 * time.Second // the start of 2030
)

// world is one seed's run.
type world struct {
	random *rand.Rand
	now    time.Duration
	agenda agenda
	events int

	weather
	config     core.Config
	seed       uint64
	master     master
	agents     []*agent
	disk       *coretest.Disk
	process    *process // nil while the scheduler is down
	referee    referee
	user       user
	team       team
	timekeeper timekeeper

	tracing bool
	history []string
	seen    map[string]int
	failure string
	over    bool
}

// broken is the panic of a failed check.
type broken string

func simulate(seed uint64, tracing bool) (w *world) {
	w = &world{seed: seed, random: rand.New(rand.NewPCG(seed, 0)), disk: coretest.NewDisk(), tracing: tracing, seen: map[string]int{}}
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case broken:
			w.failure = string(fault)
		default:
			w.failure = fmt.Sprintf("panic: %v\n%s", fault, debug.Stack())
		}
	}()
	w.referee, w.master = newReferee(w), master{world: w}
	w.planWeather()
	w.planCluster()
	w.planTeam()
	w.planWork()
	w.startProcess()
	w.after(w.stormEnds, w.awaitEnding)
	for !w.over {
		next := heap.Pop(&w.agenda).(*event)
		w.now = next.at
		next.do()
		if w.events > maxEvents {
			w.failf("no end after %d events", maxEvents)
		}
	}
	w.logf("all is done")
	return w
}

func (w *world) clock() time.Time { return time.Unix(0, int64(epoch+w.now-w.timekeeper.setBack)).UTC() }

func (w *world) after(delay time.Duration, do func()) {
	w.events++
	heap.Push(&w.agenda, &event{w.now + delay, w.events, do})
}

func (w *world) chance(p float64) bool { return w.random.Float64() < p }

// between is in whole milliseconds, so that things often happen at the same instant.
func (w *world) between(low, high time.Duration) time.Duration {
	return (low + time.Duration(w.random.Int64N(int64(high-low)+1))).Truncate(time.Millisecond)
}

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) logf(format string, args ...any) {
	if w.tracing {
		w.history = append(w.history, fmt.Sprintf("%9.3f ", w.now.Seconds())+fmt.Sprintf(format, args...))
	}
}

func (w *world) failf(format string, args ...any) {
	w.logf("BROKEN: "+format, args...)
	panic(broken(fmt.Sprintf(format, args...)))
}

type event struct {
	at     time.Duration
	number int
	do     func()
}

type agenda []*event

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(e any)   { *a = append(*a, e.(*event)) }

func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || (a[i].at == a[j].at && a[i].number < a[j].number)
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

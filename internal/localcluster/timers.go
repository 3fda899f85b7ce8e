package localcluster

import (
	"container/heap"
	"math"
	"time"
)

// timers is a queue of functions that one goroutine calls with the cluster's
// lock held. Unlike time.AfterFunc, a cancelled one never runs, and 100,000
// that fall due together do not become as many goroutines.
type timers struct {
	start time.Time
	queue timerHeap
	wake  chan struct{}
}

type timer struct {
	at    time.Duration // since the start
	index int           // in the queue, or -1
	fire  func()
}

func newTimers() timers { return timers{start: time.Now(), wake: make(chan struct{}, 1)} }

func (ts *timers) now() time.Duration { return time.Since(ts.start) }

func (ts *timers) after(delay time.Duration, fire func()) *timer {
	now := ts.now()
	t := &timer{at: now + min(delay, math.MaxInt64-now), fire: fire}
	if heap.Push(&ts.queue, t); t.index == 0 {
		select {
		case ts.wake <- struct{}{}:
		default:
		}
	}
	return t
}

func (ts *timers) cancel(t *timer) {
	if t.pending() {
		heap.Remove(&ts.queue, t.index)
		t.fire = nil
	}
}

func (t *timer) pending() bool { return t != nil && t.index >= 0 }

// fireDue calls a batch of the functions that are due, and returns the time until the next.
func (ts *timers) fireDue() time.Duration {
	const batch = 256 // so that calls get their turn at the lock
	now := ts.now()
	for range batch {
		if len(ts.queue) == 0 {
			return math.MaxInt64
		}
		if next := ts.queue[0].at; next > now {
			return next - ts.now()
		}
		heap.Pop(&ts.queue).(*timer).fire()
	}
	return 0
}

func (c *Cluster) runTimers() {
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-c.timers.wake:
		case <-alarm.C:
		}
		c.locked(func() { alarm.Reset(c.timers.fireDue()) })
	}
}

type timerHeap []*timer

func (h timerHeap) Len() int           { return len(h) }
func (h timerHeap) Less(i, j int) bool { return h[i].at < h[j].at }

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	t := x.(*timer)
	t.index, *h = len(*h), append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	t.index, (*h)[last], *h = -1, nil, (*h)[:last]
	return t
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// Package workqueue hands work from a goroutine that must never wait to a
// fixed number of workers. A channel would block the sender once it is full.
package workqueue

import "sync"

// Queue is first in, first out, and has no bound.
type Queue[T any] struct {
	mu      sync.Mutex
	changed sync.Cond
	items   []T
	closed  bool
}

// New returns an empty queue.
func New[T any]() *Queue[T] {
	q := &Queue[T]{}
	q.changed.L = &q.mu
	return q
}

// Put adds an item, unless the queue is closed.
func (q *Queue[T]) Put(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.items = append(q.items, item)
		q.changed.Signal()
	}
}

// Serve works on items until the queue is closed and empty.
func (q *Queue[T]) Serve(work func(T)) {
	for {
		item, ok := q.take()
		if !ok {
			return
		}
		work(item)
	}
}

func (q *Queue[T]) take() (item T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.items) == 0 {
		if q.closed {
			return item, false
		}
		q.changed.Wait()
	}
	item, q.items[0] = q.items[0], item
	q.items = q.items[1:]
	return item, true
}

// Close lets the workers finish what is queued, and then return.
func (q *Queue[T]) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.changed.Broadcast()
}

// Abort closes the queue and drops what no worker has started on.
func (q *Queue[T]) Abort() {
	q.Close()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.items = nil
}

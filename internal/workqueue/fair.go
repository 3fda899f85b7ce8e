package workqueue

import "sync"

// Fair runs work for several owners, each in its own order. It limits how much
// runs at once, in all and for each owner, so an owner whose work hangs holds
// up only its own.
type Fair struct {
	limit, limitPerOwner int

	mu     sync.Mutex
	owners map[string]*owner
	// turns are the owners that have work waiting and are below their limit.
	turns   []*owner
	running int
	stopped bool
	workers sync.WaitGroup
}

type owner struct {
	name    string
	waiting []func()
	running int
	hasTurn bool
}

// NewFair returns a queue that starts goroutines as work arrives.
func NewFair(limit, limitPerOwner int) *Fair {
	return &Fair{limit: limit, limitPerOwner: limitPerOwner, owners: map[string]*owner{}}
}

// Put adds work, unless the queue has been stopped. It never waits.
func (q *Fair) Put(name string, work func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.owners[name] == nil {
		q.owners[name] = &owner{name: name}
	}
	o := q.owners[name]
	o.waiting = append(o.waiting, work)
	q.lineUp(o)
	q.startWork()
}

func (q *Fair) lineUp(o *owner) {
	switch {
	case len(o.waiting) == 0 && o.running == 0:
		delete(q.owners, o.name)
	case len(o.waiting) > 0 && o.running < q.limitPerOwner && !o.hasTurn:
		o.hasTurn, q.turns = true, append(q.turns, o)
	}
}

func (q *Fair) startWork() {
	for q.running < q.limit && len(q.turns) > 0 && !q.stopped {
		o := q.turns[0]
		work := o.waiting[0]
		o.waiting[0] = nil
		q.turns, o.waiting, o.hasTurn = q.turns[1:], o.waiting[1:], false
		q.running++
		o.running++
		q.lineUp(o)
		q.workers.Go(func() {
			work()
			q.mu.Lock()
			defer q.mu.Unlock()
			q.running--
			o.running--
			q.lineUp(o)
			q.startWork()
		})
	}
}

// Stop drops the work that has not started, and waits for the rest.
func (q *Fair) Stop() {
	q.mu.Lock()
	q.stopped = true
	q.mu.Unlock()
	q.workers.Wait()
}

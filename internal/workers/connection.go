package workers

import (
	"context"
	"errors"
	"sync"
	"time"

	"example.com/mesos-scheduler/internal/calls"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/workers/channel"
	"example.com/mesos-scheduler/internal/workqueue"
)

// connection is that of one worker. Its goroutines receive, send, and pass reports on.
type connection struct {
	hub    *Hub
	worker record.AttemptID
	number int
	conn   *channel.ToWorker
	// launch is that of the worker, whose tasks all have its version and inputs.
	launch core.Launch
	// lastEnv belongs to the goroutine that sends.
	lastEnv channel.LastEnv
	// due is signalled when there are orders. deaf is closed once nothing more can arrive, and ended once the core knows that.
	due, deaf, ended chan struct{}

	mu     sync.Mutex
	orders []*core.Order
	// killed are the attempts that the core wants ended, whose results are not worth waiting for.
	killed map[record.AttemptID]bool
	// reads have no answer yet. lastRead numbers them.
	reads    map[int]chan<- *channel.Chunk
	lastRead int
}

func newConnection(hub *Hub, worker record.AttemptID, number int, conn *channel.ToWorker) *connection {
	return &connection{hub: hub, worker: worker, number: number, conn: conn, reads: map[int]chan<- *channel.Chunk{}, killed: map[record.AttemptID]bool{},
		due: make(chan struct{}, 1), deaf: make(chan struct{}), ended: make(chan struct{})}
}

// attempt puts a task of a message into the worker's own job, so that no worker can speak of another's.
func (c *connection) attempt(id channel.TaskID) record.AttemptID {
	return record.AttemptID{Name: c.worker.Name, Job: c.worker.Job, Index: id.Index, Number: id.Attempt}
}

func (c *connection) attempts(ids []channel.TaskID) (attempts []record.AttemptID) {
	for _, id := range ids {
		attempts = append(attempts, c.attempt(id))
	}
	return attempts
}

func (c *connection) run() error {
	var helpers sync.WaitGroup
	reports := workqueue.New[*arrival]()
	connected := false
	defer func() {
		c.conn.Close()
		close(c.deaf)
		reports.Close()
		helpers.Wait()
		if connected {
			c.hub.config.Step(core.WorkerDisconnected{Worker: c.worker, Connection: c.number}, nil)
		}
	}()
	report, err := c.conn.Receive()
	if err != nil {
		return err
	}
	c.launch, err = c.hub.config.Connect(core.WorkerConnected{Worker: c.worker, Connection: c.number, Holds: c.attempts(report.Holds)})
	if c.hub.ctx.Err() != nil {
		return err
	} else if err != nil {
		return dismiss(c.conn, err.Error())
	}
	connected = true
	helpers.Go(func() {
		defer c.conn.Close()
		if err := c.keepSending(); err != nil {
			c.hub.config.Logger.Debug("cannot send to a worker", "worker", c.worker.String(), "error", err)
		}
	})
	inOrder := reporter{connection: c}
	helpers.Go(func() { reports.Serve(inOrder.pass) })
	for ; err == nil; report, err = c.conn.Receive() {
		if report.Chunk != nil {
			c.answer(report.Chunk)
		} else if len(report.Ended)+len(report.Returned) > 0 || report.Running != nil || report.Leaving {
			reports.Put(c.startSaving(report))
		}
	}
	return err
}

func (c *connection) enqueue(order *core.Order) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.orders = append(c.orders, order)
	for _, attempt := range order.Kill {
		c.killed[attempt] = true
	}
	select {
	case c.due <- struct{}{}:
	default:
	}
}

func (c *connection) isKilled(attempt record.AttemptID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.killed[attempt]
}

// keepSending starts with a message even if it has no orders, which tells the worker that it is taken.
func (c *connection) keepSending() error {
	var known *record.Version
	every := channel.Heartbeat
	if len(c.hub.config.Builder.PeerURLs) > 0 {
		every = channel.PeerHeartbeat
	}
	for heartbeat := time.Tick(every); ; {
		c.mu.Lock()
		orders := c.orders
		c.orders = nil
		c.mu.Unlock()
		messages, err := c.compose(orders, &known)
		for i := 0; i < len(messages) && err == nil; i++ {
			err = c.conn.Send(messages[i])
		}
		if err != nil {
			return err
		}
		select {
		case <-c.due:
		case <-heartbeat:
		case <-c.deaf:
			return nil
		}
	}
}

// compose puts orders into one message, unless they differ in version or their order matters. known is the version that the worker has.
func (c *connection) compose(orders []*core.Order, known **record.Version) ([]*channel.Orders, error) {
	message := &channel.Orders{}
	messages := []*channel.Orders{message}
	next := func() {
		message = &channel.Orders{}
		messages = append(messages, message)
	}
	for _, order := range orders {
		if len(order.Assign) > 0 && len(message.Kill)+len(message.Return) > 0 {
			next() // a task that has come back may be assigned again
		}
		for i := range order.Assign {
			launch := &order.Assign[i]
			if *known != launch.Version {
				if len(message.Assign) > 0 {
					next()
				}
				job, err := c.hub.config.Builder.WorkerJob(launch)
				if err != nil {
					return nil, err
				}
				*known, message.Job = launch.Version, job
			}
			task, err := c.hub.config.Builder.WorkerTask(launch)
			if err != nil {
				return nil, err
			}
			c.lastEnv.Shorten(task.Env)
			message.Assign = append(message.Assign, task)
		}
		message.Kill, message.Return = appendIDs(message.Kill, order.Kill), appendIDs(message.Return, order.Return)
		message.Forget, message.Exit = appendIDs(message.Forget, order.Forget), message.Exit || order.Exit
	}
	return messages, nil
}

func appendIDs(ids []channel.TaskID, attempts []record.AttemptID) []channel.TaskID {
	for _, attempt := range attempts {
		ids = append(ids, calls.TaskID(attempt))
	}
	return ids
}

// read asks the worker for a piece of a file.
func (c *connection) read(ctx context.Context, read channel.Read) (channel.Chunk, error) {
	answer := make(chan *channel.Chunk, 1)
	c.mu.Lock()
	c.lastRead++
	read.Number, c.reads[c.lastRead] = c.lastRead, answer
	c.mu.Unlock()
	if err := c.conn.Send(&channel.Orders{Reads: []channel.Read{read}}); err != nil {
		return channel.Chunk{}, errors.Join(ErrAway, err)
	}
	select {
	case chunk := <-answer:
		return *chunk, nil
	case <-c.deaf:
		return channel.Chunk{}, ErrAway
	case <-ctx.Done():
		return channel.Chunk{}, context.Cause(ctx)
	}
}

func (c *connection) answer(chunk *channel.Chunk) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if asker := c.reads[chunk.Number]; asker != nil {
		delete(c.reads, chunk.Number)
		asker <- chunk
	}
}

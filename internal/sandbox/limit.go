package sandbox

import (
	"context"
	"sync"
)

const (
	laneWidth         = 64
	laneWidthPerAgent = 8
)

// lane bounds the requests of one kind, in all and for each agent. The second
// bound spares the agent, and keeps one that hangs from filling the lane.
// The zero value is ready for use.
type lane struct {
	mu     sync.Mutex
	all    chan struct{}
	agents map[string]*agentSlots
}

type agentSlots struct {
	slots chan struct{}
	users int // requests that hold a slot or wait for one
}

// enter waits for a slot, and returns the function that gives it back.
func (l *lane) enter(ctx context.Context, agent string) (leave func(), err error) {
	own := l.join(agent)
	if err = take(ctx, own.slots); err == nil {
		if err = take(ctx, l.all); err == nil {
			return func() {
				<-l.all
				<-own.slots
				l.part(agent)
			}, nil
		}
		<-own.slots
	}
	l.part(agent)
	return nil, err
}

func take(ctx context.Context, slots chan<- struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *lane) join(agent string) *agentSlots {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.all == nil {
		l.all, l.agents = make(chan struct{}, laneWidth), map[string]*agentSlots{}
	}
	if l.agents[agent] == nil {
		l.agents[agent] = &agentSlots{slots: make(chan struct{}, laneWidthPerAgent)}
	}
	l.agents[agent].users++
	return l.agents[agent]
}

func (l *lane) part(agent string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.agents[agent].users--; l.agents[agent].users == 0 {
		delete(l.agents, agent)
	}
}

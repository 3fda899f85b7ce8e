package sandbox

import (
	"context"
	"sync"
)

const (
	requestsAtOnce   = 64
	requestsPerAgent = 8
)

// requestLimit bounds the requests of one kind, in all and for each agent. The second
// bound spares the agent, and keeps one that hangs from taking every slot.
// The zero value is ready for use.
type requestLimit struct {
	mu     sync.Mutex
	all    chan struct{}
	agents map[string]*agentSlots
}

type agentSlots struct {
	slots chan struct{}
	users int // requests that hold a slot or wait for one
}

// acquire waits for a slot, and returns the function that gives it back.
func (l *requestLimit) acquire(ctx context.Context, agent string) (release func(), err error) {
	own := l.addUser(agent)
	if err = take(ctx, own.slots); err == nil {
		if err = take(ctx, l.all); err == nil {
			return func() {
				<-l.all
				<-own.slots
				l.removeUser(agent)
			}, nil
		}
		<-own.slots
	}
	l.removeUser(agent)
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

func (l *requestLimit) addUser(agent string) *agentSlots {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.all == nil {
		l.all, l.agents = make(chan struct{}, requestsAtOnce), map[string]*agentSlots{}
	}
	if l.agents[agent] == nil {
		l.agents[agent] = &agentSlots{slots: make(chan struct{}, requestsPerAgent)}
	}
	l.agents[agent].users++
	return l.agents[agent]
}

func (l *requestLimit) removeUser(agent string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.agents[agent].users--; l.agents[agent].users == 0 {
		delete(l.agents, agent)
	}
}

package testenv

import (
	"context"
	"net"
	"sync"
)

// PipeListener connects a client to a server in memory, which lets a test run
// in the virtual time of testing/synctest.
type PipeListener struct {
	address string
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

// NewPipeListener returns a listener that claims to be at address.
func NewPipeListener(address string) *PipeListener {
	return &PipeListener{address: address, conns: make(chan net.Conn), closed: make(chan struct{})}
}

// Dial connects to the listener, whatever network and address it is given.
func (l *PipeListener) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Accept waits for a Dial.
func (l *PipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Close ends Accept.
func (l *PipeListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

// Addr returns the address that the listener was given.
func (l *PipeListener) Addr() net.Addr { return &net.UnixAddr{Name: l.address} }

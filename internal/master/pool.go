package master

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"example.com/mesos-scheduler/internal/access"
)

// freshFor is how long an idle connection may be used again. Nothing reads from
// it, so we would not notice that a proxy has closed it, and could not tell
// whether the next call had arrived.
const freshFor = time.Second

// pool makes the calls of one stream over keep-alive connections, each call on
// its caller's goroutine. An http.Transport passes every request through two
// more goroutines. Side by side, that made a burst of tasks take 30% longer and
// use 50% more CPU, which is why this exists: see docs/performance.md.
type pool struct {
	client      *Client
	host        string
	credentials access.Credentials
	// head is the lines that all requests start with.
	head  []byte
	slots chan struct{}

	mu     sync.Mutex
	idle   []*connection
	closed bool
}

type connection struct {
	net.Conn
	reader    *bufio.Reader
	idleSince time.Time
}

func (c *Client) newPool(host string, credentials access.Credentials) *pool {
	return &pool{client: c, host: host, credentials: credentials, slots: make(chan struct{}, Connections)}
}

// setHeader must be called before the first post.
func (p *pool) setHeader(header http.Header) {
	head := bytes.NewBufferString("POST " + p.client.path() + " HTTP/1.1\r\nHost: " + p.host + "\r\n")
	_ = header.Write(head) // a buffer takes it all
	p.head = head.Bytes()
}

func (p *pool) request(body []byte) []byte {
	request := bytes.NewBuffer(make([]byte, 0, len(p.head)+len(body)+128))
	request.Write(p.head)
	if authorization := p.credentials.Authorization(); authorization != "" {
		_ = http.Header{"Authorization": {authorization}}.Write(request) // it keeps a value on one line
	}
	request.WriteString("Content-Length: " + strconv.Itoa(len(body)) + "\r\n\r\n")
	request.Write(body)
	return request.Bytes()
}

// post sends a request once. An answer other than success is a *statusError.
func (p *pool) post(ctx context.Context, body []byte) error {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return unsent{ctx.Err()}
	}
	conn, err := p.take(ctx)
	if err != nil {
		return err
	}
	timeout := p.client.config.CallTimeout
	_ = conn.SetDeadline(time.Now().Add(timeout)) // it fails only on a closed connection, and so will the write
	stopWatching := context.AfterFunc(ctx, func() { conn.Close() })
	reusable, err := p.exchange(conn, body)
	if stopWatching() && reusable {
		p.put(conn)
	} else {
		conn.Close()
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return timeoutError(timeout)
	case err != nil && ctx.Err() != nil && !errors.As(err, new(*statusError)):
		return context.Cause(ctx)
	}
	return err
}

func (p *pool) exchange(conn *connection, body []byte) (reusable bool, err error) {
	if _, err := conn.Write(p.request(body)); err != nil {
		return false, err
	}
	response, err := readFinalResponse(conn.reader) //nolint:bodyclose // either the body is read to its end, or the connection is closed
	if err != nil {
		return false, fmt.Errorf("no answer: %w", err)
	}
	if response.StatusCode != http.StatusAccepted && response.StatusCode != http.StatusOK {
		return false, readStatusError(response)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err == nil && !response.Close, nil
}

// readFinalResponse skips interim answers, such as a proxy's 100 Continue. They
// have no body, and the connection's deadline bounds how many can come.
func readFinalResponse(reader *bufio.Reader) (*http.Response, error) {
	for {
		response, err := http.ReadResponse(reader, nil)
		if err != nil || response.StatusCode >= http.StatusOK || response.StatusCode == http.StatusSwitchingProtocols {
			return response, err
		}
	}
}

func (p *pool) take(ctx context.Context) (*connection, error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 && time.Since(p.idle[last].idleSince) < freshFor {
		conn := p.idle[last]
		p.idle = p.idle[:last]
		p.mu.Unlock()
		return conn, nil
	}
	p.mu.Unlock()
	p.closeIdle(false) // the newest is stale, so all are
	conn, err := p.client.connect(ctx, "tcp", p.host)
	if err != nil {
		return nil, err
	}
	return &connection{Conn: conn, reader: bufio.NewReader(conn)}, nil
}

func (p *pool) put(conn *connection) {
	conn.idleSince = time.Now()
	p.mu.Lock()
	p.idle = append(p.idle, conn)
	closed := p.closed
	p.mu.Unlock()
	if closed { // the call has outlived its stream
		p.closeIdle(true)
	}
}

func (p *pool) closeIdle(forever bool) {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.closed = nil, p.closed || forever
	p.mu.Unlock()
	for _, conn := range idle {
		conn.Close()
	}
}

package gateway

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	dialTimeout = 3 * time.Second
	// upstreamIdle is below the keep-alive of common model servers (uvicorn's is
	// 5 s, gunicorn's 2 s). A request that crosses their close cannot be told
	// from one that crashed them, and so cannot be sent again.
	upstreamIdle = 1500 * time.Millisecond
	maxIdleConns = 1024
)

func newTransport() *http.Transport {
	dialer := &net.Dialer{Timeout: dialTimeout}
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &countingConn{Conn: conn}, nil
		},
		IdleConnTimeout:     upstreamIdle,
		MaxIdleConnsPerHost: maxIdleConns,
		DisableCompression:  true, // that is between the client and the instance
	}
}

// countingConn tells whether anything of a request has left, which net/http's errors do not.
type countingConn struct {
	net.Conn
	written atomic.Int64
}

func (c *countingConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.written.Add(int64(n))
	return n, err
}

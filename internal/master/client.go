// Package master is the scheduler's connection to Mesos: it finds the leading
// master, subscribes, watches the heartbeats and sends calls.
//
// It knows nothing of jobs. Its promise is to tell three things apart: a call
// that surely had no effect from one that may have had ([NotApplied]), a failed
// call from a lost subscription, and a master that is away from one that
// refuses ([RefusedError]).
package master

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/access"
)

// Connections is the size of a stream's keep-alive pool, and so the number of
// calls that can be under way at once.
const Connections = 64

const (
	defaultCallTimeout = 10 * time.Second
	dialTimeout        = 3 * time.Second
)

// Config says where the master is and how to talk to it.
type Config struct {
	// Address is host[:port], an http(s):// URL, a comma-separated list of
	// those, or a zk:// URL. A master's default port is 5050. A URL with a
	// path is that of a proxy, whose default port is the scheme's.
	Address string
	// Principal and Secret are sent by Basic authentication if Secret is set.
	Principal, Secret string
	// Token, if set, gives a bearer token for each request.
	Token func() string
	// TLS, if set, also makes https the scheme of addresses that name none.
	TLS *tls.Config
	// CallTimeout bounds each call, and a SUBSCRIBE up to its first event.
	// The default is 10 seconds.
	CallTimeout time.Duration
	// Observe, if set, hears of each call, from many goroutines. One pass over
	// the masters, with its redirects, is one SUBSCRIBE.
	Observe func(call sched.Call_Type, took time.Duration, err error)
	// Logger gets the steps of finding the leader, at debug level. It may be nil.
	Logger *slog.Logger
}

// Client subscribes to one Mesos cluster. It is safe for concurrent use.
type Client struct {
	config  Config
	address address
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
	open    context.Context
	close   context.CancelFunc
	// wasAccepted is set by the first subscription.
	wasAccepted atomic.Bool

	mu           sync.Mutex
	leader       string      // host:port to try first, or empty
	elected      string      // ZooKeeper's latest answer
	unansweredAt []time.Time // when we gave up on SUBSCRIBEs that may yet arrive
}

// New checks the configuration. It does not use the network.
func New(config Config) (*Client, error) {
	address, err := parseAddress(config.Address, config.TLS != nil)
	if err != nil {
		return nil, err
	}
	if config.Secret != "" && config.Principal == "" {
		return nil, errors.New("a secret needs a principal: add --principal")
	}
	if config.Secret != "" && strings.Contains(config.Principal, ":") {
		return nil, errors.New("--principal cannot hold a colon, which Basic authentication reads as the start of the secret")
	}
	if config.Secret != "" && config.Token != nil {
		return nil, errors.New("a request has room for only one of --secret-file and --master-token-file")
	}
	config.CallTimeout = cmp.Or(config.CallTimeout, defaultCallTimeout)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	if config.Observe == nil {
		config.Observe = func(sched.Call_Type, time.Duration, error) {}
	}
	c := &Client{config: config, address: address, dial: new(net.Dialer).DialContext}
	c.open, c.close = context.WithCancel(context.Background())
	return c, nil
}

// String returns the address without credentials. Different spellings of one
// address, and lists that differ only in order, give the same text.
func (c *Client) String() string { return c.address.String() }

// Close ends every stream of the client, and Run.
func (c *Client) Close() { c.close() }

// LocalIP returns this machine's address on the route to the master. The
// master need not be up; if ZooKeeper names no leader, the route to ZooKeeper
// stands in.
func (c *Client) LocalIP(ctx context.Context) (netip.Addr, error) {
	hosts := c.address.hosts
	if leader := c.lastLeader(); leader != "" {
		hosts = append([]string{leader}, hosts...)
	} else if c.address.zookeeper != nil {
		if leader, err := c.askZooKeeper(ctx); err == nil {
			hosts = append([]string{leader}, hosts...)
		}
	}
	var err error
	for _, host := range hosts {
		// Connecting a UDP socket picks a route and sends nothing. IPv4 goes
		// first because Mesos itself speaks only that.
		for _, network := range []string{"udp4", "udp6"} {
			ip, routeErr := c.route(ctx, network, host)
			if routeErr == nil {
				return ip, nil
			}
			err = cmp.Or(err, routeErr)
		}
	}
	return netip.Addr{}, fmt.Errorf("no route to the master at %s: %w; check --master, or name this machine with --advertise", c, err)
}

func (c *Client) route(ctx context.Context, network, host string) (netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := c.dial(ctx, network, host)
	if err != nil {
		return netip.Addr{}, err
	}
	defer conn.Close()
	local, err := netip.ParseAddrPort(conn.LocalAddr().String())
	return local.Addr(), err
}

func (c *Client) lastLeader() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leader
}

func (c *Client) setLeader(host string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.leader = host
}

// named reports whether the user or ZooKeeper, and not just a redirect, has
// said that host is a master.
func (c *Client) named(host string) bool {
	if c.address.zookeeper == nil {
		return slices.Contains(c.address.hosts, host)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return host == c.elected
}

// commonHeader returns the headers that every request has.
func commonHeader() http.Header {
	return http.Header{
		"Accept":       {protobuf},
		"Content-Type": {protobuf},
		"User-Agent":   {"mesos-scheduler"},
	}
}

// path is where requests go on a master or its proxy.
func (c *Client) path() string { return c.address.prefix + endpoint }

// newTransport returns a transport for one SUBSCRIBE. It speaks HTTP/1.1, uses
// no proxy and follows no redirect.
func (c *Client) newTransport() *http.Transport {
	return &http.Transport{DialContext: c.connect, DialTLSContext: c.connect, DisableKeepAlives: true, DisableCompression: true}
}

// connect dials a master and shakes hands. Doing both here is what lets their
// failures be marked as having sent nothing.
func (c *Client) connect(ctx context.Context, network, host string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := c.dial(ctx, network, host)
	if err != nil {
		return nil, unsent{err}
	}
	if c.address.scheme == "http" {
		return conn, nil
	}
	secure, err := access.Handshake(ctx, conn, c.config.TLS, host)
	if err != nil {
		return nil, unsent{err}
	}
	return secure, nil
}

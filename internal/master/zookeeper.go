package master

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	// candidatePrefix starts the name of each master's node. A sequence number
	// of fixed width follows, and the lowest leads.
	candidatePrefix = "json.info_"
	sessionTimeout  = 10 * time.Second
	maxZooKeeperMsg = 4 << 20
)

// askZooKeeper returns the leader's host:port. It holds no session between
// questions: a master that loses the lead exits, so the stream tells us when
// to ask again.
func (c *Client) askZooKeeper(ctx context.Context) (string, error) {
	var all failures
	for _, server := range c.address.hosts {
		leader, err := c.askServer(ctx, server)
		if err == nil {
			c.mu.Lock()
			c.elected = leader
			c.mu.Unlock()
			return leader, nil
		}
		all = append(all, fmt.Errorf("ZooKeeper at %s: %w", server, err))
		if !errors.As(err, new(unsent)) || ctx.Err() != nil {
			break
		}
	}
	return "", all
}

// askServer asks one ZooKeeper server, and marks as unsent the errors after
// which another may do better. It dials for the library, which takes no context
// and gives up on all servers if the name of one does not resolve.
func (c *Client) askServer(ctx context.Context, server string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	const cure = "check --master, and that ZooKeeper is running there"
	socket, err := c.dial(ctx, "tcp", server)
	if err != nil {
		return "", unsent{fmt.Errorf("%w; %s", err, cure)}
	}
	context.AfterFunc(ctx, func() { socket.Close() })
	only := &oneSocket{server: server, socket: socket}
	session, events, err := zk.Connect([]string{server}, sessionTimeout,
		zk.WithHostProvider(only), zk.WithDialer(only.dial), zk.WithMaxBufferSize(maxZooKeeperMsg),
		zk.WithLogger(slog.NewLogLogger(c.config.Logger.Handler(), slog.LevelDebug)), zk.WithLogInfo(false))
	if err != nil {
		return "", err
	}
	defer func() {
		session.Close()
		socket.Close()
		for range events { //nolint:revive // closed when the library's goroutines have ended
		}
	}()

	path := c.address.zookeeper.path
	node, err := readLeader(session, c.address.zookeeper)
	switch {
	case err == nil:
		return leaderAddress(node, c.address.scheme)
	case errors.Is(err, ErrUnavailable):
		return "", err
	case errors.Is(err, zk.ErrNoNode):
		return "", fmt.Errorf("it has no node %s; use the path in the masters' --zk flag", path)
	case errors.Is(err, zk.ErrNoAuth), errors.Is(err, zk.ErrAuthFailed):
		return "", fmt.Errorf("it does not let us read %s; check the credentials in zk://user:password@host/path", path)
	}
	return "", unsent{fmt.Errorf("no answer: %w; %s", cmp.Or(ctx.Err(), err), cure)}
}

func readLeader(session *zk.Conn, where *zookeeper) ([]byte, error) {
	if where.digest != "" {
		if err := session.AddAuth("digest", []byte(where.digest)); err != nil {
			return nil, err
		}
	}
	for {
		children, _, err := session.Children(where.path)
		if err != nil {
			return nil, err
		}
		children = slices.DeleteFunc(children, func(name string) bool { return !strings.HasPrefix(name, candidatePrefix) })
		if len(children) == 0 {
			return nil, fmt.Errorf("%w: no master is listed under %s; check the path, and that the masters are running", ErrUnavailable, where.path)
		}
		node, _, err := session.Get(strings.TrimSuffix(where.path, "/") + "/" + slices.Min(children))
		if !errors.Is(err, zk.ErrNoNode) { // with ErrNoNode, that leader has just left
			return node, err
		}
	}
}

// leaderAddress reads a MasterInfo. mesos-go's type is of no use here, since
// its JSON decoder fails on the capabilities of newer masters.
func leaderAddress(node []byte, scheme string) (string, error) {
	var info struct {
		Address struct {
			Hostname, IP string
			Port         int
		}
	}
	if err := json.Unmarshal(node, &info); err != nil {
		return "", fmt.Errorf("the leader's node does not describe a Mesos master: %w", err)
	}
	// The IP address needs no DNS, but certificates are made out to names.
	name := cmp.Or(info.Address.IP, info.Address.Hostname)
	if scheme == "https" {
		name = cmp.Or(info.Address.Hostname, name)
	}
	host, err := parseHost(net.JoinHostPort(name, strconv.Itoa(info.Address.Port)), masterPort)
	if err != nil {
		return "", fmt.Errorf("the leader's node has a bad address: %w", err)
	}
	return host, nil
}

// oneSocket is a zk.HostProvider and dialer that hands out one connection.
// Once that is used, the library fails its requests instead of reconnecting.
type oneSocket struct {
	server string
	socket net.Conn
	used   bool
}

func (o *oneSocket) Init([]string) error                    { return nil }
func (o *oneSocket) Len() int                               { return 1 }
func (o *oneSocket) Connected()                             {}
func (o *oneSocket) Next() (server string, retryStart bool) { return o.server, o.used }

func (o *oneSocket) dial(string, string, time.Duration) (net.Conn, error) {
	if o.used {
		return nil, net.ErrClosed
	}
	o.used = true
	return o.socket, nil
}

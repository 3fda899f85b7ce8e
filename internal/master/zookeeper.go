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
	watchPause      = time.Second
)

// askZooKeeper returns the leader's host:port.
func (c *Client) askZooKeeper(ctx context.Context) (string, error) {
	return c.awaitElection(ctx, func(string) bool { return true })
}

// endOnElection ends a stream once ZooKeeper names another leader. A master that loses
// the lead exits, but one that is frozen or cut off would only be missed by its heartbeats.
func (c *Client) endOnElection(s *Stream) {
	c.mu.Lock()
	elected := c.elected // ZooKeeper's name for this master may differ from the stream's
	c.mu.Unlock()
	for {
		successor, err := c.awaitElection(s.connected, func(leader string) bool { return leader != s.Leader && leader != elected })
		if err == nil {
			c.setLeader("")
			s.end(fmt.Errorf("ZooKeeper names %s as the leader", successor))
			return
		}
		select {
		case <-time.After(watchPause):
			c.config.Logger.Debug("cannot watch ZooKeeper", "error", err)
		case <-s.connected.Done():
			return
		}
	}
}

// awaitElection returns the first leader that is wanted.
func (c *Client) awaitElection(ctx context.Context, wanted func(leader string) bool) (string, error) {
	var all failures
	for _, server := range c.address.hosts {
		leader, err := c.askServer(ctx, server, wanted)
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
func (c *Client) askServer(ctx context.Context, server string, wanted func(leader string) bool) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	firstAnswer := time.AfterFunc(dialTimeout, func() { cancel(timeoutError(dialTimeout)) })
	defer firstAnswer.Stop()
	const cure = "check --master, and that ZooKeeper is running there"
	socket, err := c.dial(ctx, "tcp", server)
	if err != nil {
		return "", unsent{fmt.Errorf("%w; %s", cmp.Or(context.Cause(ctx), err), cure)}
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
	if digest := c.address.zookeeper.digest; digest != "" {
		err = session.AddAuth("digest", []byte(digest))
	}
	for err == nil {
		var node []byte
		if node, err = readLeader(session, path); err != nil {
			break
		}
		firstAnswer.Stop()
		if leader, err := leaderAddress(node, c.address.scheme); err != nil || wanted(leader) {
			return leader, err
		}
		<-events // the watch has fired, or the socket is lost
	}
	switch {
	case errors.Is(err, ErrUnavailable):
		return "", err
	case errors.Is(err, zk.ErrNoNode):
		return "", fmt.Errorf("it has no node %s; use the path in the masters' --zk flag", path)
	case errors.Is(err, zk.ErrNoAuth), errors.Is(err, zk.ErrAuthFailed):
		return "", fmt.Errorf("it does not let us read %s; check the credentials in zk://user:password@host/path", path)
	}
	return "", unsent{fmt.Errorf("no answer: %w; %s", cmp.Or(context.Cause(ctx), err), cure)}
}

// readLeader leaves a watch on the list of candidates.
func readLeader(session *zk.Conn, path string) ([]byte, error) {
	for {
		children, _, _, err := session.ChildrenW(path)
		if err != nil {
			return nil, err
		}
		children = slices.DeleteFunc(children, func(name string) bool { return !strings.HasPrefix(name, candidatePrefix) })
		if len(children) == 0 {
			return nil, fmt.Errorf("%w: no master is listed under %s; check the path, and that the masters are running", ErrUnavailable, path)
		}
		node, _, err := session.Get(strings.TrimSuffix(path, "/") + "/" + slices.Min(children))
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

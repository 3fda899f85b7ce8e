// Package sandbox reads the logs and outputs of attempts through the /files API
// of the agents that they ran on.
//
// Bytes arrive as the task wrote them, and whatever an agent says, every path
// that the package returns is inside the sandbox.
package sandbox

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/access"
)

const (
	dialTimeout = 5 * time.Second
	// stallTimeout bounds each wait for an agent. Nothing bounds a transfer that
	// keeps moving.
	stallTimeout = 30 * time.Second
)

// Config says how to talk to the agents, which need not be as to the master.
type Config struct {
	// Principal and Secret are sent by Basic authentication if Secret is set.
	Principal, Secret string
	// Token, if set, gives a bearer token for each request.
	Token func() string
	// TLS, if set, makes requests use https. With a Proxy, its scheme decides.
	TLS *tls.Config
	// Proxy, from ParseProxy, is asked in place of the agents if it is set.
	Proxy *url.URL
}

// Location names a sandbox.
type Location struct {
	Agent               string // host:port
	AgentID             string
	Framework, Executor string // ids; a command task's executor has the task's id
	// Folder is set for a task that ran in a worker, whose sandbox this then is.
	Folder string
}

// path returns the agent's name for a file in the sandbox.
func (at Location) path(name string) (string, error) {
	for _, id := range []string{at.Framework, at.Executor} {
		if !isElement(id) {
			return "", fmt.Errorf("%q is not the id of a framework or an executor", id)
		}
	}
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q is not a path inside the sandbox", name)
	}
	return path.Join("/frameworks", at.Framework, "executors", at.Executor, "runs/latest", at.Folder, name), nil
}

// isElement reports whether name is one step down a path.
func isElement(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.ContainsAny(name, "/\x00")
}

// Client reads sandboxes. It is safe for concurrent use, and bounds its own
// requests, so callers need not.
type Client struct {
	config    Config
	transport *http.Transport
	// Each kind of work has its own limit. Copy lasts as long as its writer
	// likes, and must hold up neither outputs nor the short reads of logs.
	copies, reads, outputs requestLimit
}

// New returns a client that ignores the environment's proxies and follows no redirect.
func New(config Config) *Client {
	dial := (&net.Dialer{Timeout: dialTimeout}).DialContext
	dialTLS := func(ctx context.Context, network, host string) (net.Conn, error) {
		conn, err := dial(ctx, network, host)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		return access.Handshake(ctx, conn, config.TLS, host)
	}
	return &Client{config: config, transport: &http.Transport{
		DialContext:         dial,
		DialTLSContext:      dialTLS,
		MaxIdleConns:        3 * requestsAtOnce,
		MaxIdleConnsPerHost: 3 * requestsPerAgent,
		IdleConnTimeout:     30 * time.Second,
		DisableCompression:  true,
	}}
}

// Close closes the client's idle connections. Requests end with their contexts.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// request is one question to an agent.
type request struct {
	limit    *requestLimit
	at       Location
	endpoint string // browse, read or download
	name     string // inside the sandbox; "." is its root
	query    string // further parameters, each after a "&"
}

// get hands the body of a successful answer to consume, and turns a 404 into
// ErrGone or ErrNoFile.
func (c *Client) get(ctx context.Context, r request, consume func(io.Reader) error) error {
	err := c.send(ctx, r, consume)
	if errors.Is(err, errNotFound) {
		err = c.whatIsMissing(ctx, r)
	}
	return r.describe(err)
}

func (c *Client) whatIsMissing(ctx context.Context, r request) error {
	if r.name == "." {
		return c.goneUnlessProxySaidIt(ctx, r)
	}
	root := request{limit: r.limit, at: r.at, endpoint: "browse", name: "."}
	err := c.send(ctx, root, func(io.Reader) error { return nil })
	switch {
	case err == nil:
		return ErrNoFile
	case errors.Is(err, errNotFound):
		return c.goneUnlessProxySaidIt(ctx, r)
	}
	return err
}

func (r request) describe(err error) error {
	if err == nil {
		return nil
	}
	if r.name == "." {
		return fmt.Errorf("sandbox of %q on the agent at %s: %w", r.at.Executor, r.at.Agent, err)
	}
	return fmt.Errorf("%q of %q on the agent at %s: %w", r.name, r.at.Executor, r.at.Agent, err)
}

func (c *Client) send(ctx context.Context, r request, consume func(io.Reader) error) error {
	remote, err := r.at.path(r.name)
	if err != nil {
		return err
	}
	return c.exchange(ctx, r, "path="+url.QueryEscape(remote)+r.query, consume)
}

func (c *Client) exchange(ctx context.Context, r request, query string, consume func(io.Reader) error) error {
	target, err := c.endpointURL(r.at, r.endpoint)
	if err != nil {
		return err
	}
	target.RawQuery = query
	release, err := r.limit.acquire(ctx, r.at.Agent)
	if err != nil {
		return err
	}
	defer release()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	credentials := access.Credentials{Principal: c.config.Principal, Secret: c.config.Secret, Token: c.config.Token}
	if authorization := credentials.Authorization(); authorization != "" {
		get.Header.Set("Authorization", authorization)
	}

	stall := time.AfterFunc(stallTimeout, func() { cancel(errStalled) })
	response, err := c.transport.RoundTrip(get)
	stall.Stop()
	if err != nil {
		return c.explainTransport(ctx, err)
	}
	defer response.Body.Close()
	body := stallReader{response.Body, stall}
	if response.StatusCode != http.StatusOK {
		return c.explainStatus(response.StatusCode, body)
	}
	return consume(body)
}

// stallReader runs a timer during each Read and not between them, so that a
// slow consumer is not taken for a silent agent.
type stallReader struct {
	reader io.Reader
	timer  *time.Timer
}

func (s stallReader) Read(p []byte) (int, error) {
	s.timer.Reset(stallTimeout)
	defer s.timer.Stop()
	return s.reader.Read(p)
}

package master

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

const (
	maxRedirects = 8
	// lateWindow is how long an unanswered SUBSCRIBE is taken to be on its way:
	// about as long as TCP goes on resending for a closed socket.
	lateWindow = 2 * time.Minute
	// masterRealm is in the challenge of a master's scheduler endpoint.
	masterRealm = `realm="mesos-master-scheduler"`
)

// Subscribe makes one pass over the masters: the last known leader first, then
// the list or ZooKeeper's leader, following redirects. It returns once one has
// sent SUBSCRIBED. The stream lasts until it is closed or ctx ends.
func (c *Client) Subscribe(ctx context.Context, framework *mesos.FrameworkInfo) (_ *Stream, err error) {
	defer func(start time.Time) { c.config.Observe(sched.Call_SUBSCRIBE, time.Since(start), err) }(time.Now())
	if c.open.Err() != nil {
		return nil, errClosed
	}
	call := sched.Call{
		Type:        sched.Call_SUBSCRIBE,
		FrameworkID: framework.GetID(),
		Subscribe:   &sched.Call_Subscribe{FrameworkInfo: framework},
	}
	p := pass{client: c, resumes: call.FrameworkID != nil}
	if p.body, err = call.Marshal(); err != nil {
		return nil, fmt.Errorf("encoding SUBSCRIBE: %w", err)
	}
	if leader := c.lastLeader(); leader != "" && !p.visit(ctx, leader) {
		c.setLeader("")
	}
	switch {
	case p.over(ctx):
	case c.address.zookeeper == nil:
		for _, host := range c.address.hosts {
			p.visit(ctx, host)
		}
	default:
		if leader, err := c.askZooKeeper(ctx); err != nil {
			p.failures = append(p.failures, err)
		} else {
			p.visit(ctx, leader)
		}
	}
	switch {
	case p.stream != nil:
		c.setLeader(p.stream.Leader)
		c.wasAccepted.Store(true)
		return p.stream, nil
	case p.finalError != nil:
		return nil, p.finalError
	case len(p.failures) == 0:
		return nil, fmt.Errorf("subscribing to the master at %s: %w", c, ctx.Err())
	}
	return nil, p.failures
}

// pass is one Subscribe, which tries each master at most once.
type pass struct {
	client     *Client
	body       []byte
	resumes    bool // the SUBSCRIBE has a framework id
	tried      []string
	failures   failures
	stream     *Stream
	finalError error // an answer that every master would give
}

func (p *pass) over(ctx context.Context) bool {
	return p.stream != nil || p.finalError != nil || ctx.Err() != nil
}

// visit tries a master and those that it redirects to, each once in a pass,
// and reports whether that gave a stream.
func (p *pass) visit(ctx context.Context, host string) bool {
	var chain []string
	for !p.over(ctx) && !slices.Contains(p.tried, host) {
		p.tried = append(p.tried, host)
		chain = append(chain, host)
		stream, err := p.subscribe(ctx, host)
		if err == nil {
			p.stream = stream
			return true
		}
		p.client.config.Logger.Debug("master did not take the subscription", "master", host, "error", err)
		answer, ok := errors.AsType[*statusError](err)
		if !ok || answer.status != http.StatusTemporaryRedirect {
			p.fail(chain, err)
			break
		}
		next, err := p.client.redirectTarget(answer)
		if err == nil && (slices.Contains(chain, next) || len(chain) > maxRedirects) {
			err = fmt.Errorf("%w: the masters redirect to one another", ErrUnavailable)
		}
		if err != nil {
			p.fail(chain, fmt.Errorf("master at %s: %w", host, err))
			break
		}
		host = next
	}
	return false
}

func (p *pass) fail(chain []string, err error) {
	// A bad certificate is one master's fault, and the next may be in order.
	if isFatal(err) && !errors.As(err, new(unsent)) || errors.Is(err, ErrRemoved) {
		p.finalError = err
		return
	}
	if len(chain) > 1 {
		err = fmt.Errorf("%s redirected to its leader: %w", chain[0], err)
	}
	p.failures = append(p.failures, err)
}

// subscribe sends SUBSCRIBE to one host, and decides whether it may see the
// credentials.
//
// A host that the user or ZooKeeper named gets them at once. That cannot be the
// whole rule, because a redirect names the leader as it calls itself, which
// need not be in the list. Such a host is therefore asked without credentials,
// and gets them only if it answers with the challenge of a Mesos master. With
// redirectTarget's checks it has then been named by a master, in a master's
// way, and behaves as one; under https it has also shown a certificate that we
// trust. Under http that stops mistakes, but not someone who can forge traffic.
func (p *pass) subscribe(ctx context.Context, host string) (*Stream, error) {
	c := p.client
	named := c.named(host)
	stream, err := c.openStream(ctx, host, p.body, named)
	if answer, ok := errors.AsType[*statusError](err); ok && !named && answer.status == http.StatusUnauthorized {
		if !strings.Contains(answer.header.Get("WWW-Authenticate"), masterRealm) {
			return nil, fmt.Errorf("%s asks for credentials, but not as a Mesos master does, so it got none; if it is a master, list it in --master", host)
		}
		stream, err = c.openStream(ctx, host, p.body, true)
	}
	if p.resumes && errors.As(err, new(unanswered)) {
		c.noteUnanswered()
	}
	if answer, ok := errors.AsType[*statusError](err); ok && answer.status != http.StatusTemporaryRedirect {
		return nil, c.explainStatus(host, answer)
	}
	return stream, err
}

// redirectTarget returns the host:port in a 307. A redirect can change the host
// and the port, but never the scheme or the path.
func (c *Client) redirectTarget(answer *statusError) (string, error) {
	target, err := url.Parse(answer.header.Get("Location"))
	if err == nil && c.address.prefix != "" && isMasterPath(target.Path) { // the leader's own address would lead around the proxy
		return "", fmt.Errorf("%w: the proxy passes requests to a master that does not lead", ErrUnavailable)
	}
	if err != nil || target.User != nil || !isMasterPath(target.Path) {
		return "", errors.New("it redirects to something other than a master's " + endpoint + "; " + cureNotAMaster)
	}
	if target.Scheme != "" && target.Scheme != c.address.scheme {
		return "", fmt.Errorf("it redirects from %s to %s, and a redirect may not change the scheme; check the scheme in --master", c.address.scheme, target.Scheme)
	}
	host, err := parseHost(target.Host, webPort(c.address.scheme))
	if err != nil {
		return "", fmt.Errorf("it redirects to a bad address: %w", err)
	}
	return host, nil
}

// unanswered marks a SUBSCRIBE that was sent and that the master may yet act on.
type unanswered struct{ error }

func (e unanswered) Unwrap() error { return e.error }

func (c *Client) noteUnanswered() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unansweredAt = append(slices.DeleteFunc(c.unansweredAt, tooOldToArrive), time.Now())
}

// ownSubscribeExplainsFailover reports whether a SUBSCRIBE of our own can explain a
// "Framework failed over". Mesos does not say who subscribed. Each one explains
// it once, so two schedulers still cannot evict each other for ever.
func (c *Client) ownSubscribeExplainsFailover() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unansweredAt = slices.DeleteFunc(c.unansweredAt, tooOldToArrive)
	if len(c.unansweredAt) == 0 {
		return false
	}
	c.unansweredAt = c.unansweredAt[1:]
	return true
}

func tooOldToArrive(abandoned time.Time) bool { return time.Since(abandoned) > lateWindow }

// failures is errors.Join on one line.
type failures []error

func (f failures) Unwrap() []error { return f }

func (f failures) Error() string {
	texts := make([]string, len(f))
	for i, err := range f {
		texts[i] = err.Error()
	}
	return strings.Join(texts, " | ")
}

// isMasterPath accepts the endpoint under "/master" too, which is how Mesos spells it in a redirect.
func isMasterPath(path string) bool {
	path = strings.TrimPrefix(path, "/master")
	return path == "" || path == endpoint || path == frameworksEndpoint
}

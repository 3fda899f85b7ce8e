package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/mesos-scheduler/scheduler"
)

// Connections is how many requests a Client can have under way without making new connections.
const Connections = 16

// Client talks to a server. Its errors wrap those of package scheduler, with
// ErrUnreachable and ErrRefused meaning the server. It is safe for concurrent use.
type Client struct {
	// owner is whom an admin submits for.
	owner string

	// url has all servers, for messages.
	url     string
	servers *servers
	token   func() (string, error)
	// prompt gives up on a server that takes a request and says nothing. patient is for requests that wait by design.
	prompt, patient *http.Client
}

// NewClient returns a client of the server at baseURL, or of peers, whose URLs have commas between them. It asks for the token
// before each request, and sends none if that is empty. tlsConfig may be nil.
func NewClient(baseURL string, token func() (string, error), tlsConfig *tls.Config) *Client {
	client := func(answerWithin time.Duration) *http.Client {
		return &http.Client{
			Transport: &http.Transport{
				Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
				TLSClientConfig: tlsConfig, TLSHandshakeTimeout: 10 * time.Second,
				ResponseHeaderTimeout: answerWithin, MaxIdleConnsPerHost: Connections, IdleConnTimeout: time.Minute,
			},
			// The API never redirects, and the token is for this address alone.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
	}
	c := &Client{url: baseURL, token: token, prompt: client(time.Minute), patient: client(0)}
	c.servers = &servers{urls: strings.Split(baseURL, ","), client: c.prompt}
	return c
}

// URL returns the server's address.
func (c *Client) URL() string { return c.url }

// Close closes the connections that the client keeps.
func (c *Client) Close() {
	c.prompt.CloseIdleConnections()
	c.patient.CloseIdleConnections()
}

// UnreachableError is a request that got no answer, or only part of one.
type UnreachableError struct {
	URL   string
	Cause error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("cannot reach the server at %s: %v", e.URL, e.Cause)
}

func (e *UnreachableError) Unwrap() []error { return []error{scheduler.ErrUnreachable, e.Cause} }

func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // it repeats the address
	}
	return &UnreachableError{c.url, err}
}

type request struct {
	method, path string
	query        url.Values
	body         io.Reader
	// contentType, if empty, is bytes for a PUT and otherwise JSON.
	contentType    string
	idempotencyKey string
	waits          bool
}

// segment keeps users' text to one segment of a path.
func segment(text string) string {
	if text == "." || text == ".." {
		return "/" + strings.Repeat("%2E", len(text))
	}
	return "/" + url.PathEscape(text)
}

// send returns the body of a successful response, which the caller must close.
// If a peer does not answer, it asks another, unless that could do something twice.
func (c *Client) send(ctx context.Context, r request) (body io.ReadCloser, err error) {
	for range c.servers.urls {
		if body, err = c.sendTo(ctx, c.servers.choose(ctx), r); !errors.Is(err, scheduler.ErrUnreachable) {
			break
		}
		c.servers.chooseAgain()
		if !errors.As(err, new(*UnreachableError)) || !r.mayRepeatAfter(err) {
			break
		}
	}
	return body, err
}

func (r *request) mayRepeatAfter(err error) bool {
	_, inMemory := r.body.(*bytes.Reader)
	op, _ := errors.AsType[*net.OpError](err)
	return r.method == "" || (op != nil && op.Op == "dial" && (r.body == nil || inMemory))
}

func (c *Client) sendTo(ctx context.Context, server string, r request) (_ io.ReadCloser, err error) {
	token, err := c.token()
	if err != nil {
		return nil, err
	}
	watched, stopWatching := c.servers.watch(ctx, server)
	defer func() {
		if err != nil {
			stopWatching()
		}
	}()
	outgoing, err := http.NewRequestWithContext(watched, r.method, server+prefix+r.path, r.body)
	if err != nil {
		return nil, err
	}
	outgoing.URL.RawQuery = r.query.Encode()
	if token != "" {
		outgoing.Header.Set("Authorization", "Bearer "+token)
	}
	if r.idempotencyKey != "" {
		outgoing.Header.Set("Idempotency-Key", r.idempotencyKey)
	}
	switch {
	case r.contentType != "":
		outgoing.Header.Set("Content-Type", r.contentType)
	case r.method == http.MethodPut:
		outgoing.Header.Set("Content-Type", "application/octet-stream")
	case r.body != nil:
		outgoing.Header.Set("Content-Type", "application/json")
	}
	client := c.prompt
	if r.waits {
		client = c.patient
	}
	response, err := client.Do(outgoing)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusNoContent {
		return &answerBody{response.Body, ctx, c, stopWatching}, nil
	}
	defer response.Body.Close()
	return nil, c.readProblem(response, token != "")
}

func (c *Client) readProblem(response *http.Response, sentToken bool) error {
	var problem Problem
	if json.NewDecoder(io.LimitReader(response.Body, maxOtherJSON)).Decode(&problem) != nil || problem.Status != response.StatusCode {
		if response.StatusCode >= http.StatusInternalServerError { // from a proxy
			return refusal(http.StatusBadGateway, "cannot reach the server at %s: %s", c.url, response.Status)
		}
		return &UnreachableError{c.url, fmt.Errorf("the answer, %s, is not a scheduler's", response.Status)}
	}
	if problem.Status == http.StatusUnauthorized {
		fault := "needs a token"
		if sentToken {
			fault = "refuses the token"
		}
		problem.Message = fmt.Sprintf("the server at %s %s; give its token with --token-file or SCHEDULER_TOKEN", c.url, fault)
	}
	return &problem
}

// answerBody marks its read errors as UnreachableError, so that they differ from errors in writing the answer out.
type answerBody struct {
	io.ReadCloser
	ctx    context.Context
	client *Client
	closed func()
}

func (b *answerBody) Close() error {
	defer b.closed()
	return b.ReadCloser.Close()
}

func (b *answerBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.client.unreachable(b.ctx, fmt.Errorf("its answer broke off: %w", err))
	}
	return n, err
}

// copyTo sends a request, and copies the answer to w.
func (c *Client) copyTo(ctx context.Context, w io.Writer, r request) error {
	body, err := c.send(ctx, r)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(w, body)
	return err
}

// fetch sends a request, and decodes the answer.
func fetch[T any](ctx context.Context, c *Client, r request) (value T, _ error) {
	var body bytes.Buffer
	if err := c.copyTo(ctx, &body, r); err != nil {
		return value, err
	}
	if err := json.Unmarshal(body.Bytes(), &value); err != nil {
		return value, &UnreachableError{c.url, fmt.Errorf("the answer is not a scheduler's: %w", err)}
	}
	return value, nil
}

// post is fetch with a JSON body.
func post[T, Body any](ctx context.Context, c *Client, r request, body Body) (value T, _ error) {
	r.method = http.MethodPost
	r, err := withJSON(r, body)
	if err != nil {
		return value, err
	}
	return fetch[T](ctx, c, r)
}

func withJSON[Body any](r request, body Body) (request, error) {
	encoded, err := json.Marshal(body)
	if len(encoded) > maxSubmission {
		return r, tooLarge(maxSubmission)
	}
	r.body = bytes.NewReader(encoded)
	return r, err
}

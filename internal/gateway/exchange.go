package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"time"
)

// maxTries bounds the wait of a request whose instances have all gone silent.
const maxTries = 8

// statusClientLeft is counted, as nginx does, for a request whose client did not wait for its status.
const statusClientLeft = 499

// exchange is one inference request on its way to an instance and back.
type exchange struct {
	gateway *Gateway
	client  http.ResponseWriter
	arrived time.Time

	body     body
	size     int // of the body as the client sent it
	field    modelField
	model    string // that the client asked for
	streams  bool
	prefixes prefixes

	// tried are the instances that could not be reached, and tries counts the times that it was not sent.
	tried []*instance
	tries int
	// wakeDeadline is set once it has had to wait for an instance.
	wakeDeadline time.Time
	// target is the model of the first instance that took a connection. It is empty until then.
	target string
	// lease is of the instance that answers.
	lease  *lease
	tokens tokenCounter
}

// read takes in the request, and finds its model.
func (x *exchange) read(r *http.Request) (err *failure) {
	g := x.gateway
	if err := x.body.read(x.client, r, g.config.MaxBody, g.config.ClientPatience); err != nil {
		return err
	}
	x.size = len(x.body.bytes)
	var found outline
	if boundary := formBoundary(r.Header.Get("Content-Type")); boundary != "" {
		found, err = outlineForm(x.body.bytes, boundary)
	} else {
		// A file that an editor saved may start with a byte-order mark, which is no part of its JSON.
		x.body.bytes = bytes.TrimPrefix(x.body.bytes, []byte("\ufeff"))
		found, err = outlineJSON(x.body.bytes)
	}
	if err != nil {
		return err
	}
	x.field, x.model, x.streams = found.model, found.model.name, found.streams
	if !g.config.NoAffinity {
		x.prefixes = found.prompt.prefixes(g.prefixSeed)
	}
	return g.checkDeclared(x.model)
}

// relay sends the request on and copies the answer back, each chunk of a stream as it arrives.
func (x *exchange) relay(r *http.Request) {
	g := x.gateway
	// Deferred, because the proxy panics to cut off a client whose answer was cut off.
	defer func() {
		if x.lease != nil {
			g.balancer.release(x.lease)
		}
		if x.target != "" {
			input, output := x.tokens.tokens()
			g.config.Metrics.Tokens(x.model, x.target, input, output)
			g.config.Metrics.Ended(x.model, x.target, time.Since(x.arrived))
		}
	}()
	proxy := httputil.ReverseProxy{Rewrite: x.rewrite, Transport: x, ErrorHandler: x.fail, BufferPool: &g.chunks, ErrorLog: g.server.ErrorLog}
	proxy.ServeHTTP(x.client, r)
}

func (x *exchange) rewrite(r *httputil.ProxyRequest) {
	r.SetXForwarded()
	r.Out.URL.Scheme, r.Out.URL.RawPath, r.Out.Host, r.Out.TransferEncoding, r.Out.Trailer = "http", "", "", nil, nil
	// llama.cpp closes the connection after a stream without saying so, and the next request on it would be lost.
	r.Out.Close = x.streams
	// Browsers keep cookies by host, not by port, so the dashboard's would come along.
	for _, name := range []string{"Cookie", "Expect", "Connection", "Upgrade"} {
		delete(r.Out.Header, name)
	}
	if x.gateway.config.Key != "" {
		dropKeys(r.Out.Header)
	}
}

// RoundTrip tries one instance after another, for as long as none can have received the request.
func (x *exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	g := x.gateway
	defer x.body.release()
	for {
		chosen, err := x.nextInstance(r.Context())
		if err != nil {
			return nil, err
		}
		response, got, err := x.send(r, chosen)
		if err == nil {
			x.lease = chosen
			x.accept(r.Context(), response)
			return response, nil
		}
		g.balancer.release(chosen)
		switch x.tries++; {
		case r.Context().Err() != nil:
			return nil, err
		case got == bytesSent:
			failed := instanceFailed.errorf("an instance of the model %q failed before it answered, and may have run the request", x.model)
			failed.address, failed.cause = chosen.address, err
			return nil, failed
		case got == noConnection:
			if x.tried = append(x.tried, chosen.instance); g.balancer.shun(chosen.instance) {
				g.config.Logger.Warn("the gateway passes an instance over", "model", chosen.target, "address", chosen.address, "cause", err)
			}
		default: // a stale connection, which says nothing of its instance
		}
	}
}

// nextInstance returns one that has not been tried. Without one, a request for a model that autoscales waits.
func (x *exchange) nextInstance(ctx context.Context) (*lease, error) {
	if x.tries < maxTries {
		if chosen := x.gateway.balancer.acquire(x.model, x.prefixes, x.tried); chosen != nil {
			return chosen, nil
		}
	}
	switch chosen, err := x.awaitInstance(ctx); {
	case chosen != nil || err != nil:
		x.tried, x.tries = nil, 0
		return chosen, err
	case x.tries > 0:
		return nil, noInstance.errorf("no instance of the model %q can be reached; try again", x.model)
	}
	return nil, noInstance.errorf("the model %q has no healthy instance; try again, or see: scheduler status", x.model)
}

// progress is how far a try got.
type progress int

const (
	noConnection progress = iota
	nothingSent
	bytesSent
)

// send makes one try.
func (x *exchange) send(r *http.Request, to *lease) (*http.Response, progress, error) {
	x.body.bytes = x.field.rename(x.body.bytes, to.target)
	content := bytes.NewReader(x.body.bytes)
	var conn *countingConn
	var before int64
	anySent := func() bool { return conn != nil && conn.written.Load() > before }
	r = r.WithContext(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) {
			conn = got.Conn.(*countingConn)
			before = conn.written.Load()
			if x.target == "" {
				x.target = to.target
				x.gateway.config.Metrics.Dispatched(x.model, to.target, x.size)
			}
		},
		// A model may think for minutes, and the body need not be held that long.
		WroteRequest: func(wrote httptrace.WroteRequestInfo) {
			if content.Reset(nil); anySent() && wrote.Err == nil {
				x.body.recycle()
			}
		},
	}))
	if to.key != nil {
		key, err := to.key.get(x.gateway.config.InstanceKey)
		if err != nil {
			return nil, noConnection, fmt.Errorf("cannot get its key: %w", err)
		}
		r.Header = r.Header.Clone() // the next try may be at another service
		dropKeys(r.Header)
		r.Header.Set("Authorization", "Bearer "+key)
	}
	url := *r.URL
	url.Host = to.address
	// Without GetBody, net/http never repeats a request by itself, as it would one with an Idempotency-Key.
	r.URL, r.Body, r.ContentLength = &url, io.NopCloser(content), content.Size()
	response, err := x.gateway.upstream.RoundTrip(r)
	switch {
	case conn == nil:
		return response, noConnection, err
	case !anySent():
		return response, nothingSent, err
	}
	return response, bytesSent, err
}

func (x *exchange) fail(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() != nil {
		x.gateway.config.Metrics.Answered(x.model, x.target, statusClientLeft)
		panic(http.ErrAbortHandler) // the client has left; returning would answer 200 to one that only closed its half
	}
	failed, ours := errors.AsType[*failure](err)
	if !ours {
		failed = instanceFailed.errorf("the request for the model %q could not be relayed", x.model)
		failed.cause = err
	}
	x.gateway.refuse(w, x.model, x.target, failed)
}

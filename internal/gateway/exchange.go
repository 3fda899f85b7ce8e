package gateway

import (
	"bytes"
	"context"
	"errors"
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

	body  body
	size  int // of the body as the client sent it
	field modelField
	model string // that the client asked for

	// target is the model of the first instance that took a connection. It is empty until then.
	target string
	// instance is the one that answers.
	instance *instance
}

// read takes in the request, and finds its model.
func (x *exchange) read(r *http.Request) (err *failure) {
	config := &x.gateway.config
	if err := x.body.read(x.client, r, config.MaxBody, config.ClientPatience); err != nil {
		return err
	}
	x.size = len(x.body.bytes)
	// A file that an editor saved may start with a byte-order mark, which is no part of its JSON.
	x.body.bytes = bytes.TrimPrefix(x.body.bytes, []byte("\ufeff"))
	if x.field, err = findModel(x.body.bytes); err != nil {
		return err
	}
	x.model = x.field.name
	return x.gateway.checkDeclared(x.model)
}

// relay sends the request on and copies the answer back, each chunk of a stream as it arrives.
func (x *exchange) relay(r *http.Request) {
	g := x.gateway
	// Deferred, because the proxy panics to cut off a client whose answer was cut off.
	defer func() {
		if x.instance != nil {
			g.balancer.release(x.instance)
		}
		if x.target != "" {
			g.config.Metrics.Ended(x.model, x.target, time.Since(x.arrived))
		}
	}()
	proxy := httputil.ReverseProxy{Rewrite: x.rewrite, Transport: x, ErrorHandler: x.fail, BufferPool: &g.chunks, ErrorLog: g.server.ErrorLog}
	proxy.ServeHTTP(x.client, r)
}

func (x *exchange) rewrite(r *httputil.ProxyRequest) {
	r.SetXForwarded()
	r.Out.URL.Scheme, r.Out.Host, r.Out.TransferEncoding, r.Out.Trailer = "http", "", nil, nil
	// Browsers keep cookies by host, not by port, so the dashboard's would come along.
	for _, name := range []string{"Cookie", "Expect", "Connection", "Upgrade"} {
		delete(r.Out.Header, name)
	}
	if x.gateway.config.Key != "" {
		delete(r.Out.Header, "Authorization")
	}
}

// RoundTrip tries one instance after another, for as long as none can have received the request.
func (x *exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	g := x.gateway
	defer x.body.release()
	var tried []*instance
	for range maxTries {
		target, chosen := g.balancer.acquire(x.model, tried)
		if chosen == nil {
			break
		}
		response, got, err := x.send(r, target, chosen.address)
		if err == nil {
			x.instance = chosen
			g.config.Metrics.Answered(x.model, x.target, response.StatusCode)
			if response.StatusCode >= http.StatusInternalServerError {
				g.config.Metrics.Failed(x.model, x.target, string(instanceError))
			}
			response.Body = &answer{ReadCloser: response.Body, exchange: x, ctx: r.Context()}
			return response, nil
		}
		g.balancer.release(chosen)
		if r.Context().Err() != nil {
			return nil, err
		}
		g.config.Logger.Debug("an instance gave the gateway no answer", "model", target, "address", chosen.address, "error", err)
		switch got {
		case bytesSent:
			return nil, err
		case noConnection:
			g.balancer.shun(chosen)
			tried = append(tried, chosen)
		case nothingSent: // a stale connection, which says nothing of its instance
		}
	}
	if len(tried) > 0 {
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
func (x *exchange) send(r *http.Request, target, address string) (*http.Response, progress, error) {
	x.body.bytes = x.field.rename(x.body.bytes, target)
	content := bytes.NewReader(x.body.bytes)
	var conn *countingConn
	var before int64
	anySent := func() bool { return conn != nil && conn.written.Load() > before }
	r = r.WithContext(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) {
			conn = got.Conn.(*countingConn)
			before = conn.written.Load()
			if x.target == "" {
				x.target = target
				x.gateway.config.Metrics.Dispatched(x.model, target, x.size)
			}
		},
		// A model may think for minutes, and the body need not be held that long.
		WroteRequest: func(httptrace.WroteRequestInfo) {
			if content.Reset(nil); anySent() {
				x.body.release()
			}
		},
	}))
	url := *r.URL
	url.Host = address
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
	cause, ours := errors.AsType[*failure](err)
	if !ours {
		cause = instanceFailed.errorf("an instance of the model %q failed before it answered, and may have run the request", x.model)
	}
	x.gateway.refuse(w, x.model, x.target, cause)
}

// answer is the body of an instance's response.
type answer struct {
	io.ReadCloser
	exchange *exchange
	ctx      context.Context
	started  bool
}

func (a *answer) Read(p []byte) (int, error) {
	n, err := a.ReadCloser.Read(p)
	x, config := a.exchange, &a.exchange.gateway.config
	if n > 0 && !a.started {
		a.started = true
		config.Metrics.FirstByte(x.model, x.target, time.Since(x.arrived))
	}
	if err != nil && !errors.Is(err, io.EOF) && a.ctx.Err() == nil {
		config.Metrics.Failed(x.model, x.target, string(answerCut))
	}
	// This limits the write that follows, so that a client that stops reading lets go of the instance.
	_ = http.NewResponseController(x.client).SetWriteDeadline(time.Now().Add(config.ClientPatience))
	return n, err
}

package gateway

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/testenv"
)

const askV1 = `{"model":"v1"}`

// streamer sends each line that it is given as a chunk, until lines is closed or its client leaves.
func streamer(lines <-chan string, ended chan<- error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer func() { ended <- r.Context().Err() }()
		_, _ = io.Copy(io.Discard, r.Body)
		for {
			w.(http.Flusher).Flush()
			select {
			case line, more := <-lines:
				if !more {
					return
				}
				fmt.Fprintln(w, line)
			case <-r.Context().Done():
				return
			}
		}
	}
}

func TestStreamFlowsChunkByChunkPastEveryTimeout(t *testing.T) {
	const patience = 200 * time.Millisecond
	lines, ended := make(chan string), make(chan error, 1)
	r := start(t, Config{ClientPatience: patience}, directoryOf(models{"v1": {serveInstance(t, streamer(lines, ended))}}))
	stream := bufio.NewScanner(r.open())
	if r.metric("inference_model_request_total") != 1 || r.metric("inference_model_request_sizes") != 1 ||
		r.metric("mesos_scheduler_gateway_requests_in_flight") != 1 || r.metric("mesos_scheduler_gateway_first_byte_seconds") != 0 {
		t.Error("after the headers, the request must count as dispatched, and not yet as answered")
	}
	for _, line := range []string{"data: 1", "data: 2"} {
		if lines <- line; !stream.Scan() || stream.Text() != line {
			t.Fatalf("got %q, %v, want %q", stream.Text(), stream.Err(), line)
		}
		// An upload that starts now is timed out only when the stream has been silent for as long.
		replyOn(t, r.upload(10, 0))
	}
	trickle := r.upload(1<<20, 0)
	testenv.Eventually(t, "the limit of a whole upload to pass", func() bool {
		fmt.Fprint(trickle, " ")
		return r.failures(slowClient) == 3
	})
	if r.metric("mesos_scheduler_gateway_first_byte_seconds") != 1 || r.metric("inference_model_request_duration_seconds") != 0 {
		t.Error("halfway, the first byte must be timed, and not yet the last")
	}
	close(lines)
	if stream.Scan() || stream.Err() != nil || <-ended != nil {
		t.Errorf("the stream was cut: %v", stream.Err())
	}
	if r.metric("inference_model_request_duration_seconds") != 1 {
		t.Error("the last byte was not timed")
	}
}

func TestClientThatLeavesCancelsItsRequest(t *testing.T) {
	for _, when := range []string{"before the answer", "in the stream"} {
		t.Run(when, func(t *testing.T) {
			ctx, leave := context.WithCancel(t.Context())
			defer leave()
			cancelled := make(chan struct{})
			r := start(t, Config{}, directoryOf(models{"v1": {serveInstance(t, func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				if when == "in the stream" {
					w.(http.Flusher).Flush()
				} else {
					leave()
				}
				<-r.Context().Done()
				close(cancelled)
			})}}))
			if response, err := r.client.Do(r.request(ctx, http.MethodPost, chatPath, strings.NewReader(askV1))); err == nil {
				response.Body.Close()
			}
			<-cancelled
			if r.waitUntilIdle(); r.metric("mesos_scheduler_gateway_errors_total") != 0 {
				t.Error("it counts as an error")
			}
		})
	}
}

func TestClientThatStopsReadingIsDropped(t *testing.T) {
	dropped := make(chan struct{})
	r := start(t, Config{ClientPatience: 200 * time.Millisecond}, directoryOf(models{"v1": {serveInstance(t, func(w http.ResponseWriter, _ *http.Request) {
		defer close(dropped)
		for chunk := make([]byte, chunkSize); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})}}))
	r.open()
	<-dropped
}

func TestAnswerThatIsCutLooksCut(t *testing.T) {
	r := start(t, Config{}, directoryOf(models{"v1": {serveInstance(t, func(w http.ResponseWriter, r *http.Request) {
		echo(w, r)
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})}}))
	if got, err := io.ReadAll(r.open()); err == nil || string(got) != askV1 || r.failures(answerCut) != 1 {
		t.Errorf("got %q, error %v, counted %v times", got, err, r.failures(answerCut))
	}
	r.wantLogged("answer_cut", "address=127.0.0.1:", "unexpected EOF")
}

func TestInstanceThatRefusesConnectionsIsPassedOver(t *testing.T) {
	live := serveInstance(t, echo)
	r := start(t, Config{}, directoryOf(models{"v1": {deadInstance(t), deadInstance(t), live}, "v2": {live}, "a-dead-model": {deadInstance(t)}},
		route("chat", map[string]int{"a-dead-model": 1_000_000, "v2": 1})))
	r.post(askV1).want(t, askV1)
	r.post(`{"model":"chat","n":1}`).want(t, `{"model":"v2","n":1}`)
	if r.metric("inference_model_request_total") != 2 || r.metric("inference_model_request_total", "chat", "v2") != 1 {
		t.Error("each request must count once, under the model that served it")
	}
	r.post(`{"model":"a-dead-model"}`).wantError(t, http.StatusServiceUnavailable, "can be reached")
	r.wantLogged("no_healthy_instance", "model=a-dead-model")
	r.wantLogged("passes an instance over", "model=a-dead-model", "connection refused")
}

func TestRequestThatMayHaveArrivedIsNotSentAgain(t *testing.T) {
	var crashes atomic.Int32
	fragile := func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Do") {
		case "crash":
			crashes.Add(1)
			panic(http.ErrAbortHandler)
		case "fail":
			crashes.Add(1)
			http.Error(w, "out of memory", http.StatusServiceUnavailable)
		}
	}
	r := start(t, Config{}, directoryOf(models{"v1": {serveInstance(t, fragile), serveInstance(t, fragile)}}))
	// net/http repeats a request with this header if its connection was used before.
	r.post(askV1).want(t, "")
	r.post(askV1).want(t, "")
	r.post(askV1, "Do", "crash", "Idempotency-Key", "1").wantError(t, http.StatusBadGateway, "may have run the request")
	if got := r.post(askV1, "Do", "fail"); got.status != http.StatusServiceUnavailable || got.body != "out of memory\n" {
		t.Errorf("the instance's own error became %+v", got)
	}
	if crashes.Load() != 2 || r.failures(instanceFailed) != 1 || r.failures(instanceError) != 1 {
		t.Errorf("2 requests arrived %d times, and count as %v and %v errors", crashes.Load(), r.failures(instanceFailed), r.failures(instanceError))
	}
	r.wantLogged("WARN", "instance_failed", "model=v1", "address=127.0.0.1:", "EOF")
	r.wantLogged("WARN", "instance_error", "it answered 503")
}

// brokenConn fails its writes once it is broken, as a connection does whose reset the reader has not seen yet.
type brokenConn struct {
	net.Conn
	broken *atomic.Bool
}

func (c brokenConn) Write(p []byte) (int, error) {
	if c.broken.Swap(false) {
		return 0, io.ErrClosedPipe
	}
	return c.Conn.Write(p)
}

func TestStaleConnection(t *testing.T) {
	for _, size := range []int{100, 100_000} {
		server := httptest.NewServer(http.HandlerFunc(echo))
		defer server.Close()
		r := start(t, Config{}, directoryOf(models{"v1": {server.Listener.Addr().String()}}))
		var broken atomic.Bool
		var dials atomic.Int32
		r.upstream.DialContext = func(_ context.Context, network, address string) (net.Conn, error) {
			dials.Add(1)
			conn, err := net.Dial(network, address)
			return &countingConn{Conn: brokenConn{conn, &broken}}, err
		}
		body := bodyOf("v1", size)
		r.post(body).want(t, body)
		broken.Store(true)
		r.post(body).want(t, body)
		if dials.Load() != 2 || r.metric("inference_model_request_total") != 2 {
			t.Errorf("%d connections, and %v requests counted; want 2 of each", dials.Load(), r.metric("inference_model_request_total"))
		}
	}
}

// llama.cpp advertises keep-alive on a stream, and then closes its connection. This instance closes it only when the next request has come.
func TestConnectionIsNotUsedAgainAfterAStream(t *testing.T) {
	var streamedOn sync.Map
	r := start(t, Config{}, directoryOf(models{"v1": {serveInstance(t, func(w http.ResponseWriter, r *http.Request) {
		if _, spent := streamedOn.Load(r.RemoteAddr); spent {
			panic(http.ErrAbortHandler)
		}
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), "true") {
			streamedOn.Store(r.RemoteAddr, true)
		}
		_, _ = w.Write(body)
	})}}))
	const stream = `{"model":"v1","stream":true}`
	for _, body := range []string{askV1, stream, stream, askV1} {
		r.post(body).want(t, body)
	}
}

func TestShutdownWaitsForAnswers(t *testing.T) {
	lines, ended := make(chan string), make(chan error, 1)
	r := start(t, Config{}, directoryOf(models{"v1": {serveInstance(t, streamer(lines, ended))}}))
	stream := bufio.NewScanner(r.open())
	ctx, giveUp := context.WithCancel(t.Context())
	shuttingDown := make(chan struct{})
	r.server.RegisterOnShutdown(sync.OnceFunc(func() { close(shuttingDown) }))
	go r.Shutdown(ctx)
	<-shuttingDown
	if lines <- "still here"; !stream.Scan() {
		t.Errorf("the stream was cut early: %v", stream.Err())
	}
	if giveUp(); stream.Scan() || <-ended == nil {
		t.Error("the stream outlived the gateway")
	}
}

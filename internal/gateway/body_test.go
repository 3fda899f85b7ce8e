package gateway

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

func bodyOf(model string, size int) string {
	end := `","model":"` + model + `"}`
	return `{"prompt":"` + strings.Repeat("x", size-len(`{"prompt":"`)-len(end)) + end
}

// upload promises a body, and sends only its start.
func (r *rig) upload(promised, sent int) net.Conn {
	r.t.Helper()
	conn, err := net.Dial("tcp", r.address)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: gateway\r\nContent-Length: %d\r\n\r\n%s", chatPath, promised, strings.Repeat(" ", sent))
	return conn
}

func replyOn(t *testing.T, conn net.Conn) reply {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(body)}
}

func TestLimitOfABody(t *testing.T) {
	for _, limit := range []int{100, firstBuffer, 100_000} {
		r := start(t, Config{MaxBody: limit, MaxBuffered: 2 * limit}, directoryOf(models{"v1": {serveInstance(t, echo)}}))
		chunked := func(body string) reply {
			return r.do(http.MethodPost, chatPath, io.MultiReader(strings.NewReader(body)))
		}
		fits, over := bodyOf("v1", limit), bodyOf("v1", limit+1)
		r.post(fits).want(t, fits)
		chunked(fits).want(t, fits)
		r.post(over).wantError(t, http.StatusRequestEntityTooLarge, "--gateway-max-body")
		chunked(over).wantError(t, http.StatusRequestEntityTooLarge, "--gateway-max-body")
		replyOn(t, r.upload(1<<30, 0)).wantError(t, http.StatusRequestEntityTooLarge, "--gateway-max-body")
	}
}

func TestCompressedBodyIsRefused(t *testing.T) {
	r := start(t, Config{}, directoryOf(models{"v1": {serveInstance(t, echo)}}))
	r.post("\x1f\x8b", "Content-Encoding", "gzip").wantError(t, http.StatusUnsupportedMediaType, "send it uncompressed")
	r.post(`{"model":"v1"}`, "Content-Encoding", "Identity").want(t, `{"model":"v1"}`)
}

func TestStalledUploadsLeaveRoomForOthers(t *testing.T) {
	const largest = 1 << 20
	r := start(t, Config{MaxBody: largest, MaxBuffered: 4 * largest}, directoryOf(models{"v1": {serveInstance(t, echo)}}))
	holds := func(bytes int) {
		t.Helper()
		testenv.Eventually(t, fmt.Sprintf("the gateway to hold %d bytes", bytes), func() bool { return r.buffered() == bytes })
	}
	for range 10 {
		r.upload(largest, 1)
	}
	holds(10 * firstBuffer) // a promise costs little
	var stalled net.Conn
	for range 3 {
		stalled = r.upload(largest, largest-1)
	}
	holds(10*firstBuffer + 3*(largest+1))

	// This much would fit in the budget, but for the part that is kept for small bodies.
	large, small := bodyOf("v1", smallBody+1000), bodyOf("v1", 1000)
	r.post(large).wantError(t, http.StatusServiceUnavailable, "--gateway-max-buffered")
	r.post(small).want(t, small)
	stalled.Close()
	holds(10*firstBuffer + 2*(largest+1))
	r.post(large).want(t, large)
}

func TestSlowUploadsAreEnded(t *testing.T) {
	r := start(t, Config{ClientPatience: 100 * time.Millisecond}, directoryOf(nil))
	replyOn(t, r.upload(1000, 10)).wantError(t, http.StatusRequestTimeout, "too slowly")

	trickle := r.upload(1<<20, 0)
	testenv.Eventually(t, "a trickle to be ended", func() bool {
		fmt.Fprint(trickle, " ")
		return r.failures(slowClient) == 2
	})
}

func TestARefusalDoesNotWaitForAStalledBody(t *testing.T) {
	const (
		key     = "Authorization: Bearer key\r\n"
		stalled = "Content-Length: 100\r\n\r\n{"
		chunked = "Transfer-Encoding: chunked\r\n\r\n"
	)
	chunk := func(size int) string { return fmt.Sprintf("%x\r\n%s\r\n", size, strings.Repeat(" ", size)) }
	for _, c := range []struct {
		route, rest       string
		maxBody, buffered int
		status            int
	}{
		{"POST " + chatPath, stalled, 1000, 1000, http.StatusUnauthorized},
		{"POST " + chatPath, "Expect: 100-continue\r\n" + stalled, 1000, 1000, http.StatusUnauthorized},
		{"POST /v2", key + stalled, 1000, 1000, http.StatusNotFound},
		{"GET /v1/models/none", key + stalled, 1000, 1000, http.StatusNotFound},
		{"PUT " + chatPath, key + stalled, 1000, 1000, http.StatusMethodNotAllowed},
		{"POST " + chatPath, key + "Content-Encoding: gzip\r\n" + stalled, 1000, 1000, http.StatusUnsupportedMediaType},
		{"POST " + chatPath, key + stalled, 10, 1000, http.StatusRequestEntityTooLarge},
		{"POST " + chatPath, key + chunked + chunk(20), 10, 1000, http.StatusRequestEntityTooLarge},
		{"POST " + chatPath, key + stalled, 1000, 10, http.StatusServiceUnavailable},
		{"POST " + chatPath, key + chunked + chunk(firstBuffer+1), 1 << 20, firstBuffer, http.StatusServiceUnavailable},
	} {
		synctest.Test(t, func(t *testing.T) {
			g := New(Config{Directory: func() *status.Directory { return directoryOf(nil) }, Key: "key", MaxBody: c.maxBody, MaxBuffered: c.buffered,
				Metrics: metrics.NewGateway(prometheus.NewRegistry()), Logger: slog.New(slog.DiscardHandler)})
			listener := testenv.NewPipeListener("gateway")
			go func() { _ = g.Serve(listener) }()
			defer g.Shutdown(t.Context())
			conn, err := listener.Dial(t.Context(), "", "")
			if err != nil {
				t.Fatal(err)
			}
			began := time.Now()
			go fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: gateway\r\n%s", c.route, c.rest)
			answer, _ := io.ReadAll(conn)
			if took := time.Since(began); !strings.HasPrefix(string(answer), fmt.Sprint("HTTP/1.1 ", c.status)) || took > 2*discardLimit {
				t.Errorf("%s %.70q: the connection closed after %v with %.30q, want %d", c.route, c.rest, took, answer, c.status)
			}
		})
	}
}

func TestBodyIsNotHeldWhileTheModelThinks(t *testing.T) {
	r := start(t, Config{}, directoryOf(nil))
	r.directory.Store(directoryOf(models{"v1": {serveInstance(t, func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		testenv.Eventually(t, "the body to be let go", func() bool { return r.buffered() == 0 })
	})}}))
	r.post(bodyOf("v1", 1<<20)).want(t, "")
}

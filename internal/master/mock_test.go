package master

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"go.uber.org/goleak"

	"example.com/mesos-scheduler/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// exchange is one request to a mock master.
type exchange struct {
	http.ResponseWriter
	request *http.Request
	call    sched.Call
	nth     int // among the SUBSCRIBEs, or among the other calls; from 1
}

func (x *exchange) isSubscribe() bool { return x.call.Type == sched.Call_SUBSCRIBE }

func (x *exchange) answer(status int, words string) {
	x.WriteHeader(status)
	fmt.Fprint(x, words)
}

func (x *exchange) redirect(location string) {
	x.Header().Set("Location", location)
	x.WriteHeader(http.StatusTemporaryRedirect)
}

func (x *exchange) challenge(realm string) {
	x.Header().Set("WWW-Authenticate", `Basic realm="`+realm+`"`)
	x.answer(http.StatusUnauthorized, "401 Unauthorized.")
}

func (x *exchange) raw(text string) {
	x.Header().Set("Content-Type", "application/x-protobuf")
	x.Header().Set("Mesos-Stream-Id", fmt.Sprint("stream-", x.nth))
	fmt.Fprint(x, text)
	x.ResponseWriter.(http.Flusher).Flush()
}

func (x *exchange) send(events ...*sched.Event) {
	for _, event := range events {
		x.raw(record(event))
	}
}

// hold keeps the request open until the client hangs up.
func (x *exchange) hold() { <-x.request.Context().Done() }

// lead answers as a healthy leader does.
func lead(x *exchange) {
	if !x.isSubscribe() {
		x.WriteHeader(http.StatusAccepted)
		return
	}
	x.send(subscribed())
	x.hold()
}

func record(event *sched.Event) string {
	data, err := event.Marshal()
	if err != nil {
		panic(err)
	}
	return fmt.Sprintf("%d\n%s", len(data), data)
}

func subscribed() *sched.Event {
	return &sched.Event{Type: sched.Event_SUBSCRIBED, Subscribed: &sched.Event_Subscribed{
		FrameworkID:              &mesos.FrameworkID{Value: "fw"},
		HeartbeatIntervalSeconds: new(15.0),
	}}
}

func heartbeat() *sched.Event { return &sched.Event{Type: sched.Event_HEARTBEAT} }

func errorEvent(message string) *sched.Event {
	return &sched.Event{Type: sched.Event_ERROR, Error: &sched.Event_Error{Message: message}}
}

func revive() *sched.Call { return &sched.Call{Type: sched.Call_REVIVE} }

func framework() *mesos.FrameworkInfo {
	return &mesos.FrameworkInfo{User: "me", Name: "test", ID: &mesos.FrameworkID{Value: "fw"}}
}

type mock struct {
	*httptest.Server
	subscribes, calls, connections atomic.Int32
	sawCredentials                 atomic.Bool
}

func (m *mock) host() string     { return m.Listener.Addr().String() }
func (m *mock) location() string { return "//" + m.host() + "/master/api/v1/scheduler" }

func unstartedMock(t testing.TB, listener net.Listener, serve func(*exchange)) *mock {
	m := new(mock)
	m.Server = &httptest.Server{Listener: listener, Config: &http.Server{
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				m.connections.Add(1)
			}
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			x := &exchange{ResponseWriter: w, request: r}
			body, err := io.ReadAll(r.Body)
			if err != nil {
				return
			}
			if err := x.call.Unmarshal(body); err != nil || r.Method != http.MethodPost || r.URL.Path != "/api/v1/scheduler" {
				t.Errorf("the master got %s %s: %v", r.Method, r.URL, err)
			}
			if r.Header.Get("Authorization") != "" {
				m.sawCredentials.Store(true)
			}
			if x.isSubscribe() {
				x.nth = int(m.subscribes.Add(1))
			} else {
				x.nth = int(m.calls.Add(1))
			}
			serve(x)
		}),
	}}
	t.Cleanup(m.Close)
	return m
}

func listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func startMock(t testing.TB, serve func(*exchange)) *mock {
	m := unstartedMock(t, listen(t), serve)
	m.Start()
	return m
}

func startTLSMock(t testing.TB, serve func(*exchange)) *mock {
	m := unstartedMock(t, listen(t), serve)
	m.StartTLS()
	return m
}

// deadHost returns an address that refuses connections. The near end of a
// connection holds the port, so that no other program can listen there.
func deadHost(t testing.TB) string {
	listener := listen(t)
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	conn, err := dialer.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(); listener.Close() })
	return conn.LocalAddr().String()
}

func newClient(t testing.TB, config Config) *Client {
	t.Helper()
	client, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func mustSubscribe(t testing.TB, client *Client) *Stream {
	t.Helper()
	stream, err := client.Subscribe(t.Context(), framework())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stream.Close)
	return stream
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// inMemory connects a client to a mock without sockets, for tests in virtual time.
func inMemory(t *testing.T, serve func(*exchange)) (*Client, *mock) {
	pipes := testenv.NewPipeListener("master.test")
	m := unstartedMock(t, pipes, serve)
	m.Start()
	client := newClient(t, Config{Address: "master.test"})
	client.dial = pipes.Dial
	return client, m
}

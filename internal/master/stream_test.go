package master

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// onCall is a leader that answers calls other than SUBSCRIBE with serve.
func onCall(serve func(*exchange)) func(*exchange) {
	return func(x *exchange) {
		if x.isSubscribe() {
			lead(x)
		} else {
			serve(x)
		}
	}
}

func TestLargeEventsAndOddChunks(t *testing.T) {
	large := &sched.Event{Type: sched.Event_MESSAGE, Message: &sched.Event_Message{Data: []byte(strings.Repeat("x", 9<<20))}}
	small := &sched.Event{Type: sched.Event_MESSAGE, Message: &sched.Event_Message{Data: []byte("first")}}
	want := []*sched.Event{small, {Type: 99}, large, heartbeat()}
	m := startMock(t, func(x *exchange) {
		for _, b := range []byte(record(subscribed()) + record(want[0])) {
			x.raw(string([]byte{b}))
		}
		x.raw(record(want[1]) + record(want[2]) + record(want[3]))
	})
	stream := mustSubscribe(t, newClient(t, Config{Address: m.host()}))
	var got []*sched.Event
	for event, err := stream.Next(); err == nil; event, err = stream.Next() {
		got = append(got, event)
	}
	if !slices.EqualFunc(got, want, func(a, b *sched.Event) bool { return a.Equal(b) }) {
		t.Errorf("the %d events that came differ from the %d sent", len(got), len(want))
	}
}

func TestBrokenStreams(t *testing.T) {
	for tail, words := range map[string]string{
		"":                          "closed it",
		"12":                        "unexpected EOF",
		"12\nabc":                   "unexpected EOF",
		"1073741824\nabc":           "unexpected EOF",
		"1073741825\n":              "limit of 1 GiB",
		"-1\n":                      "not a length",
		strings.Repeat("7", 64<<10): "not a length",
		"2\n\xff\xff":               "broken event",
	} {
		m := startMock(t, func(x *exchange) { x.raw(record(subscribed()) + tail) })
		stream := mustSubscribe(t, newClient(t, Config{Address: m.host()}))
		for range 2 {
			_, err := stream.Next()
			wantError(t, err, m.host(), words)
		}
		if err := stream.Call(t.Context(), revive()); !NotApplied(err) || m.calls.Load() != 0 {
			t.Errorf("a call on a broken stream gives %v", err)
		}
	}
}

func TestWatchdogCountsOnlyTheMastersSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := inMemory(t, func(x *exchange) {
			x.send(subscribed())
			for _, b := range []byte(record(heartbeat())) {
				time.Sleep(74 * time.Second)
				x.raw(string([]byte{b}))
			}
			x.send(heartbeat())
			x.hold()
		})
		stream := mustSubscribe(t, client)
		for range 2 {
			if _, err := stream.Next(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Hour)
		}
		start := time.Now()
		_, err := stream.Next()
		wantError(t, err, "no heartbeat for 1m15s")
		if took := time.Since(start); took != 75*time.Second {
			t.Errorf("gave up after %s", took)
		}
	})
}

func TestCallAnswers(t *testing.T) {
	tests := map[string]struct {
		serve            func(*exchange)
		notApplied, lost bool
	}{
		"redirect":       {redirectTo("//leader.test:5050/api/v1/scheduler"), true, true},
		"not subscribed": {answerWith(403, "Framework is not subscribed"), true, true},
		"not found":      {answerWith(400, "Framework cannot be found"), true, true},
		"stale id":       {answerWith(400, staleID), true, true},
		"no leader":      {answerWith(503, "No leader elected"), true, true},
		"recovering":     {answerWith(503, "Master has not finished recovery"), true, true},
		"proxy's 503":    {answerWith(503, "upstream reset"), false, true},
		"invalid":        {answerWith(400, "Failed to validate scheduler::Call: Not a valid UUID"), true, false},
		"401":            {answerWith(401, ""), true, false},
		"500":            {answerWith(500, ""), false, false},
		"504":            {answerWith(504, ""), false, false},
		"silence":        {(*exchange).hold, false, false},
		"hang-up":        {func(*exchange) { panic(http.ErrAbortHandler) }, false, false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				// The second call fails, on a connection that has been used before:
				// that is where a transport is tempted to send again.
				client, m := inMemory(t, func(x *exchange) {
					if !x.isSubscribe() && x.nth == 2 {
						test.serve(x)
					} else {
						lead(x)
					}
				})
				stream := mustSubscribe(t, client)
				if err := stream.Call(t.Context(), revive()); err != nil {
					t.Fatal(err)
				}
				err := stream.Call(t.Context(), revive())
				wantError(t, err, "REVIVE", "master.test:5050")
				if NotApplied(err) != test.notApplied || m.calls.Load() != 2 || m.connections.Load() != 2 {
					t.Errorf("%v: not applied is %t, after %d calls on %d connections", err, NotApplied(err), m.calls.Load(), m.connections.Load())
				}
				if err := stream.Call(t.Context(), revive()); (err != nil) != test.lost || NotApplied(err) != test.lost {
					t.Errorf("the next call gives %v", err)
				}
				if test.lost {
					_, err := stream.Next()
					wantError(t, err, "REVIVE was answered with")
				}
			})
		})
	}
}

func TestInterimAnswersAreSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, m := inMemory(t, onCall(func(x *exchange) {
			x.WriteHeader(http.StatusContinue)
			x.WriteHeader(http.StatusEarlyHints)
			switch x.nth {
			case 1:
				x.WriteHeader(http.StatusAccepted)
			case 2:
				x.answer(http.StatusBadRequest, "the second call is invalid")
			default:
				for x.request.Context().Err() == nil {
					x.WriteHeader(http.StatusProcessing)
					time.Sleep(time.Second)
				}
			}
		}))
		stream := mustSubscribe(t, client)
		if err := stream.Call(t.Context(), revive()); err != nil {
			t.Fatal(err)
		}
		wantError(t, stream.Call(t.Context(), revive()), "400", "the second call is invalid")
		if got := m.connections.Load(); got != 2 {
			t.Errorf("the stream and two calls took %d connections", got)
		}
		wantError(t, stream.Call(t.Context(), revive()), "no answer within 10s")
	})
}

const staleID = "The stream ID 'a' included in this request didn't match the stream ID currently associated with framework ID fw"

func TestForbiddenUpdateKeepsTheStream(t *testing.T) {
	m := startMock(t, onCall(answerWith(403, "Not authorized to register framework")))
	stream := mustSubscribe(t, newClient(t, Config{Address: m.host()}))
	for range 2 {
		wantError(t, stream.Call(t.Context(), &sched.Call{Type: sched.Call_UPDATE_FRAMEWORK}), "Not authorized")
	}
}

func TestCallsThatAreNeverSent(t *testing.T) {
	m := startMock(t, lead)
	client := newClient(t, Config{Address: m.host()})
	dead, gone := deadHost(t), false
	client.dial = func(ctx context.Context, network, host string) (net.Conn, error) {
		if gone {
			host = dead
		}
		return new(net.Dialer).DialContext(ctx, network, host)
	}
	stream := mustSubscribe(t, client)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	errs := []error{
		stream.Call(t.Context(), &sched.Call{}),
		stream.Call(t.Context(), nil),
		stream.Call(t.Context(), &sched.Call{Type: sched.Call_SUBSCRIBE}),
		stream.Call(cancelled, revive()),
	}
	gone = true
	for i, err := range append(errs, stream.Call(t.Context(), revive())) {
		if !NotApplied(err) {
			t.Errorf("call %d gives %v", i, err)
		}
	}
	gone = false
	if err := stream.Call(t.Context(), revive()); err != nil || m.calls.Load() != 1 {
		t.Errorf("got %v after %d calls", err, m.calls.Load())
	}
}

func TestCallsShareAPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, m := inMemory(t, onCall(func(x *exchange) {
			if x.request.Header.Get("Mesos-Stream-Id") != "stream-1" || x.call.GetFrameworkID().GetValue() != "fw" {
				t.Errorf("got %v with %v", &x.call, x.request.Header)
			}
			time.Sleep(time.Second)
			x.answer(http.StatusAccepted, "a body that must be drained")
		}))
		stream, shared, start := mustSubscribe(t, client), revive(), time.Now()
		for range 5 {
			var callers sync.WaitGroup
			for range Connections {
				callers.Go(func() {
					if err := stream.Call(t.Context(), shared); err != nil {
						t.Error(err)
					}
				})
			}
			callers.Wait()
		}
		if took := time.Since(start); took != 5*time.Second || m.connections.Load() != Connections+1 {
			t.Errorf("five rounds took %s and %d connections", took, m.connections.Load())
		}
	})
}

func TestObserve(t *testing.T) {
	leader := startMock(t, onCall(answerWith(500, "")))
	var seen []string
	client := newClient(t, Config{
		Address: startMock(t, redirectTo(leader.location())).host(),
		Observe: func(call sched.Call_Type, took time.Duration, err error) {
			seen = append(seen, fmt.Sprint(call, took > 0, err != nil))
		},
	})
	wantError(t, mustSubscribe(t, client).Call(t.Context(), revive()), "500")
	if want := []string{"SUBSCRIBE true false", "REVIVE true true"}; !slices.Equal(seen, want) {
		t.Errorf("observed %q, want %q", seen, want)
	}
}

func TestClosingTheClientEndsItsStreams(t *testing.T) {
	client := newClient(t, Config{Address: startMock(t, lead).host()})
	stream := mustSubscribe(t, client)
	go client.Close()
	if _, err := stream.Next(); !errors.Is(err, errClosed) {
		t.Errorf("Next gives %v", err)
	}
	if _, err := client.Subscribe(t.Context(), framework()); !errors.Is(err, errClosed) {
		t.Errorf("Subscribe gives %v", err)
	}
}

// BenchmarkCall sets Call against a bare POST by net/http. Both figures include
// the mock master's work.
func BenchmarkCall(b *testing.B) {
	m := startMock(b, lead)
	b.Run("Call", func(b *testing.B) {
		stream, call := mustSubscribe(b, newClient(b, Config{Address: m.host()})), revive()
		b.ReportAllocs()
		for b.Loop() {
			if err := stream.Call(b.Context(), call); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("http.Post", func(b *testing.B) {
		body, _ := revive().Marshal()
		b.ReportAllocs()
		for b.Loop() {
			response, err := m.Client().Post(m.URL+endpoint, protobuf, strings.NewReader(string(body)))
			if err != nil {
				b.Fatal(err)
			}
			response.Body.Close()
		}
	})
}

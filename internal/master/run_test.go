package master

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// recorder is a Handler that writes down what it hears.
type recorder struct {
	heard        []string
	passes       []time.Time
	removed      bool
	onSubscribed func(*Stream)
}

func (r *recorder) Framework() *mesos.FrameworkInfo {
	r.passes = append(r.passes, time.Now())
	info := framework()
	if r.removed {
		info.ID = nil
	}
	return info
}

func (r *recorder) Subscribed(stream *Stream) {
	r.heard = append(r.heard, "subscribed")
	if r.onSubscribed != nil {
		r.onSubscribed(stream)
	}
}

func (r *recorder) Event(event *sched.Event) { r.heard = append(r.heard, event.GetType().String()) }
func (r *recorder) Disconnected(error)       { r.heard = append(r.heard, "disconnected") }
func (r *recorder) Removed()                 { r.heard, r.removed = append(r.heard, "removed"), true }

// inTurn answers the nth SUBSCRIBE with the nth step, and later ones with the last.
func inTurn(steps ...func(*exchange)) func(*exchange) {
	return func(x *exchange) { steps[min(x.nth, len(steps))-1](x) }
}

func streamOf(events ...*sched.Event) func(*exchange) {
	return func(x *exchange) { x.send(subscribed()); x.send(events...) }
}

func TestRun(t *testing.T) {
	failedOver := streamOf(errorEvent("Framework failed over"))
	isRefusal := func(err error) bool { return errors.As(err, new(*RefusedError)) }
	isTakeover := func(err error) bool { return errors.Is(err, ErrTakenOver) }
	tests := map[string]struct {
		serve func(*exchange)
		heard string
		ends  func(error) bool
	}{
		"goes on until refused": {
			inTurn(answerWith(503, ""), streamOf(heartbeat()), lead, streamOf(errorEvent("new words")), leadForAlice),
			"disconnected subscribed HEARTBEAT disconnected subscribed disconnected subscribed ERROR disconnected disconnected", isRefusal,
		},
		"refused in mid-stream": {
			streamOf(errorEvent("Not authorized to register")), "subscribed ERROR disconnected", isRefusal,
		},
		"registers anew": {
			func(x *exchange) {
				if x.call.FrameworkID != nil {
					x.send(errorEvent("Framework has been removed"))
				} else {
					failedOver(x)
				}
			},
			"disconnected removed subscribed ERROR disconnected", isTakeover,
		},
		"taken over": {failedOver, "subscribed ERROR disconnected", isTakeover},
		"a late SUBSCRIBE of ours explains one failover": {
			inTurn((*exchange).hold, failedOver),
			"disconnected subscribed ERROR disconnected subscribed ERROR disconnected", isTakeover,
		},
		"as does one that a proxy gave up on": {
			inTurn(answerWith(504, ""), failedOver),
			"disconnected subscribed ERROR disconnected subscribed ERROR disconnected", isTakeover,
		},
		"but not one that was answered": {
			inTurn(answerWith(503, "No leader elected"), failedOver),
			"disconnected subscribed ERROR disconnected", isTakeover,
		},
		"nor an old one": {
			inTurn((*exchange).hold, func(x *exchange) {
				x.send(subscribed())
				for _, event := range []*sched.Event{heartbeat(), errorEvent("Framework failed over")} {
					time.Sleep(70 * time.Second)
					x.send(event)
				}
			}),
			"disconnected subscribed HEARTBEAT ERROR disconnected", isTakeover,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, _ := inMemory(t, test.serve)
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				var r recorder
				err := client.Run(ctx, &r)
				if heard := strings.Join(r.heard, " "); heard != test.heard || !test.ends(err) {
					t.Errorf("Run gave %v after\n%s, want\n%s", err, heard, test.heard)
				}
			})
		})
	}
}

func TestTakeoverIsSeenWhenACallLearnsOfItFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, m := inMemory(t, func(x *exchange) {
			if !x.isSubscribe() {
				x.answer(http.StatusBadRequest, staleID)
				return
			}
			x.send(subscribed())
			time.Sleep(100 * time.Millisecond)
			x.send(heartbeat(), errorEvent("Framework failed over"))
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		err := client.Run(ctx, &recorder{onSubscribed: func(stream *Stream) {
			wantError(t, stream.Call(ctx, revive()), "didn't match")
			time.Sleep(time.Minute) // a busy handler must not make us miss it either
		}})
		if !errors.Is(err, ErrTakenOver) || m.subscribes.Load() != 1 {
			t.Errorf("got %v after %d subscriptions", err, m.subscribes.Load())
		}
	})
}

func TestHeartbeatsDoNotKeepAReplacedStreamOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := inMemory(t, func(x *exchange) {
			if !x.isSubscribe() {
				x.answer(http.StatusBadRequest, staleID)
				return
			}
			x.send(subscribed())
			for range 10 {
				time.Sleep(300 * time.Millisecond)
				x.send(heartbeat())
			}
		})
		stream, start := mustSubscribe(t, client), time.Now()
		err := stream.Call(t.Context(), revive())
		wantError(t, err, "didn't match")
		for err = nil; err == nil; {
			_, err = stream.Next()
		}
		if took := time.Since(start); took != errorEventWait {
			t.Errorf("the stream ended after %s: %v", took, err)
		}
	})
}

func TestBackOffResetsOnlyAfterAStreamThatLasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const brief = 30
		lasting := func(x *exchange) { x.send(subscribed()); time.Sleep(time.Minute) }
		client, _ := inMemory(t, inTurn(append(slices.Repeat([]func(*exchange){streamOf()}, brief), lasting, leadForAlice)...))
		var r recorder
		wantError(t, client.Run(t.Context(), &r), "401")
		var pauses []time.Duration
		for i := range len(r.passes) - 1 {
			pauses = append(pauses, r.passes[i+1].Sub(r.passes[i]))
		}
		late := pauses[10:brief]
		if pauses[0] >= 100*time.Millisecond || pauses[brief]-time.Minute >= 100*time.Millisecond ||
			slices.Min(late) < 5*time.Second || slices.Max(late) > 15*time.Second || slices.Min(late) == slices.Max(late) {
			t.Errorf("time between passes: %v", pauses)
		}
	})
}

func TestRunFollowsTheRedirectOfACall(t *testing.T) {
	next := startMock(t, lead)
	old := startMock(t, onCall(redirectTo(next.location())))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var leaders []string
	err := newClient(t, Config{Address: old.host()}).Run(ctx, &recorder{onSubscribed: func(stream *Stream) {
		leaders = append(leaders, stream.Leader)
		if stream.Call(ctx, revive()) == nil || len(leaders) > 1 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || !slices.Equal(leaders, []string{old.host(), next.host()}) {
		t.Errorf("got %v after subscribing at %v", err, leaders)
	}
}

func TestRunDoesNotUndoATeardown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		removed := make(chan struct{})
		client, m := inMemory(t, func(x *exchange) {
			if x.isSubscribe() {
				x.send(subscribed())
				<-removed
				return
			}
			close(removed)
			time.Sleep(time.Second)
			x.WriteHeader(http.StatusAccepted)
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		var once sync.Once
		err := client.Run(ctx, &recorder{onSubscribed: func(stream *Stream) {
			go once.Do(func() {
				if err := stream.Call(ctx, &sched.Call{Type: sched.Call_TEARDOWN}); err != nil {
					t.Error(err)
				}
			})
		}})
		if !errors.Is(err, context.DeadlineExceeded) || m.subscribes.Load() != 1 {
			t.Errorf("got %v after %d subscriptions", err, m.subscribes.Load())
		}
	})
}

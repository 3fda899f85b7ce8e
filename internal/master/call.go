package master

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// errorEventWait is how long a replaced stream is read for the ERROR event that
// the master sent before it refused our call.
const errorEventWait = time.Second

// Call sends a call with the stream's framework id, and leaves its argument
// unchanged. It sends it at most once; after an error, ask NotApplied. An answer
// that shows the subscription to be lost closes the stream, and no other
// failure does.
func (s *Stream) Call(ctx context.Context, call *sched.Call) error {
	start := time.Now()
	var err error
	if call.GetType() == sched.Call_TEARDOWN {
		err = s.tearDown(ctx, call)
	} else {
		err = s.send(ctx, call)
	}
	if err != nil {
		err = fmt.Errorf("%s to the master at %s: %w", call.GetType(), s.Leader, err)
	}
	s.client.config.Observe(call.GetType(), time.Since(start), err)
	return err
}

func (s *Stream) send(ctx context.Context, call *sched.Call) error {
	switch {
	case call.GetType() == sched.Call_UNKNOWN: // it would crash the master
		return unsent{errors.New("the call has no type")}
	case call.GetType() == sched.Call_SUBSCRIBE:
		return unsent{errors.New("the stream is subscribed already")}
	case s.callable.Err() != nil:
		return unsent{errClosed}
	case ctx.Err() != nil:
		return unsent{ctx.Err()}
	}
	addressed := *call
	addressed.FrameworkID = s.Subscribed.FrameworkID
	body, err := addressed.Marshal()
	if err != nil {
		return unsent{err}
	}
	err = s.calls.post(ctx, body)
	if answer, ok := errors.AsType[*statusError](err); ok {
		s.closeIfLost(call.GetType(), answer)
	}
	return err
}

func (s *Stream) closeIfLost(call sched.Call_Type, answer *statusError) {
	cause := fmt.Errorf("%s was answered with %w", call, answer)
	switch answer.status {
	case http.StatusTemporaryRedirect:
		// A redirect that comes after its stream has ended may be out of date.
		if leader, err := s.client.redirectTarget(answer); err == nil && s.callable.Err() == nil {
			s.client.setLeader(leader)
		}
		s.end(cause)
	case http.StatusServiceUnavailable:
		s.end(cause)
	case http.StatusUnauthorized:
		// Subscribing again goes on until the token is renewed, and tells the user meanwhile.
		if s.client.config.Token != nil {
			s.end(fmt.Errorf("%w; %s", cause, cureToken))
		}
	case http.StatusForbidden:
		// UPDATE_FRAMEWORK alone can be forbidden on a sound subscription.
		if call != sched.Call_UPDATE_FRAMEWORK || answer.says("Framework is not") {
			s.end(cause)
		}
	case http.StatusBadRequest:
		if answer.says("Framework cannot be found") {
			s.end(cause)
		} else if answer.says("didn't match the stream ID") {
			// Someone has subscribed since. Hanging up now would lose the event
			// that says so, and we would evict a scheduler that has taken over.
			s.stopCalls(cause)
			s.watchdog.finishWithin(errorEventWait)
		}
	}
}

func (s *Stream) tearDown(ctx context.Context, call *sched.Call) error {
	before := <-s.tornDown
	err := s.send(ctx, call)
	s.tornDown <- before || err == nil
	return err
}

// wasTornDown waits for the answer to a TEARDOWN that is under way, since the
// master closes the stream before it answers.
func (s *Stream) wasTornDown() bool {
	tornDown := <-s.tornDown
	s.tornDown <- tornDown
	return tornDown
}

package master

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/access"
)

const (
	protobuf       = "application/x-protobuf"
	streamIDHeader = "Mesos-Stream-Id"

	defaultHeartbeat = 15 * time.Second
	missedHeartbeats = 5
)

// Stream is one subscription. One goroutine calls Next; any number may call
// Call and Close.
type Stream struct {
	// Subscribed is the stream's first event.
	Subscribed *sched.Event_Subscribed
	// Leader is the master's host:port.
	Leader string

	client     *Client
	calls      *pool
	records    *recordReader
	watchdog   *watchdog
	errorEvent error // the meaning of an ERROR event; only Next touches it

	// callable ends, with the reason as its cause, once the master would refuse
	// every call. connected ends with it, or just after if an ERROR event is expected.
	callable, connected context.Context
	stopCalls, hangUp   context.CancelCauseFunc

	// tornDown holds one value, except while a TEARDOWN is under way.
	tornDown chan bool
}

// openStream sends one SUBSCRIBE and waits for its first event.
func (c *Client) openStream(ctx context.Context, host string, body []byte, authenticate bool) (*Stream, error) {
	var credentials access.Credentials
	if authenticate {
		credentials = access.Credentials{Principal: c.config.Principal, Secret: c.config.Secret, Token: c.config.Token}
	}
	s := &Stream{Leader: host, client: c, calls: c.newPool(host, credentials), tornDown: make(chan bool, 1)}
	s.tornDown <- false
	s.connected, s.hangUp = context.WithCancelCause(ctx)
	s.callable, s.stopCalls = context.WithCancelCause(s.connected)
	forget := context.AfterFunc(c.open, s.Close)
	context.AfterFunc(s.connected, func() {
		forget()
		s.calls.closeIdle(true)
	})

	timeout := time.AfterFunc(c.config.CallTimeout, func() { s.end(timeoutError(c.config.CallTimeout)) })
	defer timeout.Stop()
	if err := s.start(credentials, body); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Stream) start(credentials access.Credentials, body []byte) error {
	c := s.client
	header := commonHeader()
	if authorization := credentials.Authorization(); authorization != "" {
		header.Set("Authorization", authorization)
	}
	request := &http.Request{
		Method: http.MethodPost, URL: &url.URL{Scheme: c.address.scheme, Host: s.Leader, Path: c.path()}, Header: header,
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
	response, err := c.newTransport().RoundTrip(request.WithContext(s.connected)) //nolint:bodyclose // ending s.connected closes it
	if err != nil {
		if err = c.explainTransport(s.Leader, err); NotApplied(err) {
			return err
		}
		return unanswered{err}
	}
	if response.StatusCode != http.StatusOK {
		answer := readStatusError(response)
		if answer.status >= http.StatusInternalServerError && !answer.notApplied() {
			return unanswered{answer}
		}
		return answer
	}
	if kind := response.Header.Get("Content-Type"); kind != protobuf {
		return fmt.Errorf("%s answered with %.100q and not a stream of events; %s", s.Leader, kind, cureNotAMaster)
	}
	s.watchdog = newWatchdog(response.Body, c.config.CallTimeout, func(silence time.Duration) {
		s.end(fmt.Errorf("no heartbeat for %s", silence))
	})
	s.records = newRecordReader(s.watchdog)
	first, err := s.read()
	if err != nil {
		return unanswered{err}
	}
	id := response.Header.Get(streamIDHeader)
	switch {
	case first.GetType() == sched.Event_ERROR:
		return c.explainEvent(s.Leader, first.GetError().GetMessage(), false)
	case first.GetType() != sched.Event_SUBSCRIBED || first.GetSubscribed().GetFrameworkID().GetValue() == "":
		return fmt.Errorf("%s began with %s and gave no framework id; %s", s.Leader, first.GetType(), cureNotAMaster)
	case id == "":
		return fmt.Errorf("%s sent no %s header; a proxy in front of the master must pass it on", s.Leader, streamIDHeader)
	}
	s.Subscribed = first.Subscribed
	header = commonHeader()
	header.Set(streamIDHeader, id)
	s.calls.setHeader(header)
	s.watchdog.allow(missedHeartbeats * heartbeatInterval(s.Subscribed))
	return nil
}

func heartbeatInterval(subscribed *sched.Event_Subscribed) time.Duration {
	if seconds := subscribed.GetHeartbeatIntervalSeconds(); seconds > 0 {
		return time.Duration(min(seconds, time.Hour.Seconds()) * float64(time.Second))
	}
	return defaultHeartbeat
}

// Next waits for the next event. It fails if the master stays silent for five
// heartbeats; time spent outside Next does not count. An ERROR event is returned
// like any other, and the call after it says what it means. After an error the
// stream is closed.
func (s *Stream) Next() (*sched.Event, error) {
	if s.connected.Err() != nil {
		return nil, s.reason()
	}
	event, err := s.read()
	if err == nil && event.GetType() == sched.Event_ERROR {
		s.errorEvent = s.client.explainEvent(s.Leader, event.GetError().GetMessage(), true)
		s.Close()
	}
	return event, err
}

func (s *Stream) read() (*sched.Event, error) {
	event := new(sched.Event)
	record, err := s.records.next()
	if errors.Is(err, io.EOF) {
		err = errors.New("the master closed it")
	} else if err == nil {
		if err = event.Unmarshal(record); err != nil {
			err = fmt.Errorf("broken event: %w", err)
		}
	}
	if err != nil {
		s.end(err)
		return nil, s.reason()
	}
	return event, nil
}

// Close ends the subscription, not the framework. Calls under way go on to
// their answers.
func (s *Stream) Close() { s.end(errClosed) }

func (s *Stream) end(cause error) {
	s.stopCalls(cause)
	s.hangUp(cause)
}

// reason says why the stream ended: the master's ERROR event if it sent one, and
// otherwise the first sign of trouble.
func (s *Stream) reason() error {
	if s.errorEvent != nil {
		return s.errorEvent
	}
	return fmt.Errorf("lost the stream from the master at %s: %w", s.Leader, context.Cause(s.callable))
}

// timeoutError is a context.DeadlineExceeded that says how long we waited.
type timeoutError time.Duration

func (e timeoutError) Error() string { return "no answer within " + time.Duration(e).String() }
func (e timeoutError) Unwrap() error { return context.DeadlineExceeded }

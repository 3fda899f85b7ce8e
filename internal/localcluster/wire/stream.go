package wire

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"
	"sync"
)

const (
	maxBacklog = 1 << 30 // unread bytes at which a subscriber is cut off
	maxSpare   = 4 << 20 // the largest buffer worth keeping for reuse
)

// Stream is a subscriber's RecordIO stream. Sending never waits for the
// network, and all that was sent during one write leaves in the next.
type Stream struct {
	codec Codec
	wake  chan struct{}

	mu      sync.Mutex
	backlog []byte
	silent  bool
	closed  bool
	err     error // why the connection must break
}

// NewStream returns a stream that buffers until it is served.
func NewStream(codec Codec) *Stream {
	return &Stream{codec: codec, wake: make(chan struct{}, 1)}
}

// Send encodes the event at once, so the caller may go on to change it.
func (s *Stream) Send(event Message) {
	s.change(func() {
		switch {
		case s.silent:
		case len(s.backlog) > maxBacklog:
			s.err = errors.New("the subscriber left 1 GiB of events unread")
		default:
			s.err = s.encode(event)
		}
	})
}

func (s *Stream) encode(event Message) (err error) {
	var record []byte
	if s.codec == JSON {
		record, err = encodeJSON(event)
	} else {
		record, err = event.Marshal()
	}
	s.append(record)
	return err
}

func (s *Stream) append(record []byte) {
	s.backlog = append(strconv.AppendInt(s.backlog, int64(len(record)), 10), '\n')
	s.backlog = append(s.backlog, record...)
}

// Corrupt sends a record that neither codec can decode.
func (s *Stream) Corrupt() { s.change(func() { s.append(bytes.Repeat([]byte{0xff}, 12)) }) }

// Silence discards all later events, and leaves the connection open.
func (s *Stream) Silence() { s.change(func() { s.silent = true }) }

// Close ends the stream cleanly, after what has been sent.
func (s *Stream) Close() { s.change(func() { s.closed = true }) }

// Break cuts the connection, and loses what has not been written.
func (s *Stream) Break() { s.change(func() { s.err = errors.New("the stream was cut on request") }) }

func (s *Stream) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.err != nil {
		return
	}
	apply()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Serve writes the stream until either side ends it. After an error the caller
// must abort the connection.
func (s *Stream) Serve(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", string(s.codec))
	controller := http.NewResponseController(w)
	if err := controller.Flush(); err != nil {
		return err
	}
	var batch []byte
	for {
		select {
		case <-r.Context().Done():
			return nil
		case <-s.wake:
		}
		if cap(batch) > maxSpare {
			batch = nil
		}
		s.mu.Lock()
		batch, s.backlog = s.backlog, batch[:0]
		closed, err := s.closed, s.err
		s.mu.Unlock()
		if err != nil {
			return err
		}
		if _, err := w.Write(batch); err != nil || closed {
			return err
		}
		if err := controller.Flush(); err != nil {
			return err
		}
	}
}

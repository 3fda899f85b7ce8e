package api

import (
	"io"
	"net/http"
	"time"
)

const (
	// stallLimit is how long one read from a client, or one write to it, may take.
	stallLimit = 30 * time.Second
	// discardLimit is how long net/http may wait for the rest of a body that the
	// handler has left unread, as when it refuses. The answer waits for that too.
	discardLimit = time.Second
)

// withStallLimit drops a client that stops sending or reading. The timeouts of
// http.Server bound a whole request, which would cut long logs and large uploads.
//
// Setting a deadline fails only on a dead connection, which the read or write then reports.
func withStallLimit(limit time.Duration, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if r.ContentLength != 0 {
			_ = control.SetReadDeadline(time.Now().Add(discardLimit))
			r = r.WithContext(r.Context()) // a copy, since the server inspects the Body of its own
			r.Body = &stallReader{r.Body, control, limit}
		}
		next.ServeHTTP(&stallWriter{w, control, limit}, r)
		_ = control.SetWriteDeadline(time.Now().Add(limit)) // for what is still buffered
	})
}

type stallReader struct {
	io.ReadCloser
	control *http.ResponseController
	limit   time.Duration
}

func (r *stallReader) Read(p []byte) (int, error) {
	_ = r.control.SetReadDeadline(time.Now().Add(r.limit))
	n, err := r.ReadCloser.Read(p)
	switch err {
	case nil:
		_ = r.control.SetReadDeadline(time.Now().Add(discardLimit)) // in case the handler reads no further
	case io.EOF:
		_ = r.control.SetReadDeadline(time.Time{}) // or it would cancel the request's context
	}
	return n, err
}

type stallWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	limit   time.Duration
}

func (w *stallWriter) Write(p []byte) (int, error) {
	defer w.startClock()()
	return w.ResponseWriter.Write(p)
}

func (w *stallWriter) FlushError() error {
	defer w.startClock()()
	return w.control.Flush()
}

func (w *stallWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// startClock sets the deadline for one write. It must be lifted afterwards, since
// HTTP/2 ends a stream at its deadline even if no write is under way.
func (w *stallWriter) startClock() (stop func()) {
	_ = w.control.SetWriteDeadline(time.Now().Add(w.limit))
	return func() { _ = w.control.SetWriteDeadline(time.Time{}) }
}

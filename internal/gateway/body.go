package gateway

import (
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	// firstBuffer and growth tie a buffer to the bytes that have arrived, not to
	// Content-Length: a promise of a large body must not cost us one.
	firstBuffer = 32 << 10
	growth      = 8
	// smallBody is the largest buffer that may use the last eighth of the
	// budget, so that a few large uploads cannot shut everyone else out.
	smallBody = firstBuffer * growth
	// headroom lets a longer name of a model replace a shorter one without a copy of the body.
	headroom = 512
	// discardLimit is how long net/http may wait for the rest of a body that is
	// left unread, as after a refusal. The answer waits for that too.
	discardLimit = time.Second
)

// budget bounds the bytes of all bodies that are held at once.
type budget struct {
	limit int
	mu    sync.Mutex
	used  int
}

// resize changes one holder's share. It never waits for room, since holders that wait for each other would be stuck.
func (b *budget) resize(from, to int) bool {
	limit := b.limit
	if to > smallBody {
		limit -= limit / 8
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if to > from && b.used-from+to > limit {
		return false
	}
	b.used += to - from
	return true
}

// body is a request's body, held within the budget.
type body struct {
	bytes    []byte
	budget   *budget
	pool     *bodyPool
	share    int
	released sync.Once
}

func (b *body) release() {
	b.released.Do(func() {
		b.budget.resize(b.share, 0)
		b.bytes = nil
	})
}

// recycle is release for a body that nothing reads any more.
func (b *body) recycle() {
	b.released.Do(func() {
		b.budget.resize(b.share, 0)
		b.pool.put(b.bytes)
		b.bytes = nil
	})
}

func (b *body) grow(size int) bool {
	if !b.budget.resize(b.share, size) {
		return false
	}
	outgrown := b.bytes
	b.share, b.bytes = size, append(b.pool.get(size+headroom), outgrown...)
	b.pool.put(outgrown)
	return true
}

// withDiscardLimit covers every request that is answered without its body being read.
func withDiscardLimit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Body != http.NoBody {
			expectNoMore(http.NewResponseController(w))
		}
		next.ServeHTTP(w, r)
	})
}

func expectNoMore(connection *http.ResponseController) {
	_ = connection.SetReadDeadline(time.Now().Add(discardLimit)) // it fails only on a closed connection
}

// read takes in the whole body, since the model may be its last key.
func (b *body) read(w http.ResponseWriter, r *http.Request, limit int, patience time.Duration) *failure {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		w.Header().Set("Accept-Encoding", "identity")
		return compressed.errorf("the body has the Content-Encoding %.40q; send it uncompressed", encoding)
	}
	if r.ContentLength > int64(limit) {
		return overLimit(limit)
	}
	largest := limit + 1 // the further byte tells the end of a body from more of it
	if r.ContentLength >= 0 {
		largest = int(r.ContentLength) + 1
	}
	connection, started := http.NewResponseController(w), time.Now()
	for {
		if len(b.bytes) == b.share && !b.grow(min(largest, max(firstBuffer, b.share*growth))) {
			expectNoMore(connection)
			return overloaded.errorf("the gateway holds as many requests as --gateway-max-buffered allows; try again")
		}
		// The server lifts this deadline when the body ends. Setting it fails only on a closed connection, as the read then does.
		if r.Body != http.NoBody {
			_ = connection.SetReadDeadline(started.Add(min(time.Since(started)+patience, uploadPatiences*patience)))
		}
		n, err := r.Body.Read(b.bytes[len(b.bytes):b.share])
		b.bytes = b.bytes[:len(b.bytes)+n]
		switch {
		case len(b.bytes) > limit:
			expectNoMore(connection)
			return overLimit(limit)
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return slowClient.errorf("the body came too slowly; send it within %v, with no pause of %v", uploadPatiences*patience, patience)
		case err != nil:
			expectNoMore(connection)
			return badRequest.errorf("cannot read the body: %v", err)
		}
	}
}

func overLimit(limit int) *failure {
	return tooLarge.errorf("the body is larger than %s, the limit that --gateway-max-body sets", humanize.IBytes(uint64(limit)))
}

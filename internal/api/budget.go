package api

import (
	"net/http"
	"sync"

	"example.com/mesos-scheduler/internal/limits"
)

// bodySize is what a JSON body costs once it is decoded. Bytes alone do not
// tell, since an entry of three bytes may become a struct of a hundred.
type bodySize struct {
	bytes int
	// items are the entries of the lists named "each", and entries those of all other lists and objects.
	items, entries int
}

func (s bodySize) plus(t bodySize) bodySize {
	return bodySize{s.bytes + t.bytes, s.items + t.items, s.entries + t.entries}
}

func (s bodySize) minus(t bodySize) bodySize { return s.plus(bodySize{-t.bytes, -t.items, -t.entries}) }

func (s bodySize) within(limit bodySize) bool {
	return s.bytes <= limit.bytes && s.items <= limit.items && s.entries <= limit.entries
}

// budget bounds the JSON bodies that are held at once.
type budget struct {
	// limit is for all bodies together. Those within small may also use
	// reserve, so that one large submission does not shut out everyone else.
	limit, small, reserve bodySize

	mu   sync.Mutex
	held bodySize
}

// newBudget has room for one submission of the largest size.
func newBudget() *budget {
	return &budget{
		limit:   bodySize{maxSubmission, limits.Tasks, maxEntries},
		small:   bodySize{maxOtherJSON, 50_000, 50_000},
		reserve: bodySize{16 * maxOtherJSON, 500_000, 500_000},
	}
}

// grow raises one body's share. If there is no room it refuses, and takes back
// the share at once, so that of several large bodies one always gets through.
// It never waits, since bodies that wait for each other's room would be stuck.
func (b *budget) grow(share *bodySize, to bodySize) error {
	limit := b.limit
	if to.within(b.small) {
		limit = limit.plus(b.reserve)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held, *share = b.held.minus(*share), bodySize{}
	if !b.held.plus(to).within(limit) {
		return refusal(http.StatusServiceUnavailable, "the server holds as many requests as it has room for; try again")
	}
	b.held, *share = b.held.plus(to), to
	return nil
}

func (b *budget) release(share bodySize) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held = b.held.minus(share)
}

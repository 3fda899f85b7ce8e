package api

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// probePatience is how long a peer may take to say that it is there.
const probePatience = 2 * time.Second

// servers are the peers that a client may ask. With only one, it sends no request of its own.
type servers struct {
	urls   []string
	client *http.Client
	// chosen is nil until the first request, and after one that has failed.
	chosen atomic.Pointer[string]
}

// probe returns the status of a path that needs no token, or 0.
func (s *servers) probe(ctx context.Context, url string) int {
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// choose takes the first peer to say that it has a ready leader, or else the first to answer at all.
func (s *servers) choose(ctx context.Context) string {
	if len(s.urls) == 1 {
		return s.urls[0]
	}
	if chosen := s.chosen.Load(); chosen != nil {
		return *chosen
	}
	type answer struct {
		url    string
		status int
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan answer, len(s.urls))
	for _, url := range s.urls {
		go func() { answers <- answer{url, s.probe(ctx, url+"/readyz")} }()
	}
	best := answer{url: s.urls[0]}
	for i := 0; i < len(s.urls) && best.status != http.StatusOK; i++ {
		if next := <-answers; next.status == http.StatusOK || (best.status == 0 && next.status != 0) {
			best = next
		}
	}
	s.chosen.Store(&best.url)
	return best.url
}

func (s *servers) chooseAgain() { s.chosen.Store(nil) }

// watch returns the context of a request, which ends if its peer freezes or is cut off. Nothing else would tell.
func (s *servers) watch(ctx context.Context, url string) (_ context.Context, stop func()) {
	if len(s.urls) == 1 {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for ticks := time.Tick(probePatience); ; {
			select {
			case <-ticks:
				if s.probe(ctx, url+"/healthz") == 0 {
					cancel(fmt.Errorf("%s has gone silent: %w", url, os.ErrDeadlineExceeded))
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

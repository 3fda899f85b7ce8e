// Package events shows the record of who did what, and of what became of jobs.
// The core writes each event into the commit of its cause. From there on they
// are read from the store alone, by users and by the webhook, and take no memory.
package events

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"example.com/mesos-scheduler/internal/limits"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/status"
)

const (
	// An event is kept for keptFor, unless mostKept later ones push it out.
	keptFor  = 90 * 24 * time.Hour
	mostKept = 1_000_000

	defaultPage = 100
)

// Log is the stored events. It is safe for concurrent use.
type Log struct {
	store  *store.Store
	logger *slog.Logger

	mu sync.Mutex
	// grown is closed and replaced after each commit that has events.
	grown chan struct{}
}

// NewLog returns the log in a store.
func NewLog(s *store.Store, logger *slog.Logger) *Log {
	return &Log{store: s, logger: logger, grown: make(chan struct{})}
}

// Stored logs the events of a commit, and wakes those who wait for one.
func (l *Log) Stored(events []record.Event) {
	if len(events) == 0 {
		return
	}
	for i := range events {
		e := &events[i]
		attrs := []slog.Attr{slog.Uint64("id", e.ID), slog.String("kind", string(e.Kind))}
		if e.User != "" {
			attrs = append(attrs, slog.String("user", e.User))
		}
		if e.Name != "" {
			attrs = append(attrs, slog.String("name", e.Name), slog.String("owner", e.Owner))
		}
		if e.JobID != 0 {
			attrs = append(attrs, slog.Uint64("job_id", e.JobID))
		}
		l.logger.LogAttrs(context.Background(), slog.LevelInfo, "event", append(attrs, slog.String("text", e.Text))...)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.grown)
	l.grown = make(chan struct{})
}

func (l *Log) nextGrowth() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.grown
}

// Read returns a page of events. It is empty if the filter's wait runs out.
func (l *Log) Read(ctx context.Context, filter status.EventFilter) (status.EventPage, error) {
	filter.Limit = min(cmp.Or(max(filter.Limit, 0), defaultPage), limits.Page)
	timeout := time.After(filter.Wait)
	for {
		grown := l.nextGrowth()
		page, err := l.store.Events(filter)
		if err != nil || len(page.Events) > 0 || filter.After == nil {
			return page, err
		}
		select {
		case <-grown:
			filter.After = &page.Next
		case <-timeout:
			return page, nil
		case <-ctx.Done():
			return page, context.Cause(ctx)
		}
	}
}

// Prune forgets the events that need no longer be kept.
func (l *Log) Prune(now time.Time) error { return l.store.PruneEvents(now.Add(-keptFor), mostKept) }

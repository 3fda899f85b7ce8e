package scheduler

import (
	"context"
	"log/slog"

	"example.com/mesos-scheduler/internal/events"
	"example.com/mesos-scheduler/status"
)

func (s *Scheduler) openEvents() error {
	if s.config.WebhookURL != "" {
		if err := events.CheckWebhookURL(s.config.WebhookURL); err != nil {
			return invalidf("%v", err)
		}
	}
	logger := s.config.Logger
	if !s.config.LogEvents {
		logger = slog.New(slog.DiscardHandler)
	}
	s.events = events.NewLog(s.store, logger)
	webhook, err := s.events.OpenWebhook(events.WebhookConfig{URL: s.config.WebhookURL, DashboardURL: s.config.WebURL,
		Logger: s.config.Logger, Metrics: s.config.Metrics})
	if webhook != nil {
		s.workers.Go(func() {
			if s.hold.awaitFree(s.ctx) {
				webhook.Run(s.ctx)
			}
		})
	}
	return err
}

// Events returns a page of the record of who did what, and of what became of jobs.
// Events are kept for 90 days, even if their job is deleted.
func (s *Scheduler) Events(ctx context.Context, filter status.EventFilter) (status.EventPage, error) {
	if err := s.Err(); err != nil {
		return status.EventPage{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.ctx, func() { cancel(s.Err()) })()
	return s.events.Read(ctx, filter)
}

package events

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"syscall"
	"time"

	"example.com/mesos-scheduler/internal/limits"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

const (
	postTimeout  = 15 * time.Second
	firstPause   = time.Second
	longestPause = 5 * time.Minute
)

// WebhookConfig sets up a [Webhook].
type WebhookConfig struct {
	// URL is a secret, so no error and no line of the log has any part of it. If it is empty, the webhook is off.
	URL string
	// DashboardURL, if set, gives each message a link to its job.
	DashboardURL string
	Logger       *slog.Logger
	Metrics      *metrics.Scheduler
}

// Webhook posts the events that need a person, in order and at least once. The
// store is its queue, so a receiver that is down costs no memory and holds up nothing else.
type Webhook struct {
	config WebhookConfig
	log    *Log
	client http.Client
	// cursor is the id of the last event that has been dealt with.
	cursor uint64
}

// CheckWebhookURL returns an error, which does not quote it, if no message could be posted to a URL.
func CheckWebhookURL(text string) error {
	if parsed, err := url.Parse(text); err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return errors.New("the webhook must be a URL that starts with https:// or http://, and nothing else")
	}
	return nil
}

// OpenWebhook goes on from the stored cursor, or if the webhook was off, from
// the latest event. It must be called before any commit. It returns nil if the webhook is off.
func (l *Log) OpenWebhook(config WebhookConfig) (*Webhook, error) {
	cursor, err := l.store.WebhookCursor()
	switch {
	case err != nil || (config.URL == "" && cursor == nil):
		return nil, err
	case config.URL == "":
		config.Logger.Info("the webhook is now off; what it has not posted yet, it never will")
		return nil, l.store.SetWebhookCursor(nil)
	case cursor == nil:
		latest, err := l.store.Events(status.EventFilter{Limit: 1})
		if cursor = &latest.Next; err == nil {
			err = l.store.SetWebhookCursor(cursor)
		}
		if err != nil {
			return nil, err
		}
	}
	// A redirect would turn the POST into a GET, whose success would lose the event.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Webhook{config: config, log: l, cursor: *cursor,
		client: http.Client{Timeout: postTimeout, CheckRedirect: stay, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}}}, nil
}

// Run posts events until the context ends.
func (w *Webhook) Run(ctx context.Context) {
	defer w.client.CloseIdleConnections()
	for ctx.Err() == nil {
		if err := w.postNextPage(ctx); err != nil && ctx.Err() == nil {
			w.config.Logger.Warn("the webhook cannot use the state", "error", err)
			sleep(ctx, time.Minute)
		}
	}
}

func (w *Webhook) postNextPage(ctx context.Context) error {
	page, err := w.log.Read(ctx, status.EventFilter{After: new(w.cursor), Limit: limits.Page, Wait: time.Hour})
	if err != nil {
		return err
	}
	for _, e := range page.Events {
		if !e.Kind.NeedsPerson() {
			continue // a restart passes over it again, which is cheaper than a write
		}
		if w.deliver(ctx, e) != nil {
			return ctx.Err()
		}
		w.cursor = e.ID
		if err := w.log.store.SetWebhookCursor(&e.ID); err != nil {
			return err
		}
	}
	w.cursor = page.Next
	return nil
}

// deliver tries until the receiver has taken the event, or the context ends.
func (w *Webhook) deliver(ctx context.Context, e status.Event) error {
	w.config.Metrics.WebhookWaits(e.Time)
	defer w.config.Metrics.WebhookWaits(time.Time{})
	for pause, tries := firstPause, 1; ; pause, tries = min(2*pause, longestPause), tries+1 {
		retryAfter, err := w.post(ctx, messageOf(e, w.config.DashboardURL))
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if w.config.Metrics.WebhookPosted(err == nil); err == nil {
			if tries > 1 {
				w.config.Logger.Info("the webhook takes events again", "event", e.ID, "tries", tries)
			}
			return nil
		}
		wait := min(max(pause, retryAfter), longestPause)
		w.config.Logger.Warn("cannot post to the webhook", "event", e.ID, "cause", err, "next_try_in", wait)
		sleep(ctx, wait)
	}
}

// post returns an error in our own words. Those of net/http quote the URL or its host, and so may an answer.
func (w *Webhook) post(ctx context.Context, m message) (retryAfter time.Duration, _ error) {
	body, err := json.Marshal(m)
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.config.URL, bytes.NewReader(body))
	if err != nil {
		return 0, errors.New("its URL is malformed")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := w.client.Do(request)
	if err != nil {
		return 0, withoutAddress(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // so that the connection is used again
	if code := response.StatusCode; code < 200 || code > 299 {
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		return time.Duration(seconds) * time.Second, fmt.Errorf("it answers %d %s", code, http.StatusText(code))
	}
	return 0, nil
}

func withoutAddress(err error) error {
	if _, is := errors.AsType[*net.DNSError](err); is {
		return errors.New("its host name does not resolve")
	}
	if _, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return errors.New("its certificate is not trusted, or not for its name")
	}
	if errno, is := errors.AsType[syscall.Errno](err); is {
		return errno
	}
	if failure, is := errors.AsType[net.Error](err); is && failure.Timeout() {
		return fmt.Errorf("no answer within %v", postTimeout)
	}
	return errors.New("the connection broke, or it speaks another protocol than its URL says")
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

package events

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/status"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLog(t *testing.T) *Log {
	s, err := store.Open(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return NewLog(s, slog.New(slog.DiscardHandler))
}

func commit(t *testing.T, l *Log, events ...record.Event) {
	check(t, l.store.Commit(&record.Writes{Events: events}))
	l.Stored(events)
}

// summary gives a page's ids, whether there are more, and its next.
func summary(t *testing.T, l *Log, filter status.EventFilter) string {
	page, err := l.Read(t.Context(), filter)
	check(t, err)
	var ids []uint64
	for _, e := range page.Events {
		ids = append(ids, e.ID)
	}
	return fmt.Sprint(ids, page.More, page.Next)
}

func TestPages(t *testing.T) {
	l := newLog(t)
	commit(t, l, record.Event{JobID: 1, Owner: "ann", Name: "train"}, record.Event{JobID: 2, Owner: "bob", Name: "train"},
		record.Event{JobID: 11, Owner: "ann", Name: "train2"}, record.Event{JobID: 1, Owner: "ann", Name: "train"}, record.Event{})
	for _, c := range []struct {
		filter status.EventFilter
		want   string
	}{
		{status.EventFilter{}, "[1 2 3 4 5] false 5"},
		{status.EventFilter{Limit: 2}, "[4 5] true 5"},
		{status.EventFilter{Limit: 2, Before: 4}, "[2 3] true 3"},
		{status.EventFilter{Limit: 2, Before: 3}, "[1 2] false 2"},
		{status.EventFilter{Before: 1}, "[] false 0"},
		{status.EventFilter{Limit: 2, After: new(uint64(0))}, "[1 2] true 2"},
		{status.EventFilter{Limit: 2, After: new(uint64(3))}, "[4 5] false 5"},
		{status.EventFilter{After: new(uint64(99))}, "[] false 5"},
		{status.EventFilter{Job: "train"}, "[1 2 4] false 5"},
		{status.EventFilter{Job: "train2"}, "[3] false 5"},
		{status.EventFilter{Job: "ann/train", After: new(uint64(1))}, "[4] false 5"},
		{status.EventFilter{Job: "1"}, "[1 4] false 5"},
		{status.EventFilter{Job: "tra"}, "[] false 5"},
		{status.EventFilter{Job: "train\x00"}, "[] false 5"},
	} {
		if got := summary(t, l, c.filter); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.filter, got, c.want)
		}
	}
}

func TestOldEventsGoAndTheirIDsAreNotUsedAgain(t *testing.T) {
	l, now := newLog(t), time.Now()
	commit(t, l, slices.Repeat([]record.Event{{Name: "a", Time: now.Add(-keptFor - time.Hour)}}, 2500)...)
	commit(t, l, slices.Repeat([]record.Event{{Name: "a", Time: now.Add(-keptFor + time.Hour)}}, 3)...)
	expect := func(want string) {
		t.Helper()
		for _, job := range []string{"", "a"} {
			if got := summary(t, l, status.EventFilter{Job: job}); got != want {
				t.Errorf("the events of %q are %s, want %s", job, got, want)
			}
		}
	}
	check(t, l.Prune(now))
	expect("[2501 2502 2503] false 2503")
	check(t, l.store.PruneEvents(time.Time{}, 2))
	expect("[2502 2503] false 2503")
	check(t, l.Prune(now.Add(keptFor)))
	check(t, l.store.Compact())
	commit(t, l, record.Event{Name: "a"})
	expect("[2504] false 2504")
}

func TestWebhook(t *testing.T) {
	l := newLog(t)
	posted, answers := make(chan message), make(chan int)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var m message
		if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
			t.Errorf("%s: %v", r.Method, err)
		}
		select {
		case posted <- m:
			w.Header().Set("Location", "/elsewhere")
			if code := <-answers; code != 0 {
				http.Error(w, r.URL.String(), code)
			} else {
				<-r.Context().Done()
			}
		case <-r.Context().Done():
		}
	}))
	defer receiver.Close()
	var logged bytes.Buffer
	config := WebhookConfig{URL: receiver.URL + "/s3cret", Logger: slog.New(slog.NewTextHandler(&logged, nil)), Metrics: metrics.NewScheduler(nil)}
	start := func() (stop func()) {
		webhook, err := l.OpenWebhook(config)
		check(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan struct{})
		go func() { defer close(done); webhook.Run(ctx) }()
		return func() { cancel(); <-done }
	}
	fail := func(name string) {
		commit(t, l, record.Event{Kind: status.EventSubmit, Name: name}, record.Event{Kind: status.EventJobFailed, Name: name})
	}
	const noAnswer = 0
	expect := func(name string, answer int) {
		t.Helper()
		if m := <-posted; m.Event.Name != name || m.Event.Kind != status.EventJobFailed || !strings.Contains(m.Text, name) {
			t.Errorf("got %+v, want the failure of %s", m, name)
		}
		answers <- answer
	}

	fail("before-it-was-on")
	stop := start()
	fail("first")
	expect("first", http.StatusFound)
	fail("second")
	expect("first", http.StatusOK)
	expect("second", noAnswer)
	stop()

	stop = start()
	expect("second", noAnswer)
	stop()

	_, err := l.OpenWebhook(WebhookConfig{Logger: config.Logger})
	check(t, err)
	fail("while-it-was-off")
	stop = start()
	fail("third")
	expect("third", noAnswer)
	stop()

	if log := logged.String(); !strings.Contains(log, "it answers 302 Found") || strings.Contains(log, "s3cret") {
		t.Errorf("the log has:\n%s", log)
	}
}

func TestFailuresDoNotQuoteTheURL(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	untrusted.StartTLS()
	defer untrusted.Close()
	closed := httptest.NewServer(nil)
	closed.Close()
	for url, want := range map[string]string{closed.URL: "connection refused", untrusted.URL: "its certificate is not trusted, or not for its name"} {
		webhook, err := newLog(t).OpenWebhook(WebhookConfig{URL: url + "/s3cret"})
		check(t, err)
		if _, err := webhook.post(t.Context(), message{}); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestUsersTextStaysTextInAChat(t *testing.T) {
	m := messageOf(status.Event{JobID: 7, Name: "www.example.com", Owner: "ann", Text: "failed: <!here> @all [a](b) `c`"}, "https://dashboard")
	want := "`www.\u200bexample.\u200bcom` (job 7 of `ann`): failed: ‹!here› @\u200ball (a)(b) 'c'\nhttps://dashboard/jobs/7"
	if m.Text != want {
		t.Errorf("got  %q\nwant %q", m.Text, want)
	}
}

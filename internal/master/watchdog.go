package master

import (
	"io"
	"sync"
	"time"
)

// watchdog is a reader that calls onSilence when a Read has waited too long. Its
// clock runs only inside Read, so neither a slow consumer nor a large event
// that is still arriving looks like a silent master.
type watchdog struct {
	reader io.Reader
	timer  *time.Timer

	mu        sync.Mutex
	patience  time.Duration
	finishing bool      // set by finishWithin: patience is for all reads together
	since     time.Time // start of the Read under way, or zero
}

func newWatchdog(reader io.Reader, patience time.Duration, onSilence func(silence time.Duration)) *watchdog {
	w := &watchdog{reader: reader, patience: patience}
	w.timer = time.AfterFunc(patience, func() {
		w.mu.Lock()
		silence := w.patience
		w.mu.Unlock()
		onSilence(silence)
	})
	w.timer.Stop()
	return w
}

func (w *watchdog) Read(p []byte) (int, error) {
	w.mu.Lock()
	w.startTimer()
	w.mu.Unlock()

	n, err := w.reader.Read(p)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Stop()
	if w.finishing {
		w.patience -= time.Since(w.since)
	}
	w.since = time.Time{}
	return n, err
}

func (w *watchdog) startTimer() {
	w.since = time.Now()
	w.timer.Reset(w.patience)
}

// allow sets how long each later Read may wait.
func (w *watchdog) allow(patience time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.patience = patience
}

// finishWithin bounds all the waiting that is left, the current Read's too.
func (w *watchdog) finishWithin(total time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.finishing {
		return
	}
	w.finishing, w.patience = true, min(w.patience, total)
	if !w.since.IsZero() {
		w.startTimer()
	}
}

package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"example.com/mesos-scheduler/internal/plain"
)

// screen shares standard error between the progress bar and all else that a run prints.
type screen struct {
	terminal bool
	// taskOutput is where the standard output of tasks goes.
	taskOutput *os.File

	mu       sync.Mutex
	progress *mpb.Progress // nil without a bar
	bars     []*drawnBar
}

func newScreen(keepStdoutFree bool) *screen {
	s := &screen{terminal: term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb", taskOutput: os.Stdout}
	if keepStdoutFree {
		s.taskOutput = os.Stderr
	}
	return s
}

// Write puts whole lines above the bar.
func (s *screen) Write(lines []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.progress != nil {
		return s.progress.Write(lines)
	}
	return os.Stderr.Write(lines)
}

func (s *screen) say(format string, args ...any) { s.sayLine(fmt.Sprintf(format, args...)) }

func (s *screen) sayLine(line string) { fmt.Fprintln(s, plain.Line(line)) }

const barWidth = 20

// bar is one line of progress.
type bar struct {
	done, total int
	caption     string
}

// drawnBar is a line of the terminal, whose caption another goroutine reads.
type drawnBar struct {
	*mpb.Bar
	caption atomic.Pointer[string]
}

// showBars replaces the bars that are shown.
func (s *screen) showBars(bars ...bar) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.progress == nil {
		s.progress = mpb.New(mpb.WithOutput(os.Stderr))
	}
	s.dropBars(len(bars))
	columns, _, _ := term.GetSize(int(os.Stderr.Fd()))
	for i, b := range bars {
		if room := columns - barWidth - 3; len(bars) > 1 && room > 0 && len(b.caption) > room {
			b.caption = b.caption[:room-1] + "…" // or its bar would shrink, out of line with the others. Names are ASCII.
		}
		if i == len(s.bars) {
			s.bars = append(s.bars, s.drawBar())
		}
		s.bars[i].caption.Store(&b.caption)
		s.bars[i].SetTotal(int64(b.total), false)
		s.bars[i].SetCurrent(int64(b.done))
	}
}

func (s *screen) drawBar() *drawnBar {
	b := &drawnBar{}
	b.caption.Store(new(""))
	b.Bar = s.progress.New(0, mpb.BarStyle().Lbound("").Rbound("").Filler("━").Tip("━").Padding("·"), mpb.BarWidth(barWidth),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *b.caption.Load() })))
	return b
}

func (s *screen) dropBars(keep int) {
	for ; len(s.bars) > keep; s.bars = s.bars[:len(s.bars)-1] {
		s.bars[len(s.bars)-1].Abort(true)
	}
}

func (s *screen) stopBar() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.progress != nil {
		s.dropBars(0)
		s.progress.Wait()
		s.progress = nil
	}
}

// eraseEcho removes the "^C" that a terminal prints, which would shift the bar.
func (s *screen) eraseEcho() {
	if s.terminal {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

// logWriter returns a writer for one log of a task. To a file or pipe it writes
// byte for byte; on a terminal, control characters are shown and not obeyed.
func (s *screen) logWriter(to *os.File) (w io.Writer, done func()) {
	if !term.IsTerminal(int(to.Fd())) {
		return to, func() {}
	}
	lines := &lineWriter{to: to}
	if s.terminal {
		lines.to = s
	}
	safe := plain.Writer(lines)
	return safe, func() {
		_ = safe.Close()
		lines.flush()
	}
}

// lineWriter holds back an unfinished line, which the bar would overwrite.
type lineWriter struct {
	to      io.Writer
	pending []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	const longestLine = 64 << 10
	w.pending = append(w.pending, p...)
	if end := bytes.LastIndexByte(w.pending, '\n') + 1; end > 0 {
		if _, err := w.to.Write(w.pending[:end]); err != nil {
			return 0, err
		}
		w.pending = append(w.pending[:0], w.pending[end:]...)
	}
	if len(w.pending) > longestLine {
		w.flush()
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.pending) > 0 {
		_, _ = w.to.Write(append(w.pending, '\n'))
		w.pending = w.pending[:0]
	}
}

func (s *screen) logger(level slog.Level) *slog.Logger {
	return slog.New(screenHandler{screen: s, level: level})
}

// screenHandler prints the scheduler's log in the style of the run's other lines.
type screenHandler struct {
	screen *screen
	level  slog.Level
	attrs  string
}

func (h screenHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }
func (h screenHandler) WithGroup(string) slog.Handler                    { return h }

func (h screenHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.attrs += fmt.Sprintf(" (%s: %v)", attr.Key, attr.Value)
	}
	return h
}

func (h screenHandler) Handle(_ context.Context, record slog.Record) error {
	record.Attrs(func(attr slog.Attr) bool {
		h = h.WithAttrs([]slog.Attr{attr}).(screenHandler)
		return true
	})
	prefix := ""
	if record.Level >= slog.LevelWarn {
		prefix = "warning: "
	}
	h.screen.say("%s%s%s", prefix, record.Message, h.attrs)
	return nil
}

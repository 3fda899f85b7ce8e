package sandbox

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
)

// WithoutMesosLines returns a writer that passes a sandbox's stderr on to w
// without the log lines of Mesos's executor, fetcher and containerizer, or the trees of
// processes that the executor draws when it kills. It finds them in the
// middle of a line too, where they land if the task wrote no newline. It holds
// back only what may be the start of one, under 100 bytes, until the next Write
// or Close. Close does not close w.
func WithoutMesosLines(w io.Writer) io.WriteCloser { return &lineFilter{w: w} }

type lineFilter struct {
	w        io.Writer
	held     []byte
	kept     []byte // reused, so that one Write here is one Write to w
	dropping bool   // inside a message of Mesos
	began    bool   // the task has written something
	message  []byte // what has been dropped of it
}

// maxMessage is where glog cuts a message short.
const maxMessage = 30000

// drop consumes text up to a line's end, and stops dropping if the message ends there.
func (f *lineFilter) drop(text []byte) (rest []byte) {
	line, rest, ended := bytes.Cut(text, []byte("\n"))
	f.message = append(f.message, line[:min(len(line), max(0, maxMessage-len(f.message)))]...)
	if !ended {
		return nil
	}
	f.message = append(f.message, '\n')
	if isWhole(f.message) || len(f.message) >= maxMessage {
		f.dropping, f.message = false, f.message[:0]
	}
	return rest
}

// isWhole reports whether a message of Mesos ends with these lines. Only its first line has a header.
func isWhole(message []byte) bool {
	first, rest, _ := bytes.Cut(message, []byte("\n"))
	firstEnds := func(words string) bool { return bytes.HasSuffix(first, []byte(words)) }
	switch {
	case firstEnds(" the following process trees:"):
		return bytes.HasSuffix(message, []byte("\n]\n"))
	case firstEnds("] Will not verify server certificates!"), firstEnds(" implies server certificate verification."):
		return len(rest) > 0 // an executor with TLS starts with one of these, of two lines
	}
	return true
}

func (f *lineFilter) Write(p []byte) (int, error) {
	rest := p
	if len(f.held) > 0 {
		rest, f.held = slices.Concat(f.held, p), nil
	}
	f.kept = f.kept[:0]
	for len(rest) > 0 {
		if f.dropping {
			rest = f.drop(rest)
			continue
		}
		start, verdict := 0, notHeader
		if !f.began {
			verdict = matchPreamble(rest)
		}
		if verdict == notHeader {
			start, verdict = findHeader(rest)
		}
		f.began = f.began || start > 0
		f.kept, rest = append(f.kept, rest[:start]...), rest[start:]
		if f.dropping = verdict == isHeader; !f.dropping {
			f.held = bytes.Clone(rest)
			break
		}
	}
	if len(f.kept) > 0 {
		if _, err := f.w.Write(f.kept); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (f *lineFilter) Close() error {
	if len(f.held) == 0 {
		return nil
	}
	_, err := f.w.Write(f.held)
	f.held = nil
	return err
}

type verdict int

const (
	isHeader verdict = iota
	notHeader
	tooShort
)

// preambles start the lines that a containerizer writes, without a header, before the task starts.
var preambles = []string{
	"Preparing rootfs at '", "Marked '/' as rslave", "Executing pre-exec command '", "Changing root to /",
	"Overwriting environment variable '", "WARNING: Your kernel does not support ",
}

func matchPreamble(text []byte) verdict {
	for _, preamble := range preambles {
		if n := min(len(text), len(preamble)); string(text[:n]) != preamble[:n] {
			continue
		}
		if len(text) < len(preamble) {
			return tooShort
		}
		return isHeader
	}
	return notHeader
}

// findHeader returns where the first header of Mesos starts, or may start.
func findHeader(text []byte) (int, verdict) {
	for i, b := range text {
		if b == 'I' || b == 'W' || b == 'E' || b == 'F' { // glog's severities
			if v := matchHeader(text[i+1:]); v != notHeader {
				return i, v
			}
		}
	}
	return len(text), notHeader
}

// matchHeader matches what follows the severity in a header such as
// "I20240801 11:04:10.473748  3937 exec.cpp:164] ". A regexp cannot say that
// its input ended too soon.
func matchHeader(text []byte) verdict {
	const digits = "0123456789"
	s := scanner{rest: text}
	s.field(digits, 4, 8, ' ') // older versions leave out the year
	s.field(digits, 2, 2, ':')
	s.field(digits, 2, 2, ':')
	s.field(digits, 2, 2, '.')
	s.field(digits, 6, 6, ' ')
	s.run(" ", 0, 7)
	s.field(digits, 1, 20, ' ')
	source := s.field("abcdefghijklmnopqrstuvwxyz_."+digits, 1, 24, ':')
	s.field(digits, 1, 5, ']')
	s.field("", 0, 0, ' ')
	if s.verdict == isHeader && !isMesosSource(string(source)) {
		return notHeader
	}
	return s.verdict
}

// isMesosSource tells Mesos's lines from those of a task that uses glog too.
func isMesosSource(file string) bool {
	switch file {
	case "exec.cpp", "executor.cpp", "v0_v1executor.cpp", "fetcher.cpp", "process.cpp", "logging.cpp", "openssl.cpp",
		"checker.cpp", "checker_process.cpp", "health_checker.cpp":
		return true
	}
	return false
}

// scanner consumes text until a step fails, and ignores the steps after that.
type scanner struct {
	rest    []byte
	verdict verdict
}

// run consumes from least to most bytes out of set.
func (s *scanner) run(set string, least, most int) []byte {
	if s.verdict != isHeader {
		return nil
	}
	n := 0
	for n < min(most, len(s.rest)) && strings.IndexByte(set, s.rest[n]) >= 0 {
		n++
	}
	if n == len(s.rest) {
		s.verdict = tooShort
	} else if n < least {
		s.verdict = notHeader
	}
	run := s.rest[:n]
	s.rest = s.rest[n:]
	return run
}

// field consumes a run and the byte that must end it.
func (s *scanner) field(set string, least, most int, end byte) []byte {
	run := s.run(set, least, most)
	if s.verdict == isHeader {
		if s.rest[0] != end {
			s.verdict = notHeader
		}
		s.rest = s.rest[1:]
	}
	return run
}

// The second form is that of versions whose fetcher exits without glog, and the third is Docker's.
var fetchFailure = regexp.MustCompile(`(?m)fetcher\.cpp:\d+\] EXIT with status \d+: (.+)|^(Failed to fetch '.+)|^((?:\S*docker: |unknown flag: |invalid argument ").+)`)

// LaunchFailure returns the fetcher's own words on which URI failed and why, or
// Docker's on why it started no container, or "".
// Mesos puts them only in the sandbox's stderr, not in the status update.
func LaunchFailure(stderr []byte) string {
	found := fetchFailure.FindSubmatch(stderr)
	if found == nil {
		return ""
	}
	return strings.TrimSpace(string(bytes.Join(found[1:], nil)))
}

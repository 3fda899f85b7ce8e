// Package plain makes users' text safe to show on a terminal, where a control
// character could move the cursor, change the title or hide other lines.
package plain

import (
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// picture gives a control character a visible stand-in, such as ␛ for escape.
func picture(r rune) rune {
	const pictures = '␀'
	switch {
	case r < ' ':
		return pictures + r
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return unicode.ReplacementChar
	}
	return r
}

// Line returns text as one line without control characters.
func Line(text string) string { return strings.Map(picture, text) }

// Writer passes on lines and tabs, and shows other control characters. A
// carriage return passes too: it can only redraw the writer's own line. Close
// flushes a split character, and does not close w.
func Writer(w io.Writer) io.WriteCloser {
	return transform.NewWriter(w, runes.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || r == '\r' {
			return r
		}
		return picture(r)
	}))
}

package plain_test

import (
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/plain"
)

func TestLine(t *testing.T) {
	if got, want := plain.Line("a\x1b[2J\nb\u009b\u202e é"), "a␛[2J␊b\ufffd\ufffd é"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWriterKeepsLinesAndSplitCharacters(t *testing.T) {
	var out strings.Builder
	w := plain.Writer(&out)
	for _, b := range []byte("é\t\x1b]0;x\a\n") {
		if _, err := w.Write([]byte{b}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if got, want := out.String(), "é\t␛]0;x␇\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

package job

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// asUTF8 drops a byte-order mark, and converts the UTF-16 that one may announce.
func asUTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, encoding.BOMOverride(transform.Nop))
}

// checkText refuses what JSON or a process's environment cannot carry. Like
// that of checkLine, its error is the end of a sentence.
func checkText(text string) error {
	switch {
	case strings.Contains(text, "\x00"):
		return errors.New("holds a NUL byte")
	case !utf8.ValidString(text):
		return errors.New("is not valid UTF-8")
	}
	return nil
}

// checkLine accepts one line of printable text.
func checkLine(text string, maxBytes int) error {
	switch {
	case text == "":
		return errors.New("is empty")
	case len(text) > maxBytes:
		return fmt.Errorf("is over the limit of %d bytes", maxBytes)
	case strings.ContainsFunc(text, unicode.IsControl):
		return errors.New("holds a control character")
	}
	return checkText(text)
}

// quote makes a user's text safe and short enough for a message.
func quote(text string) string {
	const maxRunes = 120
	if utf8.RuneCountInString(text) > maxRunes {
		return fmt.Sprintf("%.*q...", maxRunes, text)
	}
	return strconv.Quote(text)
}

// nearest returns the choice that word most likely misspells, or "".
func nearest(word string, choices []string) string {
	if len(word) > maxLabelBytes {
		return ""
	}
	word = strings.ToLower(word)
	best, bestDistance := "", max(2, len(word)/3)+1
	for _, choice := range choices {
		lower := strings.ToLower(choice)
		distance := levenshtein.ComputeDistance(word, lower)
		if len(word) >= 3 && (strings.HasPrefix(word, lower) || strings.HasPrefix(lower, word)) {
			distance = min(distance, 2)
		}
		if distance < bestDistance && distance < len(word) {
			best, bestDistance = choice, distance
		}
	}
	return best
}

// withoutPath strips the system call and path from an error, for a message that names the file itself.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// didYouMean is the end of a message about an unknown word. It is empty if no choice is near.
func didYouMean(word string, choices []string) string {
	if choice := nearest(word, choices); choice != "" {
		return "; did you mean " + quote(choice) + "?"
	}
	return ""
}

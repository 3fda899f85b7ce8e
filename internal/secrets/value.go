package secrets

import (
	"errors"
	"strings"
	"unicode/utf8"
)

const (
	// MaxValueBytes is half of what Linux allows a variable.
	MaxValueBytes = 64 << 10
	// maxJobBytes leaves room in the 1 MiB that macOS allows all variables and arguments.
	maxJobBytes   = 512 << 10
	maxPerUser    = 1000
	byteOrderMark = "\ufeff"
)

// CheckValue says why a text cannot be a secret's value, without showing any of it.
func CheckValue(value string) error {
	switch {
	case value == "":
		return errors.New("the value is empty")
	case len(value) > MaxValueBytes:
		return errors.New("the value is over the limit of 64 KiB")
	case strings.ContainsRune(value, 0) || !utf8.ValidString(value):
		return errors.New("the value must be UTF-8 text with no NUL; save a UTF-16 file as UTF-8, and encode other bytes with base64")
	}
	return nil
}

// FromFile returns the value that a file or a pipe means. One line loses its end,
// which echo or an editor has added. Several lines, such as a PEM key, stay as they are.
func FromFile(content string) string {
	content = strings.TrimPrefix(content, byteOrderMark)
	if line := strings.Trim(content, "\r\n"); !strings.ContainsAny(line, "\r\n") {
		return line
	}
	return content
}

package limits

import (
	"regexp"
	"strings"
)

var unixUserSyntax = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.@-]*\$?$`)

// IsUnixUser reports whether text can name a Unix user. Digits alone would be taken for an id.
func IsUnixUser(text string) bool {
	return len(text) <= 255 && unixUserSyntax.MatchString(text) && strings.Trim(text, "0123456789") != ""
}

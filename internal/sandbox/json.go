package sandbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"
)

// decodeInto returns a consumer that reads a JSON answer of at most limit bytes.
func decodeInto[T any](value *T, limit int64) func(io.Reader) error {
	return func(body io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(body, limit+1))
		if err != nil {
			return err
		}
		if int64(len(text)) > limit {
			return fmt.Errorf("the agent's answer is over the limit of %d MiB", limit>>20)
		}
		if err := json.Unmarshal(text, value); err != nil {
			return fmt.Errorf("the answer is not that of a Mesos agent: %w", err)
		}
		return nil
	}
}

// rawString is a JSON string that may hold any bytes. An agent copies file
// contents and names into its answers without regard to UTF-8, and
// encoding/json would replace what is not valid.
type rawString []byte

// UnmarshalJSON copies the bytes past ASCII, which are never part of an escape,
// and leaves the stretches between them to encoding/json.
func (s *rawString) UnmarshalJSON(quoted []byte) error {
	if len(quoted) < 2 || quoted[0] != '"' {
		return fmt.Errorf("%.20q is not a string", quoted)
	}
	rest := quoted[1 : len(quoted)-1]
	*s = make(rawString, 0, len(rest))
	var stretch []byte
	for len(rest) > 0 {
		plain := bytes.IndexByte(rest, '\\')
		if plain < 0 {
			plain = len(rest)
		}
		*s, rest = append(*s, rest[:plain]...), rest[plain:]
		ascii := 0
		for ascii < len(rest) && rest[ascii] < utf8.RuneSelf {
			ascii++
		}
		stretch = append(append(append(stretch[:0], '"'), rest[:ascii]...), '"')
		var text string
		if err := json.Unmarshal(stretch, &text); err != nil {
			return err
		}
		*s, rest = append(*s, text...), rest[ascii:]
	}
	return nil
}

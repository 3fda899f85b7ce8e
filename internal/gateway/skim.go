package gateway

import "bytes"

// This file finds where JSON values end, several times as fast as a decoder, since it
// checks nothing inside them. Each function returns broken for what cannot be JSON.

const (
	broken   = -1
	maxDepth = 10_000
)

// member is a key of an object, with its quotes, and the key's value, which ends at the offset end.
type member struct {
	key, value []byte
	end        int
}

// skimObject visits the members of a text that is one object, and reports whether it is.
func skimObject(text []byte, visit func(member)) bool {
	at := 0
	take := func(c byte) bool {
		if at = skipSpace(text, at); at == len(text) || text[at] != c {
			return false
		}
		at++
		return true
	}
	takeValue := func() []byte {
		start := skipSpace(text, at)
		end := endOfValue(text, start)
		if end == broken {
			return nil
		}
		at = end
		return text[start:end]
	}
	if !take('{') {
		return false
	}
	for first := true; !take('}'); first = false {
		if !first && !take(',') {
			return false
		}
		key := takeValue()
		if key == nil || key[0] != '"' || !take(':') {
			return false
		}
		value := takeValue()
		if value == nil {
			return false
		}
		visit(member{key, value, at})
	}
	return skipSpace(text, at) == len(text)
}

func skipSpace(text []byte, at int) int {
	for at < len(text) && (text[at] == ' ' || text[at] == '\n' || text[at] == '\r' || text[at] == '\t') {
		at++
	}
	return at
}

// endOfValue returns the offset after the value that begins at start.
func endOfValue(text []byte, start int) int {
	if start == len(text) {
		return broken
	}
	if first := text[start]; first != '"' && first != '{' && first != '[' {
		if length := bytes.IndexAny(text[start:], ",:{}[]\" \n\r\t"); length > 0 {
			return start + length
		}
		return broken
	}
	for at, depth := start, 0; at < len(text) && depth < maxDepth; {
		switch at++; text[at-1] {
		case '"':
			at = endOfString(text, at)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 || at == broken {
			return at
		}
	}
	return broken
}

// endOfString takes the offset after the opening quote.
func endOfString(text []byte, at int) int {
	for {
		length := bytes.IndexByte(text[at:], '"')
		if length < 0 {
			return broken
		}
		quote, backslashes := at+length, 0
		for text[quote-backslashes-1] == '\\' {
			backslashes++
		}
		if at = quote + 1; backslashes%2 == 0 {
			return at
		}
	}
}

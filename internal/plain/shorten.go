package plain

import "slices"

// Shorten cuts texts to at most width characters each, which must be 20 or
// more. It keeps the start and the end of each and, if that lies between them,
// the place where it departs from the text that is most like it.
func Shorten(width int, texts ...string) []string {
	sorted := slices.Compact(slices.Sorted(slices.Values(texts)))
	short := make([]string, len(texts))
	for i, text := range texts {
		at, _ := slices.BinarySearch(sorted, text)
		runes, shared := []rune(text), 0
		for _, neighbour := range sorted[max(at-1, 0):min(at+2, len(sorted))] {
			if neighbour != text {
				shared = max(shared, sharedPrefix(runes, []rune(neighbour)))
			}
		}
		short[i] = cutAround(runes, shared, width)
	}
	return short
}

func sharedPrefix(a, b []rune) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func cutAround(text []rune, place, width int) string {
	if len(text) <= width {
		return string(text)
	}
	// What differs is mostly a word or a number, which needs this much on either side to be read.
	context := width / 5
	head := string(text[:context])
	switch half := width / 2; {
	case place+context <= half:
		return string(text[:half]) + "…" + string(text[len(text)-(width-half-1):])
	case place-context >= len(text)-(width-context-1):
		return head + "…" + string(text[len(text)-(width-context-1):])
	}
	return head + "…" + string(text[place-context:place+context]) + "…" + string(text[len(text)-(width-3*context-2):])
}

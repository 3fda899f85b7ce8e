package plain

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestShortenKeepsWhatTellsTextsApart(t *testing.T) {
	const width = 40
	for before := range 90 {
		for after := range 90 {
			var texts []string
			for _, n := range []int{17, 18, 204, 17} {
				texts = append(texts, fmt.Sprintf("%s<%d>%s", strings.Repeat("é", before), n, strings.Repeat("z", after)))
			}
			for i, short := range Shorten(width, texts...) {
				if utf8.RuneCountInString(short) > width || !strings.Contains(short, strings.Trim(texts[i], "éz")) ||
					(utf8.RuneCountInString(texts[i]) <= width && short != texts[i]) {
					t.Fatalf("%q became %q", texts[i], short)
				}
			}
		}
	}
}

func TestShortenKeepsBothEndsOfALoneText(t *testing.T) {
	if got := Shorten(20, "s3://bucket/some/deep/folder/17.png")[0]; got != "s3://bucke…er/17.png" {
		t.Errorf("got %q", got)
	}
}

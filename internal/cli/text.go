package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/status"
)

// longestText is the most characters of an item, a command or a log's line that a screen shows.
const longestText = 200

func warn(text string) { fmt.Fprintln(os.Stderr, "warning:", plain.Line(text)) }

// count writes a number with its noun: "1 task", "2,000 tasks".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func roughly(d time.Duration) time.Duration {
	if d < 10*time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(time.Second)
}

func shorten(text string) string { return plain.Shorten(longestText, text)[0] }

// shortItems returns the tasks' items by index, each cut where it is like the others.
func shortItems(tasks []status.Task) map[int]string {
	items := make([]string, len(tasks))
	for i := range tasks {
		items[i] = tasks[i].Item
	}
	short := map[int]string{}
	for i, item := range plain.Shorten(longestText, items...) {
		short[tasks[i].Index] = item
	}
	return short
}

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

var plainWord = regexp.MustCompile(`^[\w./:@%+=,-]+$`)

// shellWord quotes text for a command that the user may paste.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

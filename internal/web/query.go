package web

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/mesos-scheduler/status"
)

// refusal is a request that the dashboard itself turns down.
type refusal struct {
	code    int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(code int, format string, args ...any) error {
	return &refusal{code, fmt.Sprintf(format, args...)}
}

// wholeNumber reads a parameter, which is zero if empty. It takes the commas that pages show.
func wholeNumber(name, text string) (int, error) {
	if text = strings.TrimSpace(text); text == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(strings.ReplaceAll(text, ",", ""), 10, 31)
	if err != nil {
		return 0, refuse(http.StatusBadRequest, "%s must be a whole number from 0 to 2 billion, not %q", name, text)
	}
	return int(n), nil
}

// choice reads a parameter that is one of some words, or empty.
func choice[Word ~string](r *http.Request, name string, words ...Word) (Word, error) {
	word := Word(strings.ToLower(r.FormValue(name)))
	if word == "" || slices.Contains(words, word) {
		return word, nil
	}
	var texts []string
	for _, w := range words {
		texts = append(texts, string(w))
	}
	return "", refuse(http.StatusBadRequest, "%s must be %s, not %q", name, english.WordSeries(texts, "or"), word)
}

func stateParameter(r *http.Request) (status.State, error) {
	return choice(r, "state", status.Pending, status.Running, status.Succeeded, status.Failed, status.Cancelled, status.Skipped)
}

// amend returns a link to the requested page with some parameters changed, given
// as names and values in turn. An empty value removes its parameter.
func amend(r *http.Request, changes ...string) string {
	query := r.URL.Query()
	for change := range slices.Chunk(changes, 2) {
		if query.Del(change[0]); change[1] != "" {
			query.Set(change[0], change[1])
		}
	}
	return (&url.URL{Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: query.Encode()}).String()
}

// pager has the links below a list. Those that lead nowhere are empty.
type pager struct {
	First, Previous, Next string
	// Fragment is the id of a list that is not at the top of its page.
	Fragment string
}

// newPager takes the parameter that says where a page starts, and its values
// for this page, the previous and the next. The first page is at zero or below.
func newPager(r *http.Request, parameter string, current, previous, next int) (p pager) {
	if current > 0 {
		p.Previous = amend(r, parameter, "")
	}
	if current > 0 && previous > 0 {
		p.First, p.Previous = p.Previous, amend(r, parameter, strconv.Itoa(previous))
	}
	if next != 0 {
		p.Next = amend(r, parameter, strconv.Itoa(next))
	}
	return p
}

// tab is a link that filters or sorts a list.
type tab struct {
	Label   string
	Count   int
	Link    string
	Current bool
}

// stateTabs returns a tab for all and one for each state. Each leads to a first page.
func stateTabs(r *http.Request, pageParameter string, current status.State, counts status.Counts) (tabs []tab) {
	for _, s := range append([]stateCount{{"", counts.Total}}, byState(counts)...) {
		tabs = append(tabs, tab{cmp.Or(string(s.State), "all"), s.Count, amend(r, "state", string(s.State), pageParameter, ""), s.State == current})
	}
	return tabs
}

// paginate returns the page of a list that the request asks for.
func paginate[T any](r *http.Request, list []T, length int) ([]T, pager, error) {
	offset, err := wholeNumber("offset", r.FormValue("offset"))
	start, next := min(offset, len(list)), 0
	end := min(start+length, len(list))
	if end < len(list) {
		next = end
	}
	return list[start:end], newPager(r, "offset", offset, start-length, next), err
}

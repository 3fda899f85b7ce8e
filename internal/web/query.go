package web

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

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

func stateParameter(r *http.Request) (status.State, error) {
	state := status.State(strings.ToLower(r.FormValue("state")))
	if state != "" && !slices.ContainsFunc(byState(status.Counts{}), func(s stateCount) bool { return s.State == state }) {
		return "", refuse(http.StatusBadRequest, "state must be pending, running, succeeded, failed or cancelled, not %q", state)
	}
	return state, nil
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
	return (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
}

// pager has the links below a list. Those that lead nowhere are empty.
type pager struct {
	First, Next string
	// Fragment is the id of a list that is not at the top of its page.
	Fragment string
}

// newPager takes the parameter that says where a page starts, and its value for the next page or zero.
func newPager(r *http.Request, parameter string, next int) (p pager) {
	if r.FormValue(parameter) != "" {
		p.First = amend(r, parameter, "")
	}
	if next != 0 {
		p.Next = amend(r, parameter, strconv.Itoa(next))
	}
	return p
}

// tab is a link that filters a list by state.
type tab struct {
	stateCount
	Link    string
	Current bool
}

// stateTabs returns a tab for all and one for each state. Each leads to a first page.
func stateTabs(r *http.Request, pageParameter string, current status.State, counts status.Counts) (tabs []tab) {
	for _, s := range append([]stateCount{{"", counts.Total}}, byState(counts)...) {
		tabs = append(tabs, tab{s, amend(r, "state", string(s.State), pageParameter, ""), s.State == current})
	}
	return tabs
}

// paginate returns the page of a list that the request asks for.
func paginate[T any](r *http.Request, list []T, length int) ([]T, pager, error) {
	offset, err := wholeNumber("offset", r.FormValue("offset"))
	list = list[min(offset, len(list)):]
	if len(list) <= length {
		return list, newPager(r, "offset", 0), err
	}
	return list[:length], newPager(r, "offset", offset+length), err
}

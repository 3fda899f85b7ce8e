package api

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"example.com/mesos-scheduler/job"
)

// endless repeats a text for ever.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

// submitTo reads a body as a submission, and calls held while it is held.
func submitTo(b *budget, body io.Reader, held func(job.Set)) error {
	_, err := withBody(b, maxSubmission, func(_ *http.Request, set job.Set) (struct{}, error) {
		held(set)
		return struct{}{}, nil
	})(httptest.NewRequest(http.MethodPost, "/", body))
	return err
}

func TestEveryListAndMapIsRefusedAsItArrives(t *testing.T) {
	const aJob = `{"jobs": [{`
	for _, c := range []struct{ start, entry, cause string }{
		{`{"jobs": [`, `{},`, "jobs is over the limit of 10000 entries"},
		{`{"routes": [`, `{},`, "routes is over the limit of 10000 entries"},
		{`{"routes": [{"targets": {`, `"a": 1,`, "targets is over the limit of 1000 entries"},
		{aJob + `"each": [`, `"",`, "each is over the limit of 10 million tasks"},
		{aJob + `"env": {`, `"a": "\\",`, "env is over the limit of 1000 entries"},
		{aJob + `"FILE\u017f": [`, `{},`, "files is over the limit of 256 entries"},
		{aJob + `"name": "each", "after": [`, `"\"]",`, "after is over the limit of 1000 entries"},
		{aJob + `"command": {"argv": [`, `"",`, "argv is over the limit"},
		{aJob + `"service": {"models": {"names": [`, `"",`, "names is over the limit of 1000 entries"},
		{aJob, `"ports": [],`, "a list or an object is over the limit of 1000 entries"},
		{aJob + `"constraints": ["a in `, `a,`, "5 million fields and entries"},
		{`{"jobs": [`, `{"ports": [` + strings.Repeat(`0,`, 999) + `0]},`, "5 million fields and entries"},
		{aJob + `"each": `, `[`, "depth of 64"},
	} {
		b, rest := newBudget(), &endless{text: strings.Repeat(c.entry, 1000)}
		err := submitTo(b, io.MultiReader(strings.NewReader(c.start), rest), func(job.Set) { t.Error("it was decoded") })
		if err == nil || !strings.Contains(err.Error(), c.cause) || b.held != (bodySize{}) {
			t.Errorf("%s%.20s…: got %v with %+v still held, want %q", c.start, c.entry, err, b.held, c.cause)
		}
	}
}

func TestListsAtTheirLimitAndTextLikeListsAreTaken(t *testing.T) {
	list := func(entries int) string { return `[` + strings.Repeat(`"a",`, entries-1) + `"a"]` }
	body := `{"jobs": [{"name": "\"` + strings.Repeat("[,", 2000) + `", "after": ` + list(1000) + `, "E\u0061ch": ` + list(5000) + `}]}`
	err := submitTo(newBudget(), iotest.OneByteReader(strings.NewReader(body)), func(set job.Set) {
		if spec := set.Jobs[0]; len(spec.After) != 1000 || len(spec.Each) != 5000 {
			t.Errorf("got %d and %d entries", len(spec.After), len(spec.Each))
		}
	})
	if err != nil {
		t.Error(err)
	}
}

func TestBodiesShareABudgetWithAReserveForSmallOnes(t *testing.T) {
	b := &budget{limit: bodySize{10_000, 100, 100}, small: bodySize{100, 10, 10}, reserve: bodySize{100, 10, 10}}
	items := func(n int) io.Reader {
		return strings.NewReader(`{"jobs": [{"each": [` + strings.Repeat(`"",`, n-1) + `""]}]}`)
	}
	ignore := func(job.Set) {}
	first := submitTo(b, items(100), func(job.Set) {
		for _, large := range []io.Reader{items(11), strings.NewReader(strings.Repeat(" ", 9999))} {
			if problem, _ := errors.AsType[*Problem](submitTo(b, large, ignore)); problem == nil || problem.Status != http.StatusServiceUnavailable {
				t.Errorf("a second large body got %v", problem)
			}
		}
		if err := submitTo(b, items(10), ignore); err != nil {
			t.Errorf("a small body got %v", err)
		}
	})
	if err := errors.Join(first, submitTo(b, items(100), ignore)); err != nil {
		t.Error(err)
	}
}

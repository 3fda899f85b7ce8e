package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/mesos-scheduler/internal/limits"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// The limits of a request, which docs/api.md states.
const (
	maxSubmission = 256 << 20
	maxOtherJSON  = 1 << 20
	maxUpload     = 100 << 30
	maxTail       = 16 << 20
	maxWait       = 10 * time.Minute
	defaultPage   = 100
	maxPage       = limits.Page
)

func tooLarge(limit int64) *Problem {
	return refusal(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %s", humanize.IBytes(uint64(limit)))
}

// limitedBody fails with a Problem, so that a body that is too large or breaks off is answered with a 4xx and not a 500.
type limitedBody struct {
	io.Reader
}

// openBody refuses a body that declares too great a length before any of it is sent.
func openBody(r *http.Request, limit int64) (io.Reader, error) {
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	return limitedBody{http.MaxBytesReader(nil, r.Body, limit)}, nil
}

func (b limitedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return n, tooLarge(over.Limit)
	} else if err != nil && err != io.EOF {
		return n, badRequest("the request broke off: %v", err)
	}
	return n, err
}

// withBody gives a handler its request's JSON body, which counts against the budget until the handler returns.
func withBody[Body, Answer any](b *budget, limit int64, do func(*http.Request, Body) (Answer, error)) func(*http.Request) (Answer, error) {
	return func(r *http.Request) (answer Answer, _ error) {
		raw, err := openBody(r, limit)
		if err != nil {
			return answer, err
		}
		metered := &meter{from: transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), budget: b}
		defer func() { b.release(metered.share) }()
		body, err := readJSON[Body](metered)
		if err != nil {
			return answer, err
		}
		return do(r, body)
	}
}

// readJSON reads a body that is one JSON value with no unknown field. An empty body is the zero value.
func readJSON[T any](body io.Reader) (value T, err error) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&value); err == nil {
		if _, err = decoder.Token(); err == nil {
			return value, badRequest("the body must be one JSON value, but more follows it")
		}
	}
	if _, refused := errors.AsType[*Problem](err); refused {
		return value, err
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return value, badRequest("%s must be %s, but is: %.40s", cmp.Or(wrong.Field, "the body"), jsonKind(wrong.Type), wrong.Value)
	}
	if !errors.Is(err, io.EOF) {
		return value, badRequest("the body is not the JSON that %s/openapi.yaml describes: %.200s", prefix, strings.TrimPrefix(err.Error(), "json: "))
	}
	return value, nil
}

func jsonKind(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.String, t.Kind() == reflect.Pointer, t == reflect.TypeFor[job.Duration](), t == reflect.TypeFor[job.Constraint]():
		return "a string"
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		return "an object"
	case t.Kind() == reflect.Slice:
		return "an array"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Float64:
		return "a number"
	}
	return "a whole number"
}

// parameters reads a request's query and path, and keeps the first fault.
type parameters struct {
	request *http.Request
	query   url.Values
	err     error
}

func parametersOf(r *http.Request) *parameters { return &parameters{request: r, query: r.URL.Query()} }

func (p *parameters) fail(name, want, text string) {
	if p.err == nil {
		p.err = badRequest("%s must be %s, not %.40q", name, want, text)
	}
}

func (p *parameters) parseNumber(name, text string, most int) int {
	n, err := strconv.Atoi(cmp.Or(text, "0"))
	if err != nil || n < 0 || n > most {
		p.fail(name, "a whole number from 0 to "+strconv.Itoa(most), text)
	}
	return n
}

// number is zero if the parameter is absent.
func (p *parameters) number(name string, most int) int {
	return p.parseNumber(name, p.query.Get(name), most)
}

func (p *parameters) position(name string) int { return p.number(name, math.MaxInt32) }
func (p *parameters) limit() int               { return cmp.Or(p.number("limit", maxPage), defaultPage) }

func (p *parameters) index() int {
	return p.parseNumber("a task's index", p.request.PathValue("index"), math.MaxInt32)
}

// oneOf is empty if the parameter is absent.
func (p *parameters) oneOf(name string, choices ...string) string {
	text := strings.ToLower(p.query.Get(name))
	if text != "" && !slices.Contains(choices, text) {
		p.fail(name, "one of "+strings.Join(choices, ", "), text)
	}
	return text
}

func (p *parameters) state() status.State {
	return status.State(p.oneOf("state", string(status.Pending), string(status.Running), string(status.Succeeded), string(status.Failed), string(status.Cancelled), string(status.Skipped)))
}

func (p *parameters) duration(name string, most time.Duration) time.Duration {
	text := cmp.Or(p.query.Get(name), "0")
	d, err := job.ParseDuration(text)
	if err != nil || d < 0 || time.Duration(d) > most {
		p.fail(name, "a time such as 30s, of at most "+job.Duration(most).String(), text)
	}
	return time.Duration(d)
}

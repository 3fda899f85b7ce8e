package web

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/mesos-scheduler/status"
)

const (
	// logTail is how much of a log's past the page loads.
	logTail = 256 << 10
	// listedOutputs is the length of a page of outputs.
	listedOutputs = 100
)

type taskPage struct {
	Job  status.Job
	Task status.Task
	// Log is nil for a task that was never launched.
	Log     *logView
	Outputs []outputLink
	Pager   pager
}

type logView struct {
	Attempt int
	Stream  string
	// Whole and Follow are routes of the API. Stdout and Stderr are this page with that stream.
	Whole, Follow, Stdout, Stderr string
	Tail                          float64
}

type outputLink struct {
	status.Output
	Link string
}

func (d *Dashboard) task(r *http.Request) (p taskPage, err error) {
	index, err := wholeNumber("a task's index", r.PathValue("index"))
	if err != nil {
		return p, err
	}
	if p.Job, err = d.scheduler.Job(r.Context(), r.PathValue("job")); err != nil {
		return p, err
	}
	if p.Task, err = d.scheduler.Task(r.Context(), idRef(p.Job), index); err != nil {
		return p, err
	}
	route := "/api/v1" + taskURL(p.Job.ID, index)
	if p.Log, err = chooseLog(r, route, p.Task); err != nil {
		return p, err
	}
	if p.Task.State == status.Succeeded && len(p.Job.Outputs) > 0 {
		err = d.listOutputs(r, route, &p)
	}
	return p, err
}

func chooseLog(r *http.Request, route string, t status.Task) (*logView, error) {
	number, err := wholeNumber("attempt", r.FormValue("attempt"))
	stream := cmp.Or(r.FormValue("stream"), "stdout")
	switch {
	case err != nil:
		return nil, err
	case stream != "stdout" && stream != "stderr":
		return nil, refuse(http.StatusBadRequest, "stream must be stdout or stderr, not %q", stream)
	case number == 0 && len(t.Attempts) == 0:
		return nil, nil
	case number == 0:
		number = latestAttempt(t).Number
	case !slices.ContainsFunc(t.Attempts, func(a status.Attempt) bool { return a.Number == number }):
		return nil, refuse(http.StatusNotFound, "task %d has no attempt %d", t.Index, number)
	}
	whole := fmt.Sprintf("%s/logs?stream=%s&attempt=%d", route, stream, number)
	return &logView{Attempt: number, Stream: stream, Tail: logTail, Whole: whole, Follow: fmt.Sprintf("%s&follow=true&tail=%d", whole, logTail),
		Stdout: amend(r, "stream", ""), Stderr: amend(r, "stream", "stderr")}, nil
}

func (d *Dashboard) listOutputs(r *http.Request, route string, p *taskPage) error {
	outputs, err := d.scheduler.Outputs(r.Context(), idRef(p.Job), p.Task.Index)
	if err != nil {
		return err
	}
	if outputs, p.Pager, err = paginate(r, outputs, listedOutputs); err != nil {
		return err
	}
	for _, output := range outputs {
		escaped := strings.ReplaceAll(url.PathEscape(output.Path), "%2F", "/")
		p.Outputs = append(p.Outputs, outputLink{output, route + "/outputs/" + escaped})
	}
	return nil
}

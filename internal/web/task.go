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

// CanRetry is true of a task that has run without success. One that never ran goes on with its job, or with the task that it follows.
func (p taskPage) CanRetry() bool {
	unsuccessful := p.Task.State == status.Failed || p.Task.State == status.Cancelled
	return unsuccessful && len(p.Task.Attempts) > 0 && jobPage{Job: p.Job}.Retriable() > 0
}

type logView struct {
	// ID differs between any two logs, even those of two jobs with one name, so that a refresh never keeps the wrong one.
	ID string
	// Attempt is zero for a log from the cache.
	Attempt int
	Stream  string
	// ChosenStream is empty unless the reader has picked one.
	ChosenStream string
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
	if p.Job.Redacted {
		return p, nil
	}
	route := "/api/v1" + taskURL(p.Job.ID, index)
	if p.Log, err = chooseLog(r, route, p.Task); err != nil {
		return p, err
	}
	if p.Task.State.Ended() && len(p.Job.Outputs)+len(p.Job.KeepFailed) > 0 {
		err = d.listOutputs(r, route, &p)
	}
	return p, err
}

func (d *Dashboard) retryTask(w http.ResponseWriter, r *http.Request) {
	var j status.Job
	index, err := wholeNumber("a task's index", r.PathValue("index"))
	if err == nil {
		j, err = d.scheduler.RetryTasks(r.Context(), r.PathValue("job"), []int{index}, nil)
	}
	if err != nil {
		d.fail(w, r, err)
		return
	}
	http.Redirect(w, r, taskURL(j.ID, index), http.StatusSeeOther)
}

func chooseLog(r *http.Request, route string, t status.Task) (*logView, error) {
	number, err := wholeNumber("attempt", r.FormValue("attempt"))
	if err != nil {
		return nil, err
	}
	chosen, err := choice(r, "stream", "stdout", "stderr")
	if err != nil || (number == 0 && len(t.Attempts) == 0 && !t.Cached) {
		return nil, err
	}
	attempt := latestAttempt(t)
	if number == 0 && t.Cached {
		attempt = &status.Attempt{MesosID: strings.ReplaceAll(route, "/", "-")}
	} else if number != 0 {
		i := slices.IndexFunc(t.Attempts, func(a status.Attempt) bool { return a.Number == number })
		if i < 0 {
			return nil, refuse(http.StatusNotFound, "task %d has no attempt %d; an instance keeps only its latest", t.Index, number)
		}
		attempt = &t.Attempts[i]
	}
	stream := cmp.Or(chosen, tellingStream(attempt))
	whole := route + "/logs?stream=" + stream
	if attempt.Number != 0 {
		whole += fmt.Sprintf("&attempt=%d", attempt.Number)
	}
	return &logView{
		ID: fmt.Sprintf("log-%s-%d-%s", attempt.MesosID, attempt.Launched.UnixMicro(), stream), Attempt: attempt.Number, Stream: stream, ChosenStream: chosen,
		Tail: logTail, Whole: whole, Follow: fmt.Sprintf("%s&follow=true&tail=%d", whole, logTail),
		Stdout: amend(r, "stream", "stdout"), Stderr: amend(r, "stream", "stderr"),
	}, nil
}

// tellingStream returns the log that says why an attempt went wrong, and stdout if it did not.
func tellingStream(a *status.Attempt) string {
	if a.Outcome == status.OutcomeFailed || a.Outcome == status.OutcomeDropped || a.Outcome == status.OutcomeLost {
		return cmp.Or(a.LastLineFrom, "stderr")
	}
	return "stdout"
}

func (d *Dashboard) listOutputs(r *http.Request, route string, p *taskPage) error {
	manifest, err := d.scheduler.Manifest(r.Context(), idRef(p.Job), p.Task.Index)
	if err != nil {
		return err
	}
	outputs := slices.Concat(manifest.LeftBehind, manifest.Outputs)
	if outputs, p.Pager, err = paginate(r, outputs, listedOutputs); err != nil {
		return err
	}
	for _, output := range outputs {
		escaped := strings.ReplaceAll(url.PathEscape(output.Path), "%2F", "/")
		p.Outputs = append(p.Outputs, outputLink{output, route + "/outputs/" + escaped})
	}
	return nil
}

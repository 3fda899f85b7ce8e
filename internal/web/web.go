// Package web is the dashboard. Pages are rendered whole on the server, with
// their drawings in SVG, and work without a script. static/live.js fetches the
// open page again every few seconds and applies the difference.
//
// No page has an inline script or style, so the strictest content security
// policy holds, and none lists more than a fixed number of jobs or tasks.
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

//go:embed templates static
var files embed.FS

// Dashboard serves the pages under /. It has no access control of its own.
type Dashboard struct {
	scheduler  *scheduler.Scheduler
	gatherer   prometheus.Gatherer
	gatewayURL string
	logger     *slog.Logger
	layout     *template.Template
	mux        *http.ServeMux
	patterns   []string
	problem    *template.Template
	history    history
}

// New returns the dashboard of a scheduler whose metrics are in gatherer. gatewayURL is empty if the gateway is off.
func New(s *scheduler.Scheduler, gatherer prometheus.Gatherer, gatewayURL string, logger *slog.Logger) *Dashboard {
	d := &Dashboard{scheduler: s, gatherer: gatherer, gatewayURL: gatewayURL, logger: logger, mux: http.NewServeMux()}
	d.layout = template.Must(template.New("layout.html").Funcs(functions()).
		ParseFS(files, "templates/layout.html", "templates/parts.html", "templates/drawings.html", "templates/pipeline.html", "templates/versions.html",
			"templates/event_list.html"))
	d.problem = d.parse("problem")

	d.handle("GET /{$}", page(d, "overview", "overview", d.overview))
	d.handle("GET /jobs", page(d, "jobs", "jobs", d.jobs))
	d.handle("GET /jobs/{job}", page(d, "jobs", "job", d.job))
	d.handle("GET /jobs/{job}/tasks", d.earlierTasks)
	d.handle("GET /jobs/{job}/tasks/{index}", page(d, "jobs", "task", d.task))
	d.handle("GET /schedules", page(d, "schedules", "schedules", d.schedules))
	d.handle("GET /schedules/{schedule}", page(d, "schedules", "schedule", d.schedule))
	d.handle("POST /schedules/{schedule}/trigger", d.scheduleAction(s.Schedules().Trigger))
	d.handle("POST /schedules/{schedule}/pause", d.scheduleAction(s.Schedules().Pause))
	d.handle("POST /schedules/{schedule}/resume", d.scheduleAction(s.Schedules().Resume))
	d.handle("GET /services", page(d, "services", "services", d.services))
	d.handle("GET /models", page(d, "models", "models", d.models))
	d.handle("GET /models/{model...}", page(d, "models", "model", d.model))
	d.handle("GET /events", page(d, "events", "events", d.events))
	d.handle("GET /users", page(d, "users", "users", d.users))
	d.handle("GET /takeover", page(d, "overview", "takeover", d.takeover))
	d.handle("GET /agents", page(d, "agents", "agents", d.agents))
	d.handle("GET /agents/{agent}", page(d, "agents", "agent", d.agent))
	d.handle("POST /jobs/{job}/cancel", d.action(s.Cancel))
	d.handle("POST /jobs/{job}/restart", d.action(s.Restart))
	d.handle("POST /jobs/{job}/rollback/{version}", d.rollback)
	d.handle("POST /jobs/{job}/retry", d.action(func(ctx context.Context, ref string) (status.Job, error) { return s.Retry(ctx, ref, nil) }))
	d.handle("POST /jobs/{job}/tasks/{index}/retry", d.retryTask)
	d.handle("GET /static/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, "static/"+r.PathValue("file"))
	})
	d.handle("GET /", func(w http.ResponseWriter, r *http.Request) {
		d.fail(w, r, refuse(http.StatusNotFound, "there is no page at %s", r.URL.Path))
	})
	return d
}

func (d *Dashboard) handle(pattern string, handler http.HandlerFunc) {
	d.patterns = append(d.patterns, pattern)
	d.mux.Handle(pattern, handler)
}

// Patterns lists the routes, as in "GET /jobs/{job}".
func (d *Dashboard) Patterns() []string { return d.patterns }

func (d *Dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) { d.mux.ServeHTTP(w, r) }

func (d *Dashboard) parse(name string) *template.Template {
	return template.Must(template.Must(d.layout.Clone()).ParseFS(files, "templates/"+name+".html"))
}

// frame is what the layout shows around every page.
type frame[T any] struct {
	Section  string
	Now      time.Time
	Overview status.Overview
	// Reader is the user who asks.
	Reader string
	// Live is false for the answer to a form, which cannot be fetched again.
	Live bool
	Page T
}

// page serves the named template, filled with what load returns.
func page[T any](d *Dashboard, section, name string, load func(*http.Request) (T, error)) http.HandlerFunc {
	parsed := d.parse(name)
	return func(w http.ResponseWriter, r *http.Request) {
		data := frame[T]{Section: section, Now: time.Now(), Reader: caller.From(r.Context()).Name, Live: true}
		var err error
		if data.Overview, err = d.scheduler.Overview(r.Context()); err == nil {
			data.Overview.Gateway = d.gatewayURL
			data.Page, err = load(r)
		}
		if err != nil {
			d.fail(w, r, err)
			return
		}
		render(d, w, http.StatusOK, parsed, data)
	}
}

// action applies a command to a job, and goes back to the job's page.
func (d *Dashboard) action(command func(context.Context, string) (status.Job, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		j, err := command(r.Context(), r.PathValue("job"))
		if err != nil {
			d.fail(w, r, err)
			return
		}
		http.Redirect(w, r, jobURL(j.ID), http.StatusSeeOther)
	}
}

func render[T any](d *Dashboard, w http.ResponseWriter, code int, parsed *template.Template, data frame[T]) {
	var html bytes.Buffer
	if err := parsed.Execute(&html, &data); err != nil {
		d.logger.Error("cannot render a page", "error", err)
		http.Error(w, "The page cannot be rendered. The scheduler's log says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(code)
	// The template has escaped markup. This shows control characters, wherever users' text has them.
	visible := plain.Writer(w)
	_, _ = html.WriteTo(visible) // only a client that has left makes it fail
	_ = visible.Close()
}

type problemPage struct{ Title, Message string }

func (d *Dashboard) fail(w http.ResponseWriter, r *http.Request, err error) {
	code := statusCode(err)
	if code == http.StatusInternalServerError && r.Context().Err() == nil {
		d.logger.Error("cannot load a page", "path", r.URL.Path, "error", err)
	}
	overview, _ := d.scheduler.Overview(r.Context()) // without it, the layout says nothing of the master
	render(d, w, code, d.problem, frame[problemPage]{Now: time.Now(), Overview: overview, Reader: caller.From(r.Context()).Name,
		Live: r.Method == http.MethodGet, Page: problemPage{http.StatusText(code), err.Error()}})
}

func statusCode(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.code
	}
	switch {
	case errors.Is(err, scheduler.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, scheduler.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, scheduler.ErrConflict):
		return http.StatusConflict
	case errors.Is(err, scheduler.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, scheduler.ErrClosed), errors.Is(err, store.ErrNotLeading):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

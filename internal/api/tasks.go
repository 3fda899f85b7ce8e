package api

import (
	"io"
	"math"
	"mime"
	"net/http"
	"path"
	"time"

	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func (h *handler) tasks(r *http.Request) (status.TaskPage, error) {
	p := parametersOf(r)
	filter := status.TaskFilter{State: p.state(), From: p.position("from"), Limit: p.limit()}
	if p.err != nil {
		return status.TaskPage{}, p.err
	}
	return h.scheduler.Tasks(r.Context(), r.PathValue("job"), filter)
}

func (h *handler) taskTable(w http.ResponseWriter, r *http.Request) error {
	p := parametersOf(r)
	state := p.state()
	if p.err != nil {
		return p.err
	}
	j, err := h.scheduler.Job(r.Context(), r.PathValue("job"))
	if err != nil {
		return err
	}
	if err := OwnersOnly(&j, "table of tasks"); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": j.Name + "-" + results.TableName}))
	return h.stream(w, func(out io.Writer) error {
		return results.WriteTable(out, results.TasksOf(r.Context(), h.scheduler, Ref(&j), state))
	})
}

func (h *handler) task(r *http.Request) (status.Task, error) {
	p := parametersOf(r)
	index := p.index()
	if p.err != nil {
		return status.Task{}, p.err
	}
	return h.scheduler.Task(r.Context(), r.PathValue("job"), index)
}

func (p *parameters) logOptions() scheduler.LogOptions {
	return scheduler.LogOptions{Attempt: p.position("attempt"), Tail: p.number("tail", maxTail), From: int64(p.number("from", math.MaxInt)),
		Stderr: p.oneOf("stream", "stdout", "stderr") == "stderr", Follow: p.oneOf("follow", "true", "false") == "true"}
}

func (h *handler) logSize(r *http.Request) (logSize, error) {
	p := parametersOf(r)
	index, options := p.index(), p.logOptions()
	if p.err != nil {
		return logSize{}, p.err
	}
	size, err := h.scheduler.LogSize(r.Context(), r.PathValue("job"), index, options)
	return logSize{size}, err
}

func (h *handler) logs(w http.ResponseWriter, r *http.Request) error {
	p := parametersOf(r)
	index, options := p.index(), p.logOptions()
	if p.err != nil {
		return p.err
	}
	w.Header().Set("Content-Type", plainText)
	w.Header().Set("X-Accel-Buffering", "no") // for nginx
	return h.stream(w, func(out io.Writer) error {
		return h.scheduler.Logs(r.Context(), out, r.PathValue("job"), index, options)
	})
}

// stream sends a body as it is written.
func (h *handler) stream(w http.ResponseWriter, write func(io.Writer) error) error {
	out := &flushingWriter{to: w}
	err := write(out)
	if err != nil && out.started {
		// The status has been sent, so only a broken connection can tell the client that the body is cut.
		h.logger.Debug("an answer broke off", "error", err)
		panic(http.ErrAbortHandler)
	}
	return err
}

type flushingWriter struct {
	to      http.ResponseWriter
	started bool
}

func (w *flushingWriter) Write(p []byte) (int, error) {
	w.started = true
	n, err := w.to.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(w.to).Flush()
}

func (h *handler) outputs(r *http.Request) (status.Manifest, error) {
	p := parametersOf(r)
	index := p.index()
	if p.err != nil {
		return status.Manifest{}, p.err
	}
	return h.scheduler.Manifest(r.Context(), r.PathValue("job"), index)
}

// output serves an attachment, since a page that a task wrote must not run with the dashboard's cookie.
func (h *handler) output(w http.ResponseWriter, r *http.Request) error {
	p := parametersOf(r)
	index, name := p.index(), r.PathValue("path")
	if p.err != nil {
		return p.err
	}
	file, err := h.scheduler.OpenOutput(r.Context(), r.PathValue("job"), index, name)
	if err != nil {
		return err
	}
	defer file.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(name)}))
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

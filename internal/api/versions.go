package api

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"example.com/mesos-scheduler/internal/jobfile"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// This file has both ends of what reads specs back, and of what moves a service among its versions.

type rollbackRequest struct {
	// Version is zero for the newest good one before the current.
	Version int `json:"version,omitempty"`
}

func (h *handler) plan(r *http.Request, set job.Set) (status.Plan, error) {
	return h.scheduler.Plan(forOwner(r), set)
}

func (h *handler) restart(r *http.Request) (status.Job, error) {
	return h.scheduler.Restart(r.Context(), r.PathValue("job"))
}

func (h *handler) rollback(r *http.Request, request rollbackRequest) (status.Job, error) {
	return h.scheduler.Rollback(r.Context(), r.PathValue("job"), request.Version)
}

func (h *handler) history(r *http.Request) (status.History, error) {
	return h.scheduler.History(r.Context(), r.PathValue("job"))
}

func (h *handler) spec(r *http.Request) (status.Spec, error) {
	p := parametersOf(r)
	version := p.position("version")
	if p.err != nil {
		return status.Spec{}, p.err
	}
	return h.scheduler.Spec(r.Context(), r.PathValue("job"), version)
}

func (h *handler) jobFile(w http.ResponseWriter, r *http.Request) error {
	spec, err := h.spec(r)
	if err != nil {
		return err
	}
	file, err := jobfile.Write(&spec)
	if err == nil {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8") // which a browser shows
		_, _ = w.Write(file)                                        // fails only if the client has left
	}
	return err
}

// Plan returns what Submit would do. The inputs must have their hashes, but need not have been uploaded.
func (c *Client) Plan(ctx context.Context, set job.Set) (status.Plan, error) {
	return post[status.Plan](ctx, c, request{path: "/plan", query: c.ownerQuery()}, set)
}

// Restart replaces every instance of a service.
func (c *Client) Restart(ctx context.Context, ref string) (status.Job, error) {
	return fetch[status.Job](ctx, c, request{method: http.MethodPost, path: jobPath(ref) + "/restart"})
}

// Rollback rolls a service out to a version, or for zero to the newest good one before the current.
func (c *Client) Rollback(ctx context.Context, ref string, version int) (status.Job, error) {
	return post[status.Job](ctx, c, request{path: jobPath(ref) + "/rollback"}, rollbackRequest{version})
}

// History returns the versions that a service keeps.
func (c *Client) History(ctx context.Context, ref string) (status.History, error) {
	return fetch[status.History](ctx, c, request{path: jobPath(ref) + "/history"})
}

// Spec returns a version of a job's spec, or for zero the latest.
func (c *Client) Spec(ctx context.Context, ref string, version int) (status.Spec, error) {
	return fetch[status.Spec](ctx, c, request{path: jobPath(ref) + "/spec", query: url.Values{"version": {strconv.Itoa(version)}}})
}

// JobFile copies Spec to w as a job file.
func (c *Client) JobFile(ctx context.Context, w io.Writer, ref string, version int) error {
	return c.copyTo(ctx, w, request{path: jobPath(ref) + "/spec.yaml", query: url.Values{"version": {strconv.Itoa(version)}}})
}

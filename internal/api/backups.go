package api

import (
	"context"
	"io"
	"net/http"

	"example.com/mesos-scheduler/status"
)

func (h *handler) backup(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", `attachment; filename="scheduler-backup.tar"`)
	return h.stream(w, func(out io.Writer) error {
		err := h.scheduler.Backup(r.Context(), out)
		if err != nil && r.Context().Err() == nil {
			h.logger.Warn("a backup has failed", "error", err)
		}
		return err
	})
}

func (h *handler) planTakeover(r *http.Request) (status.Takeover, error) {
	return h.scheduler.PlanTakeover(r.Context())
}

func (h *handler) takeOver(r *http.Request) error { return h.scheduler.TakeOver(r.Context()) }

// Backup returns a backup as it arrives. The caller must close it.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.send(ctx, request{method: http.MethodPost, path: "/backup", waits: true})
}

// PlanTakeover says what TakeOver would do.
func (c *Client) PlanTakeover(ctx context.Context) (status.Takeover, error) {
	return fetch[status.Takeover](ctx, c, request{path: "/takeover"})
}

// TakeOver lets a held server go on.
func (c *Client) TakeOver(ctx context.Context) error {
	return c.copyTo(ctx, io.Discard, request{method: http.MethodPost, path: "/takeover"})
}

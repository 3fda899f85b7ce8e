// Package web is the dashboard: pages rendered on the server, with charts in SVG.
package web

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/mesos-scheduler/scheduler"
)

// Dashboard serves the pages under /. It has no access control of its own.
type Dashboard struct {
	scheduler *scheduler.Scheduler
	gatherer  prometheus.Gatherer
	logger    *slog.Logger
	mux       *http.ServeMux
}

// New returns the dashboard of a scheduler whose metrics are in gatherer.
func New(s *scheduler.Scheduler, gatherer prometheus.Gatherer, logger *slog.Logger) *Dashboard {
	return &Dashboard{scheduler: s, gatherer: gatherer, logger: logger, mux: http.NewServeMux()}
}

// Run takes the samples that the charts show, until ctx ends.
func (d *Dashboard) Run(ctx context.Context) { <-ctx.Done() }

func (d *Dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) { d.mux.ServeHTTP(w, r) }

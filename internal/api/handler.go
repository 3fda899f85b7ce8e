package api

import (
	"log/slog"
	"net/http"

	"example.com/mesos-scheduler/scheduler"
)

func newHandler(*scheduler.Scheduler, *slog.Logger) http.Handler { return http.NotFoundHandler() }

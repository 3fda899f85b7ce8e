package api

import (
	"cmp"
	"context"
	_ "embed" // for openapi.yaml
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"example.com/mesos-scheduler/scheduler"
)

// prefix starts every path of the API.
const prefix = "/api/v1"

//go:embed openapi.yaml
var description string

type handler struct {
	scheduler  *scheduler.Scheduler
	logger     *slog.Logger
	budget     *budget
	gatewayURL string
}

// An endpoint returns an error only if it has written nothing.
type endpoint struct {
	method, path string
	serve        func(http.ResponseWriter, *http.Request) error
}

func (h *handler) endpoints() []endpoint {
	return []endpoint{
		{http.MethodGet, "/openapi.yaml", serveDescription},
		{http.MethodGet, "/overview", answer(h.overview)},
		{http.MethodGet, "/agents", answer(h.agents)},
		{http.MethodGet, "/agents/{agent}", answer(h.agent)},
		{http.MethodGet, "/events", answer(h.events)},
		{http.MethodPost, "/teardown", forAdmins("tear the framework down", perform(h.teardown))},
		{http.MethodPost, "/backup", h.backup},
		{http.MethodGet, "/takeover", answer(h.planTakeover)},
		{http.MethodPost, "/takeover", perform(h.takeOver)},

		{http.MethodGet, "/users", answer(h.users)},
		{http.MethodPost, "/users/{user}", answer(withBody(h.budget, maxOtherJSON, h.addUser))},
		{http.MethodPatch, "/users/{user}", perform(h.setUser)},
		{http.MethodDelete, "/users/{user}", perform(h.removeUser)},
		{http.MethodPost, "/users/{user}/token", answer(h.replaceToken)},
		{http.MethodDelete, "/users/{user}/token", perform(h.revokeToken)},

		{http.MethodPost, "/artifacts", perform(h.uploadMany)},
		{http.MethodPost, "/artifacts/missing", answer(withBody(h.budget, maxOtherJSON, h.missingArtifacts))},
		{http.MethodPut, "/artifacts/{sha256}", perform(h.upload)},

		{http.MethodGet, "/jobs", answer(h.jobs)},
		{http.MethodPost, "/jobs", answer(withBody(h.budget, maxSubmission, h.submit))},
		{http.MethodGet, "/jobs/{job}", answer(h.job)},
		{http.MethodDelete, "/jobs/{job}", perform(h.deleteJob)},
		{http.MethodPost, "/jobs/{job}/cancel", answer(h.cancel)},
		{http.MethodPost, "/jobs/{job}/retry", answer(withBody(h.budget, maxSubmission, h.retry))},
		{http.MethodPost, "/jobs/{job}/scale", answer(withBody(h.budget, maxOtherJSON, h.scale))},

		{http.MethodPost, "/plan", answer(withBody(h.budget, maxSubmission, h.plan))},
		{http.MethodGet, "/jobs/{job}/spec", answer(h.spec)},
		{http.MethodGet, "/jobs/{job}/spec.yaml", h.jobFile},
		{http.MethodGet, "/jobs/{job}/history", answer(h.history)},
		{http.MethodPost, "/jobs/{job}/restart", answer(h.restart)},
		{http.MethodPost, "/jobs/{job}/rollback", answer(withBody(h.budget, maxOtherJSON, h.rollback))},

		{http.MethodGet, "/jobs/{job}/tasks", answer(h.tasks)},
		{http.MethodGet, "/jobs/{job}/tasks.csv", h.taskTable},
		{http.MethodGet, "/jobs/{job}/tasks/{index}", answer(h.task)},
		{http.MethodGet, "/jobs/{job}/tasks/{index}/logs", h.logs},
		{http.MethodGet, "/jobs/{job}/tasks/{index}/logs/size", answer(h.logSize)},
		{http.MethodGet, "/jobs/{job}/tasks/{index}/outputs", answer(h.outputs)},
		{http.MethodGet, "/jobs/{job}/tasks/{index}/outputs/{path...}", h.output},

		{http.MethodGet, "/schedules", answer(h.schedules)},
		{http.MethodGet, "/schedules/{schedule}", h.onSchedule(scheduler.Schedules.Get)},
		{http.MethodDelete, "/schedules/{schedule}", perform(h.deleteSchedule)},
		{http.MethodPost, "/schedules/{schedule}/trigger", h.onSchedule(scheduler.Schedules.Trigger)},
		{http.MethodPost, "/schedules/{schedule}/pause", h.onSchedule(scheduler.Schedules.Pause)},
		{http.MethodPost, "/schedules/{schedule}/resume", h.onSchedule(scheduler.Schedules.Resume)},

		{http.MethodGet, "/secrets", answer(h.secrets)},
		{http.MethodPut, "/secrets/{secret}", perform(h.setSecret)},
		{http.MethodDelete, "/secrets/{secret}", perform(h.deleteSecret)},

		{http.MethodGet, "/routes", answer(h.routes)},
		{http.MethodDelete, "/routes/{model...}", perform(h.deleteRoute)},
	}
}

func newHandler(config Config) http.Handler {
	h := &handler{scheduler: config.Scheduler, logger: config.Logger, budget: newBudget(), gatewayURL: config.GatewayURL}
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, e := range h.endpoints() {
		mux.Handle(e.method+" "+prefix+e.path, withProblems(h.logger, e.serve))
		methods[e.path] = append(methods[e.path], e.method)
	}
	// The mux's own 404 and 405 are not JSON, so a second one without methods tells them apart.
	misses := http.NewServeMux()
	for path, allowed := range methods {
		misses.HandleFunc(prefix+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", strings.Join(slices.Sorted(slices.Values(allowed)), ", "))
			writeProblem(w, refusal(http.StatusMethodNotAllowed, "this path takes %s, not %.20s", strings.Join(allowed, " or "), r.Method))
		})
	}
	misses.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, refusal(http.StatusNotFound, "there is no such path; %s/openapi.yaml lists them", prefix))
	})
	mux.Handle("/", misses)
	return mux
}

func withProblems(logger *slog.Logger, serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := serve(w, r); err != nil {
			if errors.Is(err, context.Canceled) {
				err = cmp.Or(context.Cause(r.Context()), err)
			}
			problem := problemFor(err)
			if problem.Status == http.StatusInternalServerError {
				logger.Warn("a request failed", "route", r.Pattern, "error", err)
			}
			writeProblem(w, problem)
		}
	}
}

// answer makes an endpoint that responds with JSON.
func answer[T any](do func(*http.Request) (T, error)) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		body, err := do(r)
		if err == nil {
			writeJSON(w, http.StatusOK, body)
		}
		return err
	}
}

// perform makes an endpoint that responds with no content.
func perform(do func(*http.Request) error) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := do(r)
		if err == nil {
			w.WriteHeader(http.StatusNoContent)
		}
		return err
	}
}

func serveDescription(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write([]byte(description)) // fails only if the client has left
	return nil
}

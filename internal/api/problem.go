package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/internal/tokens"
	"example.com/mesos-scheduler/scheduler"
)

// Problem is the one shape of the API's errors.
type Problem struct {
	Status  int    `json:"status"`
	Message string `json:"error"`
}

func (p *Problem) Error() string { return p.Message }

// Unwrap gives a client the kind of error that the scheduler itself would have returned.
func (p *Problem) Unwrap() error {
	switch p.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return scheduler.ErrInvalid
	case http.StatusInsufficientStorage:
		return scheduler.ErrNoRoom
	case http.StatusNotFound:
		return scheduler.ErrNotFound
	case http.StatusConflict:
		return scheduler.ErrConflict
	case http.StatusForbidden:
		return scheduler.ErrForbidden
	case http.StatusUnauthorized:
		return scheduler.ErrRefused
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return scheduler.ErrUnreachable
	}
	return nil
}

func refusal(status int, format string, args ...any) *Problem {
	return &Problem{Status: status, Message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) *Problem {
	return refusal(http.StatusBadRequest, format, args...)
}

// problemFor picks the status for a handler's error.
func problemFor(err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	status := http.StatusInternalServerError
	switch {
	case errors.Is(err, store.ErrNotLeading):
		return refusal(http.StatusServiceUnavailable, "the leader has changed while it had this request; ask again")
	case errors.Is(err, context.Canceled), errors.Is(err, scheduler.ErrClosed):
		return refusal(http.StatusServiceUnavailable, "the server is stopping")
	case errors.Is(err, scheduler.ErrInvalid), errors.Is(err, artifacts.ErrHashMismatch):
		status = http.StatusBadRequest
	case errors.Is(err, tokens.ErrRevoked):
		status = http.StatusUnauthorized
	case errors.Is(err, scheduler.ErrForbidden):
		status = http.StatusForbidden
	case errors.Is(err, scheduler.ErrNoRoom):
		status = http.StatusInsufficientStorage
	case errors.Is(err, scheduler.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, scheduler.ErrConflict):
		status = http.StatusConflict
	case errors.Is(err, scheduler.ErrUnreachable), errors.Is(err, scheduler.ErrRefused), errors.Is(err, tokens.ErrRightsChanged),
		errors.Is(err, blobs.ErrUnavailable):
		status = http.StatusServiceUnavailable
	}
	return &Problem{Status: status, Message: err.Error()}
}

func writeProblem(w http.ResponseWriter, problem *Problem) {
	switch problem.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", bearerChallenge)
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, problem.Status, problem)
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has left
}

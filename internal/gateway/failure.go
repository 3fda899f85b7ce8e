package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
)

// reason is a kind of failure: the code in an answer, and the label in the metrics.
type reason string

const (
	badRequest     reason = "bad_request"
	unauthorized   reason = "invalid_api_key"
	foreignOrigin  reason = "origin_not_allowed"
	unknownModel   reason = "model_not_found"
	unknownPath    reason = "unknown_url"
	wrongMethod    reason = "method_not_allowed"
	slowClient     reason = "request_timeout"
	tooLarge       reason = "request_too_large"
	compressed     reason = "unsupported_encoding"
	overloaded     reason = "overloaded"
	noInstance     reason = "no_healthy_instance"
	instanceFailed reason = "instance_failed"
	// These two are only counted, since the client already has the instance's own status.
	instanceError reason = "instance_error"
	answerCut     reason = "answer_cut"
)

func (r reason) status() int {
	switch r {
	case badRequest:
		return http.StatusBadRequest
	case unauthorized:
		return http.StatusUnauthorized
	case foreignOrigin:
		return http.StatusForbidden
	case unknownModel, unknownPath:
		return http.StatusNotFound
	case wrongMethod:
		return http.StatusMethodNotAllowed
	case slowClient:
		return http.StatusRequestTimeout
	case tooLarge:
		return http.StatusRequestEntityTooLarge
	case compressed:
		return http.StatusUnsupportedMediaType
	case overloaded, noInstance:
		return http.StatusServiceUnavailable
	}
	return http.StatusBadGateway
}

// failure is an error for a client.
type failure struct {
	reason  reason
	message string
	// address and cause are only for the log.
	address string
	cause   error
}

func (r reason) errorf(format string, args ...any) *failure {
	return &failure{reason: r, message: fmt.Sprintf(format, args...)}
}

func (f *failure) Error() string { return f.message }

// errorAnswer is OpenAI's shape. Its clients expect param even when it is null.
type errorAnswer struct {
	Error struct {
		Message string  `json:"message"`
		Type    string  `json:"type"`
		Param   *string `json:"param"`
		Code    reason  `json:"code"`
	} `json:"error"`
}

// noteFailure counts a failure and logs it. A client's own mistakes show only at the level debug.
func (g *Gateway) noteFailure(model, target string, f *failure) {
	g.config.Metrics.Failed(model, target, string(f.reason))
	level, details := slog.LevelDebug, []slog.Attr{slog.String("reason", string(f.reason)), slog.String("model", model)}
	if f.reason.status() >= http.StatusInternalServerError {
		level = slog.LevelWarn
	}
	if f.address != "" {
		details = append(details, slog.String("target", target), slog.String("address", f.address))
	}
	g.config.Logger.LogAttrs(context.Background(), level, "a request to the gateway failed", append(details, slog.String("cause", cmp.Or[error](f.cause, f).Error()))...)
}

// refuse notes a failure and answers with it.
func (g *Gateway) refuse(w http.ResponseWriter, model, target string, f *failure) {
	g.noteFailure(model, target, f)
	var answer errorAnswer
	answer.Error.Message, answer.Error.Code, answer.Error.Type = f.message, f.reason, "invalid_request_error"
	status := f.reason.status()
	g.config.Metrics.Answered(model, target, status)
	if status >= http.StatusInternalServerError {
		answer.Error.Type = "server_error"
	}
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, status, answer)
}

func writeJSON[Answer errorAnswer | modelList | modelEntry](w http.ResponseWriter, status int, answer Answer) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // it fails only if the client has left
}

package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"example.com/mesos-scheduler/status"
)

type secretList struct {
	Secrets []status.Secret `json:"secrets"`
}

type secretValue struct {
	Value string `json:"value"`
}

func (h *handler) secrets(r *http.Request) (secretList, error) {
	list, err := h.scheduler.Secrets().List(r.Context())
	return secretList{list}, err
}

func (h *handler) setSecret(r *http.Request) error {
	body, err := withBody(h.budget, maxOtherJSON, func(_ *http.Request, body secretValue) (secretValue, error) { return body, nil })(r)
	if problem, refused := errors.AsType[*Problem](err); refused && problem.Status == http.StatusBadRequest {
		return badRequest(`the body must be JSON of the form {"value": "..."}`) // the usual message quotes a part of it
	}
	if err != nil {
		return err
	}
	return h.scheduler.Secrets().Set(r.Context(), r.PathValue("secret"), body.Value)
}

func (h *handler) deleteSecret(r *http.Request) error {
	return h.scheduler.Secrets().Delete(r.Context(), r.PathValue("secret"))
}

// Secrets returns the caller's secrets, without their values.
func (c *Client) Secrets(ctx context.Context) ([]status.Secret, error) {
	list, err := fetch[secretList](ctx, c, request{path: "/secrets"})
	return list.Secrets, err
}

// SetSecret adds or replaces one of the caller's secrets.
func (c *Client) SetSecret(ctx context.Context, name, value string) error {
	body, _ := json.Marshal(secretValue{value}) // a string cannot fail
	return c.copyTo(ctx, io.Discard, request{method: http.MethodPut, path: "/secrets" + segment(name), body: bytes.NewReader(body), contentType: "application/json"})
}

// DeleteSecret forgets one of the caller's secrets.
func (c *Client) DeleteSecret(ctx context.Context, name string) error {
	return c.copyTo(ctx, io.Discard, request{method: http.MethodDelete, path: "/secrets" + segment(name)})
}

package api

import (
	"context"
	"io"
	"net/http"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// UserList is every user, and which of them has asked.
type UserList struct {
	Users []status.User `json:"users"`
	You   string        `json:"you"`
}

// NewToken is a token, the one time that it is shown.
type NewToken struct {
	Token string `json:"token"`
}

func (h *handler) users(r *http.Request) (UserList, error) {
	users, err := h.scheduler.Users().List(r.Context())
	return UserList{Users: users, You: caller.From(r.Context()).Name}, err
}

func (h *handler) addUser(r *http.Request, settings scheduler.UserSettings) (NewToken, error) {
	token, err := h.scheduler.Users().Add(r.Context(), r.PathValue("user"), settings)
	return NewToken{token}, err
}

func (h *handler) setUser(r *http.Request) error {
	_, err := withBody(h.budget, maxOtherJSON, func(r *http.Request, settings scheduler.UserSettings) (struct{}, error) {
		return struct{}{}, h.scheduler.Users().Set(r.Context(), r.PathValue("user"), settings)
	})(r)
	return err
}

func (h *handler) removeUser(r *http.Request) error {
	return h.scheduler.Users().Remove(r.Context(), r.PathValue("user"))
}

func (h *handler) replaceToken(r *http.Request) (NewToken, error) {
	token, err := h.scheduler.Users().ReplaceToken(r.Context(), r.PathValue("user"))
	return NewToken{token}, err
}

func (h *handler) revokeToken(r *http.Request) error {
	return h.scheduler.Users().RevokeToken(r.Context(), r.PathValue("user"))
}

func userPath(name string) string { return "/users" + segment(name) }

// Users lists the users.
func (c *Client) Users(ctx context.Context) (UserList, error) {
	return fetch[UserList](ctx, c, request{path: "/users"})
}

// AddUser makes a user, and returns their token.
func (c *Client) AddUser(ctx context.Context, name string, settings scheduler.UserSettings) (string, error) {
	answer, err := post[NewToken](ctx, c, request{path: userPath(name)}, settings)
	return answer.Token, err
}

// SetUser changes the settings that are given.
func (c *Client) SetUser(ctx context.Context, name string, settings scheduler.UserSettings) error {
	r, err := withJSON(request{method: http.MethodPatch, path: userPath(name)}, settings)
	if err != nil {
		return err
	}
	return c.copyTo(ctx, io.Discard, r)
}

// RemoveUser ends a user's access.
func (c *Client) RemoveUser(ctx context.Context, name string) error {
	return c.copyTo(ctx, io.Discard, request{method: http.MethodDelete, path: userPath(name)})
}

// ReplaceToken gives a user a new token.
func (c *Client) ReplaceToken(ctx context.Context, name string) (string, error) {
	answer, err := fetch[NewToken](ctx, c, request{method: http.MethodPost, path: userPath(name) + "/token"})
	return answer.Token, err
}

// RevokeToken leaves a user without a token.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	return c.copyTo(ctx, io.Discard, request{method: http.MethodDelete, path: userPath(name) + "/token"})
}

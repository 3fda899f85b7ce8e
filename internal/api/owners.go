package api

import (
	"context"
	"net/http"
	"net/url"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/status"
)

// OwnersOnly refuses what would be made of a redacted job's tasks, and so would lack its items and causes.
func OwnersOnly(j *status.Job, what string) error {
	if j.Redacted {
		return refusal(http.StatusForbidden, "job %s belongs to %s; only its owner or an admin may read its %s", j.Name, j.Owner, what)
	}
	return nil
}

// forOwner is the context of a submission, which an admin may make for another user.
func forOwner(r *http.Request) context.Context {
	return caller.ActingFor(r.Context(), r.URL.Query().Get("owner"))
}

// SubmitFor has Submit and Plan act for another user, as only an admin may. Empty means the caller.
func (c *Client) SubmitFor(owner string) { c.owner = owner }

func (c *Client) ownerQuery() url.Values {
	query := url.Values{}
	setIfGiven(query, "owner", c.owner)
	return query
}

package api

import (
	"context"
	"math"
	"net/http"
	"net/url"
	"strconv"

	"example.com/mesos-scheduler/status"
)

func (h *handler) events(r *http.Request) (status.EventPage, error) {
	p := parametersOf(r)
	filter := status.EventFilter{Job: p.query.Get("job"), Before: uint64(p.number("before", math.MaxInt)), Limit: p.limit(), Wait: p.duration("wait", maxWait)}
	if p.query.Has("after") {
		filter.After = new(uint64(p.number("after", math.MaxInt)))
	}
	switch {
	case p.err != nil:
		return status.EventPage{}, p.err
	case filter.After != nil && filter.Before != 0:
		return status.EventPage{}, badRequest("give after or before, not both")
	case filter.After == nil && filter.Wait != 0:
		return status.EventPage{}, badRequest("wait needs after, which is the next of an earlier answer")
	}
	return h.scheduler.Events(r.Context(), filter)
}

// Events returns a page of events. The filter's wait must be less than a minute.
func (c *Client) Events(ctx context.Context, filter status.EventFilter) (status.EventPage, error) {
	query := url.Values{"limit": {strconv.Itoa(filter.Limit)}}
	setIfGiven(query, "job", filter.Job)
	if filter.After != nil {
		query.Set("after", strconv.FormatUint(*filter.After, 10))
		query.Set("wait", filter.Wait.String())
	} else {
		query.Set("before", strconv.FormatUint(filter.Before, 10))
	}
	return fetch[status.EventPage](ctx, c, request{path: "/events", query: query})
}

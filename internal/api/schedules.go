package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func (h *handler) schedules(r *http.Request) (status.SchedulePage, error) {
	p := parametersOf(r)
	filter := status.ScheduleFilter{Search: p.query.Get("search"), Offset: p.position("offset"),
		LastResult: status.State(p.oneOf("last_result", string(status.Succeeded), string(status.Failed), string(status.Cancelled)))}
	if p.query.Has("limit") {
		filter.Limit = p.limit()
	}
	if p.err != nil {
		return status.SchedulePage{}, p.err
	}
	return h.scheduler.Schedules().List(r.Context(), filter)
}

// onSchedule makes an endpoint of a method that takes the schedule in the path.
func (h *handler) onSchedule(do func(scheduler.Schedules, context.Context, string) (status.Schedule, error)) func(http.ResponseWriter, *http.Request) error {
	return answer(func(r *http.Request) (status.Schedule, error) {
		return do(h.scheduler.Schedules(), r.Context(), r.PathValue("schedule"))
	})
}

func (h *handler) deleteSchedule(r *http.Request) error {
	return h.scheduler.Schedules().Delete(r.Context(), r.PathValue("schedule"))
}

// schedulesOf returns those of a submission's schedules that are stored.
func (h *handler) schedulesOf(ctx context.Context, set *job.Set) (schedules []status.Schedule, _ error) {
	for i := range set.Jobs {
		if set.Jobs[i].Schedule == nil {
			continue
		}
		schedule, err := h.scheduler.Schedules().Get(ctx, set.Jobs[i].Name)
		if err == nil {
			schedules = append(schedules, schedule)
		} else if !errors.Is(err, scheduler.ErrNotFound) {
			return nil, err
		}
	}
	return schedules, nil
}

func schedulePath(name string) string { return "/schedules" + segment(name) }

// Schedules returns a page of schedules. A server from before there were any has none.
func (c *Client) Schedules(ctx context.Context, filter status.ScheduleFilter) (status.SchedulePage, error) {
	query := url.Values{"offset": {strconv.Itoa(filter.Offset)}}
	if filter.Limit > 0 {
		query.Set("limit", strconv.Itoa(filter.Limit))
	}
	setIfGiven(query, "search", filter.Search)
	setIfGiven(query, "last_result", string(filter.LastResult))
	page, err := fetch[status.SchedulePage](ctx, c, request{path: "/schedules", query: query})
	if errors.Is(err, scheduler.ErrNotFound) {
		return status.SchedulePage{Schedules: []status.Schedule{}}, nil
	}
	return page, err
}

// Schedule returns the status of a schedule.
func (c *Client) Schedule(ctx context.Context, name string) (status.Schedule, error) {
	return fetch[status.Schedule](ctx, c, request{path: schedulePath(name)})
}

// Trigger fires a schedule now.
func (c *Client) Trigger(ctx context.Context, name string) (status.Schedule, error) {
	return fetch[status.Schedule](ctx, c, request{method: http.MethodPost, path: schedulePath(name) + "/trigger"})
}

// Pause keeps a schedule from firing at its times.
func (c *Client) Pause(ctx context.Context, name string) (status.Schedule, error) {
	return fetch[status.Schedule](ctx, c, request{method: http.MethodPost, path: schedulePath(name) + "/pause"})
}

// Resume ends a pause.
func (c *Client) Resume(ctx context.Context, name string) (status.Schedule, error) {
	return fetch[status.Schedule](ctx, c, request{method: http.MethodPost, path: schedulePath(name) + "/resume"})
}

// DeleteSchedule forgets a schedule, and leaves its firings.
func (c *Client) DeleteSchedule(ctx context.Context, name string) error {
	return c.copyTo(ctx, io.Discard, request{method: http.MethodDelete, path: schedulePath(name)})
}

package api

import (
	"context"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// The methods in this file do what their namesakes in package scheduler do.

func jobPath(ref string) string { return "/jobs" + segment(ref) }

func taskPath(ref string, index int) string { return jobPath(ref) + "/tasks/" + strconv.Itoa(index) }

// Overview returns the scheduler at a glance.
func (c *Client) Overview(ctx context.Context) (status.Overview, error) {
	return fetch[status.Overview](ctx, c, request{path: "/overview"})
}

// Jobs returns jobs, newest first: up to the filter's limit, or without one all of them.
func (c *Client) Jobs(ctx context.Context, filter status.JobFilter) ([]status.Job, error) {
	jobs := []status.Job{}
	for {
		limit := maxPage
		if filter.Limit > 0 {
			limit = min(limit, filter.Limit-len(jobs))
		}
		query := url.Values{"limit": {strconv.Itoa(limit)}, "before": {strconv.FormatUint(filter.Before, 10)}}
		setIfGiven(query, "state", string(filter.State))
		setIfGiven(query, "search", filter.Search)
		page, err := fetch[status.JobPage](ctx, c, request{path: "/jobs", query: query})
		jobs, filter.Before = append(jobs, page.Jobs...), page.Next
		if err != nil || page.Next == 0 || len(jobs) == filter.Limit {
			return jobs, err
		}
	}
}

func setIfGiven(query url.Values, name, value string) {
	if value != "" {
		query.Set(name, value)
	}
}

// Job returns the status of a job.
func (c *Client) Job(ctx context.Context, ref string) (status.Job, error) {
	return fetch[status.Job](ctx, c, request{path: jobPath(ref)})
}

// Wait returns the status of a job once it has settled, or else after a time of less than a minute.
func (c *Client) Wait(ctx context.Context, ref string, atMost time.Duration) (status.Job, error) {
	return fetch[status.Job](ctx, c, request{path: jobPath(ref), query: url.Values{"wait": {atMost.String()}}})
}

// Cancel kills a job's tasks and starts no more.
func (c *Client) Cancel(ctx context.Context, ref string) (status.Job, error) {
	return fetch[status.Job](ctx, c, request{method: http.MethodPost, path: jobPath(ref) + "/cancel"})
}

// Retry runs failed and cancelled tasks again: those with the indexes, or without any all of them.
// The inputs of a mended spec must have been uploaded.
func (c *Client) Retry(ctx context.Context, ref string, mended *job.Spec, indexes ...int) (status.Job, error) {
	return post[status.Job](ctx, c, request{path: jobPath(ref) + "/retry"}, retryRequest{mended, indexes})
}

// Scale sets the number of instances of a service.
func (c *Client) Scale(ctx context.Context, ref string, instances int) (status.Job, error) {
	return post[status.Job](ctx, c, request{path: jobPath(ref) + "/scale"}, scaleRequest{&instances})
}

// Delete forgets a job that has ended.
func (c *Client) Delete(ctx context.Context, ref string) error {
	return c.copyTo(ctx, io.Discard, request{method: http.MethodDelete, path: jobPath(ref), waits: true})
}

// Routes returns the gateway's routes.
func (c *Client) Routes(ctx context.Context) ([]job.Route, error) {
	list, err := fetch[routeList](ctx, c, request{path: "/routes"})
	return list.Routes, err
}

// DeleteRoute forgets the gateway's route for a model.
func (c *Client) DeleteRoute(ctx context.Context, model string) error {
	return c.copyTo(ctx, io.Discard, request{method: http.MethodDelete, path: "/routes" + segment(model)})
}

// Teardown cancels all unfinished jobs, removes the framework from Mesos, and stops the server.
func (c *Client) Teardown(ctx context.Context) error {
	return c.copyTo(ctx, io.Discard, request{method: http.MethodPost, path: "/teardown", waits: true})
}

// Task returns one task of a job.
func (c *Client) Task(ctx context.Context, ref string, index int) (status.Task, error) {
	return fetch[status.Task](ctx, c, request{path: taskPath(ref, index)})
}

// Tasks yields a job's tasks in a state, or without one all of them. An error ends it.
func (c *Client) Tasks(ctx context.Context, ref string, state status.State) iter.Seq2[status.Task, error] {
	return func(yield func(status.Task, error) bool) {
		query := url.Values{"limit": {strconv.Itoa(maxPage)}}
		setIfGiven(query, "state", string(state))
		for {
			page, err := fetch[status.TaskPage](ctx, c, request{path: jobPath(ref) + "/tasks", query: query})
			if err != nil {
				yield(status.Task{}, err)
				return
			}
			for _, task := range page.Tasks {
				if !yield(task, nil) {
					return
				}
			}
			if page.Next == 0 {
				return
			}
			query.Set("from", strconv.Itoa(page.Next))
		}
	}
}

// Logs copies a log of a task to w, byte for byte.
func (c *Client) Logs(ctx context.Context, w io.Writer, ref string, index int, options scheduler.LogOptions) error {
	query := logQuery(options)
	query.Set("tail", strconv.Itoa(options.Tail))
	query.Set("from", strconv.FormatInt(options.From, 10))
	query.Set("follow", strconv.FormatBool(options.Follow))
	return c.copyTo(ctx, w, request{path: taskPath(ref, index) + "/logs", query: query, waits: options.Follow})
}

// LogSize returns how many bytes of a log have been written so far.
func (c *Client) LogSize(ctx context.Context, ref string, index int, options scheduler.LogOptions) (int64, error) {
	log, err := fetch[logSize](ctx, c, request{path: taskPath(ref, index) + "/logs/size", query: logQuery(options)})
	return log.Size, err
}

// logQuery says which of a task's logs is meant.
func logQuery(options scheduler.LogOptions) url.Values {
	query := url.Values{"attempt": {strconv.Itoa(options.Attempt)}}
	if options.Stderr {
		query.Set("stream", "stderr")
	}
	return query
}

// Manifest lists the saved outputs of a task, and what was left behind.
func (c *Client) Manifest(ctx context.Context, ref string, index int) (status.Manifest, error) {
	manifest, err := fetch[status.Manifest](ctx, c, request{path: taskPath(ref, index) + "/outputs"})
	for _, outputs := range [][]status.Output{manifest.Outputs, manifest.Folders, manifest.LeftBehind} {
		for i := range outputs {
			if exact, err := url.PathUnescape(outputs[i].EscapedPath); err == nil && exact != "" {
				outputs[i].Path = exact
			}
		}
	}
	return manifest, err
}

// Output copies one of the files that Manifest lists to w.
func (c *Client) Output(ctx context.Context, w io.Writer, ref string, index int, path string) error {
	escaped := taskPath(ref, index) + "/outputs"
	for part := range strings.SplitSeq(path, "/") {
		escaped += segment(part)
	}
	return c.copyTo(ctx, w, request{path: escaped})
}

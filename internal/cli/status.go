package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// listedJobs is how many of the latest jobs the table shows, and how many more running and pending ones.
const listedJobs = 20

type statusCmd struct {
	Job         string `arg:"" optional:"" name:"JOB" predictor:"job" help:"The name or id of a job (default: all)."`
	Index       *int   `arg:"" optional:"" name:"INDEX" help:"One of its tasks, counted from 0."`
	CSV         bool   `name:"csv" xor:"format" help:"Print a table of the job's tasks, as in tasks.csv."`
	JSON        bool   `xor:"format" help:"Print JSON: an array of all jobs, or the one job or task."`
	Schedules   bool   `help:"Show only schedules: all, or the one named JOB."`
	All         bool   `short:"a" help:"List every job, and not only the latest and the unfinished."`
	Only        string `enum:",pending,running,succeeded,failed,cancelled,skipped" default:"" placeholder:"STATE" help:"List only the jobs in this state, or with JOB its tasks in this state."`
	Search      string `aliases:"label" placeholder:"TEXT" help:"List only the jobs with this in their name or a label, or as NAME=VALUE with that label."`
	clientFlags `embed:""`
}

func (*statusCmd) Help() string {
	return `For a job it shows why tasks wait, failures by cause, and run times. For a service it shows instances, addresses, health and the rollout. For a schedule it shows the next time, the last firings and the latest job.

Examples:

  scheduler status
  scheduler status --search team=search
  scheduler status thumbnails
  scheduler status thumbnails --only failed
  scheduler status thumbnails --csv > tasks.csv
  scheduler status thumbnails 17 --json`
}

func (c *statusCmd) Run(ctx context.Context) error {
	if c.CSV && (c.Job == "" || c.Index != nil) {
		return usagef("--csv lists the tasks of one job, as in: scheduler status JOB --csv")
	}
	if c.Schedules && (c.CSV || c.Index != nil) {
		return usagef("a schedule has no tasks of its own; leave out --schedules for those of its latest firing")
	}
	if c.Search != "" && c.Job != "" {
		return usagef("--search finds jobs, so it cannot go with JOB")
	}
	client, err := c.client()
	if err != nil {
		return err
	}
	page := &page{now: time.Now()}
	switch {
	case c.CSV:
		return c.printTable(ctx, client)
	case c.Schedules:
		err = c.showSchedules(ctx, client, page)
	case c.Job == "":
		err = c.showJobs(ctx, client, page)
	case c.Index != nil:
		err = c.showTask(ctx, client, page)
	case c.Only != "":
		err = c.showTasks(ctx, client, page)
	default:
		err = c.showJob(ctx, client, page)
	}
	if err == nil {
		_, err = page.WriteTo(os.Stdout)
	}
	return err
}

func (c *statusCmd) printTable(ctx context.Context, client *api.Client) error {
	j, err := client.Job(ctx, c.Job)
	if err != nil {
		return err
	}
	if err := api.OwnersOnly(&j, "table of tasks"); err != nil {
		return err
	}
	out, done := new(screen).logWriter(os.Stdout)
	defer done()
	return results.WriteTable(out, client.Tasks(ctx, api.Ref(&j), status.State(c.Only)))
}

func (c *statusCmd) showJobs(ctx context.Context, client *api.Client, page *page) error {
	jobs, err := c.listJobs(ctx, client)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(jobs)
	}
	overview, err := client.Overview(ctx)
	if err != nil {
		return err
	}
	routes, err := client.Routes(ctx)
	page.overview(client.URL(), &overview)
	page.peers(overview.Peer)
	page.jobs(jobs)
	switch {
	case overview.Jobs.Total+overview.Schedules == 0:
		page.paragraph("There are no jobs. Send one with: scheduler submit JOB.yaml")
	case c.Search != "":
		if len(jobs) == 0 {
			page.paragraph(fmt.Sprintf("No %s matches %q.", strings.TrimSpace(c.Only+" job"), c.Search))
		}
	case c.Only != "" && len(jobs) == 0:
		page.paragraph("No job is " + c.Only + ".")
	case c.Only == "" && len(jobs) < overview.Jobs.Total:
		page.paragraph("--all also lists " + count(overview.Jobs.Total-len(jobs), "older job") + ".")
	}
	if overview.Schedules > 0 && c.Only == "" {
		err = errors.Join(err, c.listSchedules(ctx, client, page))
	}
	if page.routes(routes); len(routes) > 0 && overview.Gateway == "" {
		page.paragraph("The gateway is off, so no route is in use. Turn it on with: scheduler serve --gateway HOST:PORT")
	}
	return err
}

func (c *statusCmd) listJobs(ctx context.Context, client *api.Client) ([]status.Job, error) {
	if c.JSON || c.All || c.Only != "" || c.Search != "" {
		return client.Jobs(ctx, status.JobFilter{State: status.State(c.Only), Search: c.Search})
	}
	jobs, err := client.Jobs(ctx, status.JobFilter{Limit: listedJobs})
	if len(jobs) < listedJobs {
		return jobs, err
	}
	oldest := jobs[len(jobs)-1].ID
	for _, state := range []status.State{status.Pending, status.Running} {
		unfinished, err := client.Jobs(ctx, status.JobFilter{State: state, Before: oldest, Limit: listedJobs})
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, unfinished...)
	}
	slices.SortFunc(jobs, func(a, b status.Job) int { return cmp.Compare(b.ID, a.ID) })
	return slices.CompactFunc(jobs, func(a, b status.Job) bool { return a.ID == b.ID }), nil // one may have started meanwhile
}

func (c *statusCmd) showJob(ctx context.Context, client *api.Client, page *page) error {
	j, err := client.Job(ctx, c.Job)
	if errors.Is(err, scheduler.ErrNotFound) && c.showSchedules(ctx, client, page) == nil {
		return nil // it has yet to fire, or its firings have been deleted
	} else if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(j)
	}
	if j.Name == path.Base(c.Job) {
		if err := c.showSchedules(ctx, client, page); err != nil && !errors.Is(err, scheduler.ErrNotFound) {
			return err
		}
	}
	page.job(&j)
	if index, attempt, found := taskToLookAt(&j); found && !j.Redacted {
		task, err := client.Task(ctx, api.Ref(&j), index)
		if err != nil {
			return err
		}
		page.logHint(&j, &task, attempt)
	}
	if j.Service == nil {
		return nil
	}
	routes, err := client.Routes(ctx)
	page.routes(routesTo(j.Service, routes))
	return err
}

func (c *statusCmd) showTask(ctx context.Context, client *api.Client, page *page) error {
	task, err := client.Task(ctx, c.Job, *c.Index)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(task)
	}
	manifest, err := client.Manifest(ctx, c.Job, *c.Index)
	if errors.Is(err, scheduler.ErrForbidden) {
		err = nil // the attempts of another's task are shown without its outputs
	}
	page.task(strings.TrimSpace(c.Job), &task, manifest)
	return err
}

func (c *statusCmd) showTasks(ctx context.Context, client *api.Client, page *page) error {
	tasks := []status.Task{}
	for task, err := range client.Tasks(ctx, c.Job, status.State(c.Only)) {
		if err != nil {
			return err
		}
		tasks = append(tasks, task)
	}
	if c.JSON {
		return printJSON(tasks)
	}
	if page.tasks(tasks); len(tasks) == 0 {
		page.paragraph("No task is " + c.Only + ".")
	}
	return nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/api"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
)

// stoppingPatience is how long delete waits for the tasks of a job that has just been cancelled.
const stoppingPatience = 45 * time.Second

type deleteCmd struct {
	Name        jobRef `arg:"" name:"NAME" predictor:"job" help:"The name or id of a job, the name of a schedule, or the model of a route."`
	Route       bool   `help:"Delete the route, even if a job has the same name."`
	clientFlags `embed:""`
}

func (*deleteCmd) Help() string {
	return `A job's outputs go with it. A job that has not ended must be cancelled first. A schedule leaves its firings, which are deleted by id.

Examples:

  scheduler delete thumbnails
  scheduler delete --route chat`
}

func (c *deleteCmd) Run(ctx context.Context) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	name := string(c.Name)
	if c.Route {
		return deleteRoute(ctx, client, name)
	}
	routes, err := client.Routes(ctx)
	if err != nil {
		return err
	}
	isRoute := slices.ContainsFunc(routes, func(route job.Route) bool { return route.Model == name })
	if _, err := client.Schedule(ctx, name); err == nil {
		return deleteSchedule(ctx, client, name, isRoute)
	} else if !errors.Is(err, scheduler.ErrNotFound) {
		return err
	}
	j, err := client.Job(ctx, name)
	switch noJob := errors.Is(err, scheduler.ErrNotFound); {
	case noJob && isRoute:
		return deleteRoute(ctx, client, name)
	case noJob:
		return usagef("there is no job or route %q%s", name, hintOf(err))
	case err != nil:
		return err
	case j.Schedule != "" && name != api.Ref(&j):
		return usagef("%s is no schedule; its latest job is a firing of %s, which is deleted by its id, %d", name, j.Qualify(j.Schedule), j.ID)
	case isRoute && name != api.Ref(&j):
		return usagef("%s is both a job and a route; add --route, or give the job's id, which is %d", name, j.ID)
	}
	if j.Message != "" && !j.State.Ended() { // it has been cancelled, and its tasks are ending
		if _, err := client.Wait(ctx, api.Ref(&j), stoppingPatience); err != nil {
			return err
		}
	}
	if err := client.Delete(ctx, api.Ref(&j)); err != nil {
		return err
	}
	fmt.Printf("%s: deleted job %d\n", j.FullName(), j.ID)
	return nil
}

func deleteSchedule(ctx context.Context, client *api.Client, name string, isRoute bool) error {
	if err := client.DeleteSchedule(ctx, name); err != nil {
		return err
	}
	fmt.Printf("%s: deleted the schedule; its firings stay, and go by id\n", name)
	if isRoute {
		warn("the route of that name stays; --route deletes it")
	}
	return nil
}

func deleteRoute(ctx context.Context, client *api.Client, model string) error {
	if err := client.DeleteRoute(ctx, model); err != nil {
		return err
	}
	fmt.Printf("%s: deleted the route\n", plain.Line(model))
	return nil
}

// hintOf returns what the server has added to its word that a name is not there, such as who else has it.
func hintOf(err error) string {
	if _, hint, found := strings.Cut(err.Error(), "; "); found {
		return "; " + hint
	}
	return ""
}

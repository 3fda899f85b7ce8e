package scheduler

import (
	"cmp"
	"context"
	"slices"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/limits"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// The size of a page of tasks or agents.
const (
	defaultPage = 100
)

func pageSize(limit int) int { return min(cmp.Or(max(limit, 0), defaultPage), limits.Page) }

// Ready reports whether the scheduler is subscribed and Mesos has answered for
// every running task. It never waits.
func (s *Scheduler) Ready() bool { return s.ready.Load() }

// Directory returns the latest snapshot of services and routes. It never waits.
func (s *Scheduler) Directory() *status.Directory { return s.directory.Load() }

// Overview returns the scheduler at a glance.
func (s *Scheduler) Overview(ctx context.Context) (status.Overview, error) {
	overview, err := ask(ctx, s, func(*core.Core) (status.Overview, error) { return s.overview(), nil })
	overview.Master = s.masterName()
	if t := s.config.Term; t != nil {
		overview.Peer = t.Describe(ctx)
	}
	if short := s.checkRoom(); short != nil {
		overview.ShortOfRoom = short.Error()
	}
	return overview, err
}

func (s *Scheduler) overview() status.Overview {
	overview := s.loop.core.Totals()
	overview.Framework, overview.Connection, overview.Held = s.config.FrameworkName, s.loop.connection, s.hold.why()
	return overview
}

// Job returns the status of a job.
func (s *Scheduler) Job(ctx context.Context, ref string) (status.Job, error) {
	j, err := watch(ctx, s, ref, func(c *core.Core, id record.JobID) (status.Job, error) { return describeJob(ctx, c, id) })
	if s.hold.explainWait(&j); j.Service != nil {
		for i := range j.Service.Instances {
			j.Service.Instances[i].Warning = s.reach.Warning(j.Name, &j.Service.Instances[i])
		}
	}
	return j, err
}

// Jobs returns a page of jobs, newest first, or without a limit all of them.
func (s *Scheduler) Jobs(ctx context.Context, filter status.JobFilter) (status.JobPage, error) {
	return ask(ctx, s, func(c *core.Core) (status.JobPage, error) {
		page := c.Jobs(now(), filter)
		for i := range page.Jobs {
			page.Jobs[i] = c.JobFor(caller.From(ctx), page.Jobs[i])
			s.hold.explainWait(&page.Jobs[i])
		}
		return page, nil
	})
}

// Wait returns a job's status once it has ended. For a service, being ready or
// having its rollout stopped is enough. If ctx ends first, Wait returns its
// error with the last status that it saw.
func (s *Scheduler) Wait(ctx context.Context, ref string) (status.Job, error) {
	settled, err := await(ctx, s, func(c *core.Core) (status.Job, bool, error) {
		id, err := c.FindToWatch(caller.From(ctx), ref)
		if err != nil {
			return status.Job{}, true, err
		}
		ref = idRef(id) // a later job of the same name is not the one we wait for
		j, err := describeJob(ctx, c, id)
		return j, j.Settled(), err
	})
	if err == nil && len(settled.Failures) > 0 {
		s.awaitLogs(ctx, record.JobID(settled.ID))
		if withLastLines, err := s.Job(ctx, ref); err == nil && withLastLines.Settled() {
			settled = withLastLines
		}
	}
	return settled, err
}

// TaskMap returns the states of all tasks of a batch job, in cells.
func (s *Scheduler) TaskMap(ctx context.Context, ref string) (status.TaskMap, error) {
	return watch(ctx, s, ref, (*core.Core).TaskMap)
}

// Agents returns a page of the agents that have made offers or run our tasks, in the order first seen.
func (s *Scheduler) Agents(ctx context.Context, offset, limit int) (status.AgentPage, error) {
	return s.FindAgents(ctx, status.AgentFilter{Offset: offset, Limit: limit})
}

// FindAgents is Agents with a search and an order.
func (s *Scheduler) FindAgents(ctx context.Context, filter status.AgentFilter) (status.AgentPage, error) {
	filter.Limit = pageSize(filter.Limit)
	return ask(ctx, s, func(c *core.Core) (status.AgentPage, error) {
		page := c.Agents(filter)
		for i := range page.Agents {
			page.Agents[i] = c.AgentFor(caller.From(ctx), page.Agents[i])
		}
		return page, nil
	})
}

// Agent returns an agent with all our tasks there, and its latest offers. ref is
// an id or a hostname. Of agents with one hostname it means the newest that is still there.
func (s *Scheduler) Agent(ctx context.Context, ref string) (status.Agent, error) {
	return ask(ctx, s, func(c *core.Core) (status.Agent, error) {
		agent, err := c.Agent(ref)
		return c.AgentFor(caller.From(ctx), agent), err
	})
}

// Task returns one task of a job.
func (s *Scheduler) Task(ctx context.Context, ref string, index int) (status.Task, error) {
	view, found, err := s.findTaskBy(ctx, watch, ref, index)
	if err != nil {
		return status.Task{}, err
	}
	return s.describeTask(ctx, view, found)
}

// Tasks returns a page of a job's tasks: 100 by default, and at most 1,000.
func (s *Scheduler) Tasks(ctx context.Context, ref string, filter status.TaskFilter) (status.TaskPage, error) {
	page := status.TaskPage{Tasks: []status.Task{}}
	limit := pageSize(filter.Limit)
	view, found, err := s.findTasks(ctx, watch, ref, filter.State, max(filter.From, 0), limit+1)
	if err != nil {
		return page, err
	}
	if len(found) > limit {
		page.Next, found = found[limit].Record.Index, found[:limit]
	}
	page.Tasks = slices.Grow(page.Tasks, len(found))
	for _, t := range found {
		described, err := s.describeTask(ctx, view, t)
		if err != nil {
			return page, err
		}
		page.Tasks = append(page.Tasks, described)
	}
	return page, nil
}

// findTask refuses all but the job's owner and admins.
func (s *Scheduler) findTask(ctx context.Context, ref string, index int) (core.TaskView, core.ListedTask, error) {
	return s.findTaskBy(ctx, askAbout, ref, index)
}

// wayToTasks is askAbout or watch.
type wayToTasks func(context.Context, *Scheduler, string, func(*core.Core, record.JobID) (core.TaskView, error)) (core.TaskView, error)

func (s *Scheduler) findTaskBy(ctx context.Context, way wayToTasks, ref string, index int) (core.TaskView, core.ListedTask, error) {
	view, found, err := s.findTasks(ctx, way, ref, "", max(index, 0), 1)
	if err == nil && (len(found) == 0 || found[0].Record.Index != index) {
		err = core.Refuse(ErrNotFound, "job %s has no task %d; it has %d, counted from 0", view.Name, index, view.Total)
	}
	if err != nil {
		return view, core.ListedTask{}, err
	}
	return view, found[0], nil
}

// findTasks joins the three places where a task can be: open in the core, ended
// in the store, or not yet launched and so nowhere.
func (s *Scheduler) findTasks(ctx context.Context, way wayToTasks, ref string, state status.State, from, limit int) (core.TaskView, []core.ListedTask, error) {
	view, err := way(ctx, s, ref, func(c *core.Core, id record.JobID) (core.TaskView, error) { return c.Tasks(id, state, from, limit) })
	if err != nil || from >= view.Total {
		return view, nil, err
	}
	var ended []record.Task
	if state == "" {
		ended, err = s.store.EndedTasks(view.Job, from, min(view.Launched, from+limit), limit)
	} else if state.Ended() && state != status.Skipped { // a skipped task has no record
		ended, err = s.store.EndedTasks(view.Job, from, view.Launched, limit, state)
	}
	found := slices.Grow(view.Open, len(ended))
	for _, stored := range ended {
		found = append(found, core.ListedTask{Record: stored, State: stored.Result})
	}
	// A task that has ended since the core was asked is listed twice.
	slices.SortStableFunc(found, func(a, b core.ListedTask) int { return a.Record.Index - b.Record.Index })
	found = slices.CompactFunc(found, func(a, b core.ListedTask) bool { return a.Record.Index == b.Record.Index })
	if state == "" || state == view.Unlaunched {
		for index := max(from, view.Launched); index < view.Total && len(found) < limit; index++ {
			found = append(found, core.ListedTask{Record: record.Task{Job: view.Job, Index: index}, State: view.Unlaunched})
		}
	}
	return view, found[:min(len(found), limit)], err
}

func (s *Scheduler) describeTask(ctx context.Context, view core.TaskView, t core.ListedTask) (described status.Task, err error) {
	described = status.Task{Index: t.Record.Index, State: t.State, Attempts: []status.Attempt{},
		Message: t.Record.Message, Cached: t.Record.Cached, RanBecause: t.Record.RanBecause}
	for i := range t.Record.Attempts {
		attempt := &t.Record.Attempts[i]
		described.Attempts = append(described.Attempts, core.DescribeAttempt(view.AttemptID(t.Record.Index, attempt.Number), attempt, t.Phase))
	}
	if !caller.From(ctx).MayActFor(view.Owner) {
		return core.PublicTask(described), nil
	}
	row, err := s.inputs.Row(view.Job, view.HasItems, view.Inputs, t.Record.Index)
	described.Item = row.Item
	return described, err
}

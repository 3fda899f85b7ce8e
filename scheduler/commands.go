package scheduler

import (
	"context"
	"errors"
	"strconv"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/limits"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// command applies an input to a job, and returns the job's status after it.
func (s *Scheduler) command(ctx context.Context, ref string, input func(record.JobID) core.Input) (status.Job, error) {
	return askAbout(ctx, s, ref, func(c *core.Core, id record.JobID) (status.Job, error) {
		if _, err := s.try(input(id)); err != nil {
			return status.Job{}, err
		}
		return describeJob(ctx, c, id)
	})
}

// Cancel kills a job's tasks and starts no more. The job ends when they have.
func (s *Scheduler) Cancel(ctx context.Context, ref string) (status.Job, error) {
	return s.command(ctx, ref, func(id record.JobID) core.Input { return core.Cancel{Job: id} })
}

// Scale sets the number of instances of a service.
func (s *Scheduler) Scale(ctx context.Context, ref string, instances int) (status.Job, error) {
	if instances < 0 || instances > limits.Instances {
		return status.Job{}, invalidf("a service has 0 to %d instances, not %d", limits.Instances, instances)
	}
	return s.command(ctx, ref, func(id record.JobID) core.Input { return core.Scale{Job: id, Instances: instances} })
}

// ReportLoad tells services that autoscale how many requests a gateway has in flight for
// each, by name. A gateway reports every second, under a name of its own. Reports of
// several add up, and one counts until the next or for 5 s. The map is kept, so do not change it.
func (s *Scheduler) ReportLoad(gateway string, inFlight map[string]float64) {
	s.post(func() { s.step(core.ReportLoad{Gateway: gateway, InFlight: inFlight}) })
}

func idRef(id record.JobID) string { return strconv.FormatUint(uint64(id), 10) }

// Delete forgets a job that has ended, with the outputs that the state holds for it.
func (s *Scheduler) Delete(ctx context.Context, ref string) error {
	// The files must go even if the caller leaves.
	id, err := askAbout(context.WithoutCancel(ctx), s, ref, func(_ *core.Core, id record.JobID) (record.JobID, error) {
		_, err := s.try(core.Delete{Job: id})
		return id, err
	})
	if err != nil {
		return err
	}
	return errors.Join(s.results.Forget(id), s.tidyStateFile())
}

// DeleteRoute forgets the gateway's route for a model.
func (s *Scheduler) DeleteRoute(ctx context.Context, model string) error {
	_, err := ask(ctx, s, func(c *core.Core) (int, error) {
		if err := c.MayChangeRoute(caller.From(ctx), model); err != nil {
			return 0, err
		}
		return s.try(core.DeleteRoute{Model: model})
	})
	return err
}

func (s *Scheduler) apply(ctx context.Context, input core.Input) error {
	_, err := ask(ctx, s, func(*core.Core) (int, error) { return s.try(input) })
	return err
}

// Interrupt kills all tasks, and waits until they have ended and their outputs
// are saved. The scheduler launches no more, and takes no new job. Jobs stay unfinished, and go on
// when the state is next opened.
func (s *Scheduler) Interrupt(ctx context.Context) error {
	if err := s.apply(ctx, core.Interrupt{}); err != nil {
		return err
	}
	_, err := await(ctx, s, func(c *core.Core) (struct{}, bool, error) { return struct{}{}, c.Quiet(), nil })
	return err
}

// Teardown removes the framework from Mesos, which kills any task that still
// runs, and then stops the scheduler. It connects if need be. Jobs stay as
// they are: those that are unfinished go on when the state is next opened.
func (s *Scheduler) Teardown(ctx context.Context) error {
	if err := s.checkNotHeld(); err != nil {
		return err
	}
	s.tearingDown.Store(true)
	registered, err := ask(ctx, s, func(c *core.Core) (bool, error) {
		s.step(core.Teardown{})
		return c.FrameworkID() != "", nil
	})
	if err == nil && registered {
		if err = s.startConnection(ctx); err == nil {
			_, err = await(ctx, s, func(*core.Core) (struct{}, bool, error) { return struct{}{}, s.loop.tornDown, s.checkNotHeld() })
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return core.Refuse(ErrUnreachable, "cannot reach the master at %s to tear the framework down", s.master)
	}
	if err == nil {
		s.stop(ErrClosed)
	}
	return err
}

package scheduler

import (
	"context"
	"errors"
	"io"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/jobfile"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Plan returns what Submit would do with a set now, or the error that it would
// meet, and stores nothing. An input that is given by its hash need not have been uploaded.
func (s *Scheduler) Plan(ctx context.Context, set job.Set) (status.Plan, error) {
	submit, err := s.prepareWith(ctx, set, s.hashInputs)
	if err != nil {
		return status.Plan{}, err
	}
	submit.Jobs, submit.Schedules = sortOutSchedules(&set, submit.Jobs)
	return ask(ctx, s, func(c *core.Core) (status.Plan, error) { return c.Preview(submit) })
}

// hashInputs gives a spec the hashes that copyInputs would.
func (s *Scheduler) hashInputs(ctx context.Context, spec *job.Spec) (string, error) {
	hasher := s.artifacts.Hasher
	_, err := artifacts.Split(ctx, spec)
	files := []*job.File{spec.Executor}
	for i := range spec.Files {
		files = append(files, &spec.Files[i])
	}
	for _, file := range files {
		if file != nil && file.Source != "" {
			err = errors.Join(err, hasher.Hash(ctx, file))
		}
	}
	if err == nil && spec.LocalRows() != nil {
		err = hasher.WriteTable(ctx, io.Discard, spec, func([]job.File) error { return nil })
	}
	return itemsDigest(spec.Each), err
}

// withSteps tells each job of a submission what that has done to it.
func withSteps(jobs []status.Job, plan status.Plan) []status.Job {
	steps := map[string]*status.Step{}
	for i := range plan.Jobs {
		steps[plan.Jobs[i].Name] = &plan.Jobs[i]
	}
	for i := range jobs {
		jobs[i].Submission = steps[jobs[i].Name]
	}
	return jobs
}

// normalize also puts back the values that [Scheduler.Spec] has hidden.
func (s *Scheduler) normalize(ctx context.Context, owner string, set *job.Set) error {
	if err := set.Normalize(); err != nil {
		return invalidf("%v", err)
	}
	for i := range set.Jobs {
		spec := &set.Jobs[i]
		if _, err := jobfile.Reveal(*spec, nil); err == nil {
			continue // nothing in it is hidden
		}
		earlier, err := ask(ctx, s, func(c *core.Core) (*job.Spec, error) { return c.SpecInForce(owner, spec.Name), nil })
		if err != nil {
			return err
		}
		if *spec, err = jobfile.Reveal(*spec, earlier); err != nil {
			return invalidf("job %s: %v", spec.Name, err)
		}
		if err := (&job.Set{Jobs: set.Jobs[i : i+1]}).Normalize(); err != nil { // the real values may pass a limit
			return invalidf("%v", err)
		}
	}
	return nil
}

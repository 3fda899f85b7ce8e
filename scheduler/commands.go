package scheduler

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"math"
	"strconv"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// maxKeyLength bounds an idempotency key.
const maxKeyLength = 255

// Artifacts returns the store of input files, for a server that takes uploads.
func (s *Scheduler) Artifacts() *artifacts.Store { return s.artifacts }

// Submit adds jobs and routes, all or none, and returns once they are stored.
// It takes a copy of their local files, and keeps the rest of the set, which
// the caller must not change afterwards.
//
// A job that is identical to an unfinished one is that job. A different one
// under its name is ErrConflict, unless both are services: then it rolls out.
func (s *Scheduler) Submit(ctx context.Context, set job.Set) ([]status.Job, error) {
	return s.SubmitOnce(ctx, "", set)
}

// SubmitOnce is Submit, except that a repeat with the same key changes nothing
// and returns those of the first submission's jobs that are still stored.
func (s *Scheduler) SubmitOnce(ctx context.Context, key string, set job.Set) ([]status.Job, error) {
	if len(key) > maxKeyLength {
		return nil, invalidf("an idempotency key may have at most %d bytes", maxKeyLength)
	}
	submit, err := s.prepare(ctx, set)
	if err != nil {
		return nil, err
	}
	if key != "" {
		s.submitting.Lock()
		defer s.submitting.Unlock()
		submit.Receipt = record.Receipt{Key: key, Digest: submissionDigest(submit)}
		switch earlier, err := s.store.Receipt(key); {
		case err != nil:
			return nil, err
		case earlier.Digest == submit.Receipt.Digest:
			return ask(ctx, s, func(c *core.Core) ([]status.Job, error) { return describeJobs(c, earlier.Jobs), nil })
		case earlier.Digest != "":
			return nil, core.Refuse(ErrConflict, "the idempotency key has been used for a different submission")
		}
	}
	// The lock must be held until the receipt is stored, even if the caller leaves.
	return ask(context.WithoutCancel(ctx), s, func(c *core.Core) ([]status.Job, error) {
		if _, err := s.try(submit); err != nil {
			return nil, err
		}
		ids := make([]record.JobID, len(submit.Jobs))
		for i := range ids {
			ids[i], _ = c.Find(submit.Jobs[i].Spec.Name)
		}
		return describeJobs(c, ids), nil
	})
}

func describeJobs(c *core.Core, ids []record.JobID) []status.Job {
	jobs := []status.Job{}
	for _, id := range ids {
		if described, err := c.Job(now(), id); err == nil {
			jobs = append(jobs, described)
		}
	}
	return jobs
}

// prepare does the slow part of a submission, off the loop.
func (s *Scheduler) prepare(ctx context.Context, set job.Set) (core.Submit, error) {
	if err := set.Normalize(); err != nil {
		return core.Submit{}, invalidf("%v", err)
	}
	submit := core.Submit{Routes: set.Routes}
	for i := range set.Jobs {
		spec := &set.Jobs[i]
		if _, err := s.config.Check(spec); err != nil {
			return submit, err
		}
		if err := s.artifacts.Add(ctx, spec); err != nil {
			return submit, errors.Join(ctx.Err(), invalidf("job %s: %v", spec.Name, err))
		}
		submit.Jobs = append(submit.Jobs, core.NewJob{Spec: *spec, Digest: versionDigest(*spec), ItemsDigest: itemsDigest(spec.Each)})
	}
	return submit, nil
}

// versionDigest leaves out the number of instances, which changes without a rollout.
func versionDigest(spec job.Spec) string {
	if spec.Service != nil {
		service := *spec.Service
		service.Instances, spec.Service = 1, &service
	}
	return spec.Digest()
}

func itemsDigest(items []string) string {
	if len(items) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, item := range items {
		hash.Write([]byte(item + "\x00"))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func submissionDigest(submit core.Submit) string {
	routes, _ := json.Marshal(submit.Routes) // plain strings and numbers cannot fail
	parts := []string{string(routes)}
	for _, submitted := range submit.Jobs {
		parts = append(parts, submitted.Digest, strconv.Itoa(submitted.Spec.Tasks()))
	}
	return itemsDigest(parts)
}

// Unchanged reports whether the latest job of the spec's name was submitted
// with this very spec, and with the input files as they are now.
func (s *Scheduler) Unchanged(ctx context.Context, spec job.Spec) (bool, error) {
	submit, err := s.prepare(ctx, job.Set{Jobs: []job.Spec{spec}})
	if err != nil {
		return false, err
	}
	return askAbout(ctx, s, spec.Name, func(c *core.Core, id record.JobID) (bool, error) {
		version, err := c.Version(id)
		return err == nil && version.Digest == submit.Jobs[0].Digest, err
	})
}

// askAbout is ask for the job that a name or an id means.
func askAbout[T any](ctx context.Context, s *Scheduler, ref string, do func(*core.Core, record.JobID) (T, error)) (T, error) {
	return ask(ctx, s, func(c *core.Core) (none T, _ error) {
		id, err := c.Find(ref)
		if err != nil {
			return none, err
		}
		return do(c, id)
	})
}

// command applies an input to a job, and returns the job's status after it.
func (s *Scheduler) command(ctx context.Context, ref string, input func(record.JobID) core.Input) (status.Job, error) {
	return askAbout(ctx, s, ref, func(c *core.Core, id record.JobID) (status.Job, error) {
		if _, err := s.try(input(id)); err != nil {
			return status.Job{}, err
		}
		return c.Job(now(), id)
	})
}

// Cancel kills a job's tasks and starts no more. The job ends when they have.
func (s *Scheduler) Cancel(ctx context.Context, ref string) (status.Job, error) {
	return s.command(ctx, ref, func(id record.JobID) core.Input { return core.Cancel{Job: id} })
}

// Scale sets the number of instances of a service.
func (s *Scheduler) Scale(ctx context.Context, ref string, instances int) (status.Job, error) {
	if instances < 0 || instances > maxInstances {
		return status.Job{}, invalidf("a service has 0 to %d instances, not %d", maxInstances, instances)
	}
	return s.command(ctx, ref, func(id record.JobID) core.Input { return core.Scale{Job: id, Instances: instances} })
}

const maxInstances = 1000

// Retry runs again the tasks of a batch job that failed or were cancelled, and
// revives the jobs that were cancelled for its sake. A mended spec, if given,
// replaces the job's own; its items must be the same.
func (s *Scheduler) Retry(ctx context.Context, ref string, mended *job.Spec) (status.Job, error) {
	var retry core.Retry
	if mended != nil {
		submit, err := s.prepare(ctx, job.Set{Jobs: []job.Spec{*mended}})
		if err != nil {
			return status.Job{}, err
		}
		retry.Mended = &submit.Jobs[0]
	}
	s.submitting.Lock()
	defer s.submitting.Unlock()
	var err error
	if retry.Job, err = ask(ctx, s, func(c *core.Core) (record.JobID, error) { return c.Find(ref) }); err != nil {
		return status.Job{}, err
	}
	if retry.Tasks, err = s.store.EndedTasks(retry.Job, 0, math.MaxInt, math.MaxInt, status.Failed, status.Cancelled); err != nil {
		return status.Job{}, err
	}
	return s.command(context.WithoutCancel(ctx), idRef(retry.Job), func(record.JobID) core.Input { return retry })
}

func idRef(id record.JobID) string { return strconv.FormatUint(uint64(id), 10) }

// Delete forgets a job that has ended, with the outputs that the state holds for it.
func (s *Scheduler) Delete(ctx context.Context, ref string) error {
	id, err := askAbout(ctx, s, ref, func(_ *core.Core, id record.JobID) (record.JobID, error) {
		_, err := s.try(core.Delete{Job: id})
		return id, err
	})
	if err != nil {
		return err
	}
	return s.removeFiles(id)
}

// DeleteRoute forgets the gateway's route for a model.
func (s *Scheduler) DeleteRoute(ctx context.Context, model string) error {
	return s.apply(ctx, core.DeleteRoute{Model: model})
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
	s.tearingDown.Store(true)
	registered, err := ask(ctx, s, func(c *core.Core) (bool, error) {
		s.step(core.Teardown{})
		return c.FrameworkID() != "", nil
	})
	if err == nil && registered {
		if err = s.startConnection(ctx); err == nil {
			_, err = await(ctx, s, func(*core.Core) (struct{}, bool, error) { return struct{}{}, s.loop.tornDown, nil })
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

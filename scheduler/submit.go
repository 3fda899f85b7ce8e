package scheduler

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/internal/caller"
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
//
// A job with a schedule is stored with those that run after it, and is not among
// the jobs that Submit returns. See [Scheduler.Schedules].
func (s *Scheduler) Submit(ctx context.Context, set job.Set) ([]status.Job, error) {
	return s.SubmitOnce(ctx, "", set)
}

// SubmitOnce is Submit, except that a repeat with the same key changes nothing
// and returns those of the first submission's jobs that are still stored. A key
// is remembered for 30 days, and for as long as one of its jobs is stored.
func (s *Scheduler) SubmitOnce(ctx context.Context, key string, set job.Set) ([]status.Job, error) {
	if len(key) > maxKeyLength {
		return nil, invalidf("an idempotency key may have at most %d bytes", maxKeyLength)
	}
	if err := s.checkNotHeld(); err != nil {
		return nil, err
	}
	key = ownKey(ctx, key)
	submit, err := s.prepare(ctx, set)
	if err != nil {
		return nil, err
	}
	submit.Jobs, submit.Schedules = sortOutSchedules(&set, submit.Jobs)
	if key != "" {
		s.submitting.Lock()
		defer s.submitting.Unlock()
		submit.Receipt = record.Receipt{Key: key, Digest: submissionDigest(submit), Time: now()}
		switch earlier, err := s.store.Receipt(key); {
		case err != nil:
			return nil, err
		case earlier.Digest == submit.Receipt.Digest:
			return ask(ctx, s, func(c *core.Core) ([]status.Job, error) { return describeJobs(ctx, c, earlier.Jobs), nil })
		case earlier.Digest != "":
			return nil, core.Refuse(ErrConflict, "the idempotency key has been used for a different submission")
		}
	}
	if err := s.checkRoom(); err != nil {
		return nil, err
	}
	// ask runs this function on the event loop, and returns once the jobs are on disk.
	// It is not cancelled with ctx: the lock must be held until the key's receipt is stored.
	jobs, err := ask(context.WithoutCancel(ctx), s, func(c *core.Core) ([]status.Job, error) {
		plan, err := c.Preview(submit)
		if err == nil {
			_, err = s.try(submit)
		}
		if err != nil {
			return nil, err
		}
		ids := make([]record.JobID, len(submit.Jobs))
		for i := range ids {
			ids[i], _ = c.Find(caller.From(ctx), submit.Jobs[i].Owner+"/"+submit.Jobs[i].Spec.Name)
		}
		return withSteps(describeJobs(ctx, c, ids), plan), nil
	})
	s.prepareFolders(jobs...)
	return jobs, err
}

// checkRoom keeps the reserve of the state's disk for the work that is under way.
func (s *Scheduler) checkRoom() error {
	if err := s.results.CheckRoom(); errors.Is(err, ErrNoRoom) {
		return fmt.Errorf("%w; no new work is taken until you delete jobs or free some room", err)
	}
	return nil
}

func describeJobs(ctx context.Context, c *core.Core, ids []record.JobID) []status.Job {
	jobs := []status.Job{}
	for _, id := range ids {
		if described, err := describeJob(ctx, c, id); err == nil {
			jobs = append(jobs, described)
		}
	}
	return jobs
}

// prepare does the slow part of a submission on the caller's goroutine, so that the
// event loop need not: it checks the jobs, and copies their input files into the state.
func (s *Scheduler) prepare(ctx context.Context, set job.Set) (core.Submit, error) {
	return s.prepareWith(ctx, set, s.copyInputs)
}

// copyInputs takes a spec's inputs into the artifact store, and returns the digest of its items.
func (s *Scheduler) copyInputs(ctx context.Context, spec *job.Spec) (string, error) {
	if err := s.artifacts.Add(ctx, spec); err != nil || spec.Table == nil {
		return itemsDigest(spec.Each), err
	}
	return s.inputs.CheckTable(ctx, spec)
}

func (s *Scheduler) prepareWith(ctx context.Context, set job.Set, takeInputs func(context.Context, *job.Spec) (string, error)) (core.Submit, error) {
	owner, err := s.submitter(ctx)
	if err == nil {
		err = s.normalize(ctx, owner.Name, &set)
	}
	if err != nil {
		return core.Submit{}, err
	}
	submit := core.Submit{Routes: set.Routes, RouteOwner: owner.Name}
	for i := range set.Jobs {
		spec := &set.Jobs[i]
		if err := s.config.checkFor(&owner, spec); err != nil {
			return submit, err
		}
		if err := s.secrets.check(owner.Name, spec); err != nil {
			return submit, err
		}
		items, err := takeInputs(ctx, spec)
		if trouble := s.blobs.Trouble(); err != nil && trouble != nil {
			return submit, trouble // an input may only seem to be missing
		} else if errors.Is(err, ErrNoRoom) {
			return submit, err
		} else if err != nil {
			return submit, errors.Join(ctx.Err(), invalidf("job %s: %v", spec.Name, err))
		}
		submit.Jobs = append(submit.Jobs, core.NewJob{Spec: *spec, Owner: owner.Name, Digest: versionDigest(*spec), ItemsDigest: items, ScheduledTime: s.config.ScheduledTime})
		submit.Jobs[i].Spec.Schedule = nil // it is no part of any one firing
	}
	return submit, nil
}

// versionDigest leaves out the instances and autoscale, which change without a rollout, and the schedule.
func versionDigest(spec job.Spec) string {
	spec.Schedule = nil
	if spec.Service != nil {
		service := *spec.Service
		service.Instances, service.Autoscale, spec.Service = 1, nil, &service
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
	parts := []string{record.FullName(submit.RouteOwner, string(routes))}
	for _, submitted := range submit.Jobs {
		parts = append(parts, submitted.Digest, strconv.Itoa(submitted.Spec.Tasks()))
		if service := submitted.Spec.Service; service != nil && service.Autoscale != nil {
			parts = append(parts, fmt.Sprint(*service.Autoscale))
		}
	}
	for _, schedule := range submit.Schedules {
		parts = append(parts, fmt.Sprint(schedule.When), submissionDigest(core.Submit{Jobs: schedule.Jobs}))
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

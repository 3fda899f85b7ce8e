package scheduler

// This file runs, off the loop, the work that the core asks of packages inputs and cache.

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"time"

	"example.com/mesos-scheduler/internal/cache"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

const (
	// ownDisk takes its turns among the agents, in the queue of downloads.
	ownDisk = ""
	// maxListingPause is the longest wait before outputs are listed again after a fault.
	maxListingPause = 30 * time.Second
)

func (s *Scheduler) openOutput(sha string) (io.ReadCloser, error) {
	return s.results.OpenOutput(record.Output{SHA256: sha})
}

func (s *Scheduler) openInput(file job.File) (io.ReadCloser, error) {
	return s.artifacts.Open(file.SHA256)
}

func (s *Scheduler) openCache() {
	config := s.config.Cache
	keys := &cache.Keys{Finder: s.inputs, User: s.config.User, OpenOutput: s.openOutput, OpenInput: s.openInput, Secrets: s.secrets.source}
	s.cache = cache.New(cache.Config{Folder: cache.Folder(cmp.Or(config.Dir, filepath.Join(s.config.StateDir, cache.InState))),
		Limit: cmp.Or(config.MaxBytes, cache.DefaultLimit), Refresh: config.Refresh, Keys: keys, Results: s.results, Logger: s.config.Logger})
	s.closers = append(s.closers, func() error { s.cache.Close(); return nil })
}

// listOutputs waits out every fault, since only a pattern that matches nothing is the job's own.
func (s *Scheduler) listOutputs(request core.ListOutputs) {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, maxListingPause) {
		table, rows, err := s.inputs.ListOutputs(s.ctx, &request.Version.Spec, request.Inputs)
		if err == nil {
			err = s.inputs.CheckPatterns(&request.Version.Spec, request.Inputs)
		}
		if err == nil || errors.As(err, new(inputs.NoMatchError)) {
			answer := core.Listed{Request: request, Table: table, Rows: rows}
			if err != nil {
				answer.Error = err.Error()
			}
			s.post(func() { s.step(answer) })
			return
		}
		select {
		case <-time.After(pause):
			s.config.Logger.Warn("cannot list the outputs that a job waits for; trying again", "job", request.Version.Spec.Name, "error", err)
		case <-s.ctx.Done():
			return
		}
	}
}

// lookUp brings cached results home, and tells the core. The next commit settles what becomes of them.
func (s *Scheduler) lookUp(request core.Lookup) {
	answer, hits := s.cache.Lookup(s.ctx, request)
	if s.ctx.Err() != nil {
		return
	}
	s.config.Metrics.CacheLookups(len(hits), len(answer.Results)-len(hits))
	s.post(func() {
		s.step(answer)
		s.loop.collections = append(s.loop.collections, hits...)
	})
}

// keepInCache stores the results of a command that has succeeded, before the core is told of them.
func (s *Scheduler) keepInCache(t cache.Task, outputs *results.Collection, logs cache.LogSource) {
	if t.Version.Spec.Cache && !s.sourcesMayHaveChanged(t) && !s.secrets.mayHaveChanged(t) {
		s.cache.Keep(t, outputs, logs)
	}
}

// sourcesMayHaveChanged finds a job among a task's files that has been retried
// meanwhile. Its outputs are then no longer those from which the results were made.
func (s *Scheduler) sourcesMayHaveChanged(t cache.Task) bool {
	for _, files := range t.Version.Spec.JobFiles {
		reader, readerErr := s.store.Job(t.Version.Job)
		source, sourceErr := s.store.Job(t.Inputs.Source(files.Job))
		if readerErr != nil || sourceErr != nil || source.Ended.IsZero() || source.Ended.After(reader.Started) {
			return true
		}
	}
	return false
}

// reportCached runs on the loop, once the ends of cached tasks are stored.
func (s *Scheduler) reportCached(committed *record.Writes) {
	var j status.Job
	for i := 0; i < len(committed.Tasks) && s.config.OnAttemptEnd != nil; i++ {
		t := &committed.Tasks[i]
		if !t.Cached {
			continue
		}
		if j.ID != uint64(t.Job) {
			j, _ = s.loop.core.Job(now(), t.Job) // one that has been deleted meanwhile has no name
		}
		s.config.OnAttemptEnd(status.AttemptEnd{JobID: uint64(t.Job), Job: j.Name, Index: t.Index, TaskState: status.Succeeded,
			Attempt: status.Attempt{Outcome: status.OutcomeSucceeded}})
	}
}

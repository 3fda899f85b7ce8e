package scheduler

// This file runs, off the loop, the work that the core asks of package results.

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"time"

	"example.com/mesos-scheduler/internal/cache"
	"example.com/mesos-scheduler/internal/calls"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/results"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/status"
)

const (
	// These bound the attempts whose outputs or logs are fetched at once.
	downloadsAtOnce   = 128
	downloadsPerAgent = 16
	// logPatience is how long Wait and Close wait for the logs of failed attempts, which a restart would not fetch again.
	logPatience = 2 * time.Second
)

// collect saves an attempt's outputs, and tells the core. The next commit settles what becomes of them.
func (s *Scheduler) collect(request core.Collect) {
	if s.isFromEarlierCluster(request.Sandbox) {
		return // the core has written the attempt off with that cluster
	}
	at := s.locate(request.Sandbox)
	collection, err := s.results.Collect(s.ctx, request.Attempt, at, request.Patterns, request.Failed)
	if err == nil && !request.Failed {
		s.keepInCache(cache.Task{Version: request.Version, Inputs: request.Inputs, Index: request.Attempt.Index}, collection,
			func(w io.Writer, stream string) error { return s.copyWholeLog(w, at, stream) })
	}
	if s.ctx.Err() != nil {
		return
	}
	s.post(func() {
		if err != nil {
			s.step(core.Collected{Attempt: request.Attempt, Error: err.Error(),
				SandboxGone: errors.Is(err, sandbox.ErrGone), Incurable: errors.Is(err, sandbox.ErrUncollectable), Passing: results.IsPassing(err)})
			return
		}
		s.step(core.Collected{Attempt: request.Attempt, Manifest: collection.Manifest, Unmatched: collection.Unmatched})
		s.loop.collections = append(s.loop.collections, collection)
	})
}

// copyWholeLog takes a log that the task has deleted for an empty one.
func (s *Scheduler) copyWholeLog(w io.Writer, at sandbox.Location, stream string) error {
	if err := s.sandboxes.Copy(s.ctx, w, at, stream); !errors.Is(err, sandbox.ErrNoFile) {
		return err
	}
	return nil
}

// attemptEnded runs on the loop, once the end is stored.
func (s *Scheduler) attemptEnded(end *core.AttemptEnd) {
	outcome := end.Record.Outcome
	if s.config.Metrics.AttemptEnded(outcome); end.Record.DisplacedBy != "" {
		s.config.Metrics.AttemptDisplaced()
	}
	if !end.Record.WrittenOff && (outcome == status.OutcomeFailed || outcome == status.OutcomeDropped || outcome == status.OutcomeLost) {
		answer, at := core.LastLine{Attempt: end.ID, Failure: end.Failure, Unstarted: outcome == status.OutcomeDropped}, core.SandboxOf(end.ID, end.Record)
		s.loop.logsDue[end.ID.Job]++
		s.downloads.Put(at.Agent.ID, func() { s.keepLogs(answer, at) })
	}
	if s.config.OnAttemptEnd != nil {
		s.config.OnAttemptEnd(status.AttemptEnd{JobID: uint64(end.ID.Job), Job: end.ID.Name, Index: end.ID.Index,
			TaskState: end.TaskState, Attempt: core.DescribeAttempt(end.ID, end.Record, "")})
	}
}

// keepLogs fetches the end of a failed attempt's logs, and tells the core its last line.
func (s *Scheduler) keepLogs(answer core.LastLine, at core.Sandbox) {
	id := answer.Attempt
	if !s.isFromEarlierCluster(at) {
		line, err := s.results.KeepLogs(s.ctx, id, s.locate(at), !answer.Unstarted)
		if err != nil {
			s.config.Logger.Debug("cannot keep the end of the logs", "task", id.String(), "error", err)
		}
		answer.Text, answer.From = line.Text, line.From
	}
	s.post(func() {
		s.step(answer)
		l := &s.loop
		if l.logsDue[id.Job]--; l.logsDue[id.Job] == 0 {
			delete(l.logsDue, id.Job)
			l.announce()
		}
	})
}

// awaitLogs waits a moment for the logs of a job's failed attempts, or with job 0 for those of all jobs.
func (s *Scheduler) awaitLogs(ctx context.Context, job record.JobID) {
	ctx, cancel := context.WithTimeout(ctx, logPatience)
	defer cancel()
	// An agent that does not answer in time costs only its logs.
	_, _ = await(ctx, s, func(*core.Core) (struct{}, bool, error) {
		return struct{}{}, len(s.loop.logsDue) == 0 || (job != 0 && s.loop.logsDue[job] == 0), nil
	})
}

// locate prefers an agent's IP, which needs no name service, unless a certificate must match its name. A proxy is told the name too.
func (s *Scheduler) locate(at core.Sandbox) sandbox.Location {
	host := at.Agent.IP
	if host == "" || s.config.AgentAccess.TLS != nil || s.config.AgentURL != "" {
		host = at.Agent.Hostname
	}
	location := sandbox.Location{Agent: net.JoinHostPort(host, strconv.Itoa(at.Agent.Port)), AgentID: at.Agent.ID, Framework: at.FrameworkID, Executor: at.ExecutorID}
	if at.InWorker != nil {
		location.Folder = calls.TaskID(*at.InWorker).Folder()
	}
	return location
}

// isFromEarlierCluster keeps us from calling a port that an embedded cluster once had.
func (s *Scheduler) isFromEarlierCluster(at core.Sandbox) bool {
	current := s.frameworkID.Load()
	return s.config.embedded() && (current == nil || *current != at.FrameworkID)
}

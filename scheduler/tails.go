package scheduler

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/status"
)

const (
	// keptTail is how much of a failed attempt's stderr outlives its sandbox.
	keptTail = 64 << 10
	// tailPatience is how long Close waits for tails, which a restart would not fetch again.
	tailPatience = 2 * time.Second
)

// attemptEnded runs on the loop, once the end is stored.
func (s *Scheduler) attemptEnded(end *core.AttemptEnd) {
	outcome := end.Record.Outcome
	s.config.Metrics.AttemptEnded(outcome)
	if s.config.keepsOutputs() && !end.Record.WrittenOff && (outcome == status.OutcomeFailed || outcome == status.OutcomeDropped || outcome == status.OutcomeLost) {
		id, at := end.ID, core.SandboxOf(end.ID, &end.Record)
		s.tailsDue.Add(1)
		s.downloads.Put(func() {
			defer s.tailsDue.Add(-1)
			if err := s.keepTail(id, at); err != nil {
				s.config.Logger.Debug("cannot keep the end of stderr", "task", id.String(), "error", err)
			}
		})
	}
	if s.config.OnAttemptEnd != nil {
		s.config.OnAttemptEnd(status.AttemptEnd{JobID: uint64(end.ID.Job), Job: end.ID.Name, Index: end.ID.Index,
			TaskState: end.TaskState, Attempt: core.DescribeAttempt(end.ID, &end.Record, "")})
	}
}

func (s *Scheduler) tailPath(id record.AttemptID) string {
	return filepath.Join(s.jobDir(id.Job), "stderr", fmt.Sprintf("%d.%d", id.Index, id.Number))
}

func (s *Scheduler) keepTail(id record.AttemptID, at core.Sandbox) error {
	if s.isFromEarlierCluster(at) {
		return sandbox.ErrGone
	}
	tail, err := s.sandboxes.Tail(s.ctx, s.locate(at), "stderr", keptTail)
	if err != nil {
		return err
	}
	path := s.tailPath(id)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// An instance in a crash loop must not fill the disk. No batch task has this many attempts.
	const keptTails = 128
	id.Number -= keptTails
	_ = os.Remove(s.tailPath(id))
	return os.WriteFile(path, tail, 0o600)
}

func (s *Scheduler) awaitTails() {
	for deadline := time.Now().Add(tailPatience); s.tailsDue.Load() > 0 && s.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

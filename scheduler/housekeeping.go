package scheduler

import (
	"errors"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
)

const (
	// uploadGrace keeps an upload for its job's submission, however short the retention.
	uploadGrace = time.Hour
	// keyLifetime is the least time for which an idempotency key is remembered.
	keyLifetime = 30 * 24 * time.Hour
	// sweepInterval is the time between searches of the whole state for what has no owner.
	sweepInterval = time.Hour
)

// keepHouse removes what is no longer needed, at the start and then regularly.
func (s *Scheduler) keepHouse() {
	if !s.hold.awaitFree(s.ctx) {
		return
	}
	interval := sweepInterval
	if s.config.Retention > 0 {
		interval = min(max(s.config.Retention/10, 100*time.Millisecond), sweepInterval)
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for nextSweep := time.Now(); ; {
		err := s.pruneOldJobs()
		if !time.Now().Before(nextSweep) {
			nextSweep = nextSweep.Add(sweepInterval)
			if s.config.Retention == 0 && s.blobs.Location() != "" { // Close prunes only the state directory
				err = s.pruneInputs(time.Now().Add(-uploadGrace))
			}
			err = errors.Join(err, s.results.Sweep(s.ctx), s.store.PruneReceipts(now().Add(-keyLifetime)), s.events.Prune(now()), s.tidyStateFile())
		}
		if err != nil && s.ctx.Err() == nil {
			s.config.Logger.Warn("cannot remove what is no longer needed", "error", err)
		}
		select {
		case <-ticker.C:
		case <-s.ctx.Done():
			return
		}
	}
}

// pruneOldJobs deletes the jobs that ended longer ago than the retention, and then the inputs that no job has.
func (s *Scheduler) pruneOldJobs() error {
	if s.config.Retention == 0 {
		return nil
	}
	deleted, err := ask(s.ctx, s, func(c *core.Core) (deleted []record.JobID, _ error) {
		for _, id := range c.EndedBefore(now().Add(-s.config.Retention)) {
			if _, refused := s.try(core.Delete{Job: id}); refused == nil {
				deleted = append(deleted, id)
			}
		}
		return deleted, nil
	})
	if err != nil {
		return err
	}
	if len(deleted) > 0 {
		err = errors.Join(s.results.Forget(deleted...), s.tidyStateFile())
	}
	return errors.Join(err, s.pruneInputs(time.Now().Add(-max(s.config.Retention, uploadGrace))))
}

// pruneInputs goes by what is committed: the core may know of a job's end that a restart will not.
func (s *Scheduler) pruneInputs(olderThan time.Time) error {
	used, tables, err := s.store.InputsInUse()
	if err != nil {
		return err
	}
	inTable, err := s.inputs.FilesOf(tables)
	if err != nil {
		return err
	}
	return s.artifacts.Prune(func(sha string) bool { return used[sha] || inTable(sha) }, olderThan)
}

// tidyStateFile follows deletions, which leave the file with free pages and the disk with room.
func (s *Scheduler) tidyStateFile() error {
	err := s.store.Compact()
	if errors.Is(err, ErrNoRoom) {
		err = nil // the free pages are used again all the same
	}
	if err == nil && s.config.keepsOutputs() {
		err = s.store.KeepSpareRoom()
	}
	return err
}

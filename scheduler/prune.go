package scheduler

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
)

// uploadGrace keeps an upload for its job's submission, however short the retention.
const uploadGrace = time.Hour

func (s *Scheduler) pruneRegularly() {
	ticker := time.NewTicker(min(max(s.config.Retention/10, 100*time.Millisecond), time.Hour))
	defer ticker.Stop()
	for {
		if err := s.prune(); err != nil && s.ctx.Err() == nil {
			s.config.Logger.Warn("cannot prune old jobs", "error", err)
		}
		select {
		case <-ticker.C:
		case <-s.ctx.Done():
			return
		}
	}
}

// prune deletes the jobs that ended longer ago than the retention, and then the files that no job has.
func (s *Scheduler) prune() error {
	// Listed first, so that every folder here belongs to a job that the core has, or had.
	folders, err := os.ReadDir(filepath.Join(s.config.StateDir, "jobs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var orphans []string
	versions, err := ask(s.ctx, s, func(c *core.Core) ([]*record.Version, error) {
		for _, id := range c.EndedBefore(now().Add(-s.config.Retention)) {
			s.step(core.Delete{Job: id})
		}
		for _, folder := range folders {
			if _, err := c.Find(folder.Name()); err != nil {
				orphans = append(orphans, folder.Name())
			}
		}
		return c.Versions(), nil
	})
	if err != nil {
		return err
	}
	for _, orphan := range orphans {
		err = errors.Join(err, os.RemoveAll(filepath.Join(s.config.StateDir, "jobs", orphan)))
	}
	return errors.Join(err, s.pruneArtifacts(versions, time.Now().Add(-max(s.config.Retention, uploadGrace))))
}

func (s *Scheduler) pruneArtifacts(versions []*record.Version, olderThan time.Time) error {
	used := map[string]bool{}
	for _, version := range versions {
		for _, file := range version.Spec.Files {
			used[file.SHA256] = true
		}
		if executor := version.Spec.Executor; executor != nil {
			used[executor.SHA256] = true
		}
	}
	return s.artifacts.Prune(func(sha string) bool { return used[sha] }, olderThan)
}

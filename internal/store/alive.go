package store

import (
	"context"
	"os"
	"time"
)

// aliveEvery bounds how much of a job's work a crash can pass off as idle time.
const aliveEvery = 2 * time.Second

// LastAlive returns when the state was last in use before Open.
func (s *Store) LastAlive() time.Time { return s.lastAlive }

// MarkAlive renews the file's modification time until ctx ends. Unlike a commit, that does not wait for the disk.
func (s *Store) MarkAlive(ctx context.Context) {
	for ticks := time.Tick(aliveEvery); ; {
		select {
		case now := <-ticks:
			_ = os.Chtimes(s.path, time.Time{}, now) // the time of the last commit will do
		case <-ctx.Done():
			return
		}
	}
}

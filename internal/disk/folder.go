package disk

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// SyncFolder makes the names in a folder durable.
func SyncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// SharedSync lets all who wait for the same folder at the same time share one sync.
type SharedSync struct {
	Dir string

	asked   atomic.Int64
	mu      sync.Mutex
	covered int64
}

// Sync makes the names that the folder had at the call durable.
func (s *SharedSync) Sync() error {
	request := s.asked.Add(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.covered >= request {
		return nil
	}
	latest := s.asked.Load()
	err := SyncFolder(s.Dir)
	if err == nil {
		s.covered = latest
	}
	return err
}

// Same reports whether two paths exist and are on one file system.
func Same(a, b string) bool {
	var statA, statB unix.Stat_t
	return unix.Stat(a, &statA) == nil && unix.Stat(b, &statB) == nil && statA.Dev == statB.Dev
}

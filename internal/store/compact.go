package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"example.com/mesos-scheduler/internal/disk"
)

const (
	// manyFreePages is where writing the list of free pages starts to slow each commit down.
	manyFreePages = 1024
	// compactedSuffix names the copy while it is being written.
	compactedSuffix = ".compacted"
	// compactionStep is how many bytes the copy holds in memory.
	compactionStep = 4 << 20
)

func freePages(db *bolt.DB) int {
	stats := db.Stats()
	return stats.FreePageN + stats.PendingPageN
}

// Compact shrinks a file of which at least half is free. Commits wait for it, and reads do not.
// The copy replaces the file in one rename, so a crash leaves the one or the other.
func (s *Store) Compact() error { return s.compact(func() {}) }

// compact calls afterStep wherever a crash would leave different files.
func (s *Store) compact(afterStep func()) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	var size int64
	if err := s.view(func(tx *transaction) error { size = tx.bolt.Size(); return nil }); err != nil {
		return err
	}
	pages := freePages(s.db)
	live := size - int64(pages*s.db.Info().PageSize)
	if pages < manyFreePages || live > size/2 {
		return nil
	}
	dir, draft := filepath.Dir(s.path), s.path+compactedSuffix
	room, err := disk.NewRoom(dir).Claim(live)
	if err != nil {
		return fmt.Errorf("cannot shrink %s: %w", s.path, err)
	}
	defer room.Release()
	// The copy stays open, so that it is locked from the moment that it has the state's name.
	compacted, err := openFile(draft)
	if err != nil {
		return errors.Join(fmt.Errorf("cannot shrink %s: %w", s.path, err), os.RemoveAll(draft))
	}
	afterStep()
	err = s.guard(func() error { return bolt.Compact(compacted, s.db, compactionStep) })
	if afterStep(); err == nil {
		err = os.Rename(draft, s.path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot shrink %s: %w", s.path, err), compacted.Close(), os.Remove(draft))
	}
	afterStep()
	return s.switchTo(compacted)
}

// switchTo goes on with a file that has just been given the state's name. The caller holds writing.
func (s *Store) switchTo(db *bolt.DB) error {
	s.replacing.Lock()
	old := s.db
	s.db = db
	s.replacing.Unlock()
	// If the rename may be undone, no commit may rely on the new file.
	s.broken = disk.SyncFolder(filepath.Dir(s.path))
	return errors.Join(s.broken, old.Close())
}

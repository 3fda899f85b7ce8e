package store

import (
	"errors"
	"os"
	"syscall"

	"example.com/mesos-scheduler/internal/disk"
)

// The spare file holds room for the commits that follow when another program
// fills the disk, such as that of the delete which makes room again.
const (
	spareSuffix = ".spare"
	spareSize   = 512 << 10
)

// KeepSpareRoom makes the spare file, unless it is there or the disk is short of room.
func (s *Store) KeepSpareRoom() error {
	path := s.path + spareSuffix
	if info, err := os.Stat(path); err == nil && info.Size() == spareSize {
		return nil
	}
	room, err := disk.NewRoom(s.path).Claim(spareSize)
	if errors.Is(err, disk.ErrNoRoom) {
		return nil
	} else if err != nil {
		return err
	}
	defer room.Release()
	return os.WriteFile(path, make([]byte, spareSize), 0o600)
}

// freedSpareRoom reports whether a commit failed for lack of room, and there now is more.
func (s *Store) freedSpareRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) && os.Remove(s.path+spareSuffix) == nil
}

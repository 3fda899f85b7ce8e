package store

// This file has what it takes to back a state up, to restore it, and to hold it afterwards.

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"example.com/mesos-scheduler/internal/record"
)

// holdKey is in metaBucket.
const holdKey = "hold"

// ErrOccupied is a directory that nothing can be restored into.
var ErrOccupied = errors.New("cannot be restored into")

// Copy returns the whole file as it is now. The caller must soon read or close it.
func (s *Store) Copy() (content io.ReadCloser, size int64, _ error) { return Replica{s}.Send() }

// CheckVacant refuses a directory that has a state, and changes nothing in it.
func CheckVacant(dir string) error {
	file, err := os.Open(filepath.Join(dir, fileName))
	switch {
	case err == nil:
		defer file.Close()
		if unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil {
			return fmt.Errorf("%s %w: it is in use by a scheduler; name another directory", dir, ErrOccupied)
		}
	case !errors.Is(err, os.ErrNotExist):
		return err
	case !IsReplica(dir):
		return nil
	}
	return fmt.Errorf("%s %w: it has a state already; move that away, or name another directory", dir, ErrOccupied)
}

// Detach makes the Copy in dir a state of its own, which belongs to no group of peers.
func Detach(dir string, home record.BlobHome, hold record.Hold) error {
	s, err := Open(dir)
	if err != nil {
		return err
	}
	if _, err = s.Load(); err == nil {
		err = s.update(func(tx *transaction) error {
			meta := bucket(tx, metaBucket)
			return errors.Join(meta.Delete([]byte(positionKey)), put(meta, []byte(blobHomeKey), &home), put(meta, []byte(holdKey), &hold))
		})
	}
	return errors.Join(err, s.Close())
}

// Hold returns what SetHold has stored.
func (s *Store) Hold() (hold record.Hold, err error) {
	err = s.view(func(tx *transaction) error {
		hold, err = decode[record.Hold](bucket(tx, metaBucket).Get([]byte(holdKey)))
		return err
	})
	return hold, err
}

// SetHold stores a hold, or with the zero value ends it.
func (s *Store) SetHold(hold record.Hold) error {
	return s.update(func(tx *transaction) error { return put(bucket(tx, metaBucket), []byte(holdKey), &hold) })
}

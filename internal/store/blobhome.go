package store

import (
	"example.com/mesos-scheduler/internal/record"
)

// blobHomeKey is in metaBucket.
const blobHomeKey = "blobs"

// BlobHome returns where the state keeps what is not in this file.
func (s *Store) BlobHome() (home record.BlobHome, err error) {
	err = s.view(func(tx *transaction) error {
		home, err = decode[record.BlobHome](bucket(tx, metaBucket).Get([]byte(blobHomeKey)))
		return err
	})
	return home, err
}

// SetBlobHome stores that.
func (s *Store) SetBlobHome(home record.BlobHome) error {
	return s.update(func(tx *transaction) error { return put(bucket(tx, metaBucket), []byte(blobHomeKey), &home) })
}

// IsLatest reports whether no other peer has led since this one began to. Only then may it remove from a home that they share.
func (s *Store) IsLatest() bool { return s.confirmLatest() == nil }

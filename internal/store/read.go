package store

import (
	"bytes"
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/status"
)

// Load reads what a core starts from.
func (s *Store) Load() (snapshot core.Snapshot, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		if snapshot.Meta, err = decode[core.Meta](bucket(tx, metaBucket).Get([]byte(coreKey))); err != nil {
			return err
		}
		if err := readAll(tx, jobsBucket, func(_ []byte, j core.JobRecord) { snapshot.Jobs = append(snapshot.Jobs, j) }); err != nil {
			return err
		}
		if err := readAll(tx, versionsBucket, func(_ []byte, v core.VersionRecord) { snapshot.Versions = append(snapshot.Versions, &v) }); err != nil {
			return err
		}
		return readAll(tx, openBucket, func(key []byte, t core.TaskRecord) {
			t.Job, t.Index = jobOf(key), numberOf(key)
			snapshot.OpenTasks = append(snapshot.OpenTasks, t)
		})
	})
	return snapshot, err
}

func readAll[Record any](tx *bolt.Tx, name string, keep func(key []byte, record Record)) error {
	return bucket(tx, name).ForEach(func(key, value []byte) error {
		record, err := decode[Record](value)
		if err == nil {
			keep(key, record)
		}
		return err
	})
}

// Item returns the item of a task of a job that has items.
func (s *Store) Item(job core.JobID, index int) (string, error) {
	var item string
	err := s.view(func(tx *bolt.Tx) error {
		key, value := bucket(tx, itemsBucket).Cursor().Seek(pairKey(job, index))
		if key == nil || jobOf(key) != job {
			return fmt.Errorf("job %d has no item %d", job, index)
		}
		chunk, err := unseal(value)
		if err != nil {
			return err
		}
		chunk = chunk[:len(chunk)-1]
		for range numberOf(key) - index {
			chunk = chunk[:bytes.LastIndexByte(chunk, 0)]
		}
		item = string(chunk[bytes.LastIndexByte(chunk, 0)+1:])
		return nil
	})
	return item, err
}

// EndedTasks returns up to limit of a job's tasks with one of the given
// results, or with any if none is given, from an index up to end.
func (s *Store) EndedTasks(job core.JobID, from, end, limit int, wanted ...status.State) (records []core.TaskRecord, err error) {
	if len(wanted) == 0 {
		wanted = results()
	}
	err = s.view(func(tx *bolt.Tx) error {
		records, err = endedTasks(tx, job, wanted, from, end, limit)
		return err
	})
	return records, err
}

func endedTasks(tx *bolt.Tx, job core.JobID, wanted []status.State, from, end, limit int) ([]core.TaskRecord, error) {
	var records []core.TaskRecord
	for _, result := range wanted {
		b := endedBucket(tx, result, job)
		if b == nil {
			continue
		}
		cursor, taken := b.Cursor(), 0
		for key, value := cursor.Seek(indexKey(from)); key != nil && numberOf(key) < end && taken < limit; key, value = cursor.Next() {
			record, err := decode[core.TaskRecord](value)
			if err != nil {
				return nil, err
			}
			record.Job, record.Index = job, numberOf(key)
			records = append(records, record)
			taken++
		}
	}
	slices.SortFunc(records, func(a, b core.TaskRecord) int { return a.Index - b.Index })
	return records[:min(len(records), limit)], nil
}

// Receipt returns what was submitted under a key. Its digest is empty if nothing was.
func (s *Store) Receipt(key string) (receipt core.Receipt, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		receipt, err = decode[core.Receipt](bucket(tx, receiptsBucket).Get([]byte(key)))
		return err
	})
	return receipt, err
}

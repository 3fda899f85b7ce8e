package store

import (
	"strconv"
	"time"

	"example.com/mesos-scheduler/internal/record"
)

// Upgrade brings an older state to the current format, in one commit, after
// which older releases refuse it. Until then only what format 1 has can be read.
//
// Format 1 kept outputs as plain files. Upgrade reports whether those have yet
// to be imported, which stays so until [Store.OutputsImported].
func (s *Store) Upgrade(now time.Time) (importOutputs bool, err error) {
	var format int
	complete := true
	err = s.view(func(tx *transaction) error {
		format, importOutputs = formatOf(tx), bucket(tx, metaBucket).Get([]byte(importKey)) != nil
		for _, name := range allBuckets() {
			complete = complete && bucket(tx, name) != nil
		}
		return nil
	})
	if err != nil || (format == Format && complete) {
		return importOutputs, err
	}
	return importOutputs || format == 1, s.update(func(tx *transaction) error {
		if err := setUpFormat(tx); err != nil || format != 1 {
			return err
		}
		var receipts []record.Receipt
		err := readAll(tx, receiptsBucket, func(key []byte, r record.Receipt) {
			r.Key, r.Time = string(key), now // format 1 did not store the time
			receipts = append(receipts, r)
		})
		each(&err, receipts, func(r *record.Receipt) error { return put(bucket(tx, receiptsBucket), []byte(r.Key), r) })
		if err != nil {
			return err
		}
		return put(bucket(tx, metaBucket), []byte(importKey), new(true))
	})
}

// OutputsImported ends the upgrade from format 1.
func (s *Store) OutputsImported() error {
	return s.update(func(tx *transaction) error { return bucket(tx, metaBucket).Delete([]byte(importKey)) })
}

func setUpFormat(tx *transaction) error {
	for _, name := range allBuckets() {
		if _, err := tx.root().CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	return bucket(tx, metaBucket).Put([]byte(formatKey), []byte(strconv.Itoa(Format)))
}

// formatOf returns 0 if the state has no format version.
func formatOf(tx *transaction) int {
	if bucket(tx, metaBucket) == nil {
		return 0
	}
	format, _ := strconv.Atoi(string(bucket(tx, metaBucket).Get([]byte(formatKey))))
	return format
}

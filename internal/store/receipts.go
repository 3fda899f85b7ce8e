package store

import (
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/record"
)

// Receipt returns what was submitted under a key. Its digest is empty if nothing was.
func (s *Store) Receipt(key string) (receipt record.Receipt, err error) {
	err = s.view(func(tx *transaction) error {
		receipt, err = decode[record.Receipt](bucket(tx, receiptsBucket).Get([]byte(key)))
		return err
	})
	return receipt, err
}

// PruneReceipts forgets the submissions from before a time, once none of their jobs is stored.
func (s *Store) PruneReceipts(before time.Time) error {
	var expired []string
	err := s.view(func(tx *transaction) error {
		stored := func(job record.JobID) bool { return bucket(tx, jobsBucket).Get(jobKey(job)) != nil }
		return readAll(tx, receiptsBucket, func(key []byte, r record.Receipt) {
			if r.Time.Before(before) && !slices.ContainsFunc(r.Jobs, stored) {
				expired = append(expired, string(key))
			}
		})
	})
	if err != nil || len(expired) == 0 {
		return err
	}
	return s.update(func(tx *transaction) (err error) {
		each(&err, expired, func(key *string) error { return bucket(tx, receiptsBucket).Delete([]byte(*key)) })
		return err
	})
}

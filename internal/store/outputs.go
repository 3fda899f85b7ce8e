package store

// This file has what it takes to hand one job's outputs to another.

import (
	"crypto/rand"
	"iter"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// Outputs yields the manifests of a job's tasks that have succeeded, by index, as Manifests does.
func (s *Store) Outputs(job record.JobID) iter.Seq2[*record.Manifest, error] {
	return func(yield func(*record.Manifest, error) bool) {
		for manifest, err := range s.Manifests(job, "") {
			if (err != nil || !manifest.Failed) && !yield(manifest, err) {
				return
			}
		}
	}
}

// TaskOutputs returns the manifest of a task, which is empty unless it has succeeded.
func (s *Store) TaskOutputs(job record.JobID, index int) (*record.Manifest, error) {
	tasks, err := s.EndedTasks(job, index, index+1, 1, status.Succeeded)
	if len(tasks) == 0 {
		return &record.Manifest{}, err
	}
	return s.Manifest(record.AttemptID{Job: job, Index: index, Number: tasks[0].SucceededAttempt()})
}

// Version returns a spec of a job. Its Job is zero if there is none of that number.
func (s *Store) Version(job record.JobID, number int) (version record.Version, err error) {
	err = s.view(func(tx *transaction) error {
		version, err = decode[record.Version](bucket(tx, versionsBucket).Get(pairKey(job, number)))
		return err
	})
	return version, err
}

// LinkKey returns the secret that signs the URLs of outputs. The first call makes it.
func (s *Store) LinkKey() (key []byte, err error) {
	err = s.view(func(tx *transaction) error {
		key, err = decode[[]byte](bucket(tx, metaBucket).Get([]byte(linksKey)))
		return err
	})
	if err != nil || key != nil {
		return key, err
	}
	key = []byte(rand.Text())
	return key, s.update(func(tx *transaction) error { return put(bucket(tx, metaBucket), []byte(linksKey), &key) })
}

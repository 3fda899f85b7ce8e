package store

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/mesos-scheduler/internal/limits"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Load reads what a core starts from.
func (s *Store) Load() (snapshot record.Snapshot, err error) {
	err = s.view(func(tx *transaction) error {
		if snapshot.Meta, err = decode[record.Meta](bucket(tx, metaBucket).Get([]byte(coreKey))); err != nil {
			return err
		}
		if err := readAll(tx, usersBucket, func(_ []byte, u record.User) { snapshot.Users = append(snapshot.Users, u) }); err != nil {
			return err
		}
		if err := readAll(tx, jobsBucket, func(_ []byte, j record.Job) { snapshot.Jobs = append(snapshot.Jobs, j) }); err != nil {
			return err
		}
		if err := readAll(tx, versionsBucket, func(_ []byte, v record.Version) { snapshot.Versions = append(snapshot.Versions, &v) }); err != nil {
			return err
		}
		if err := loadSchedules(tx, &snapshot); err != nil {
			return err
		}
		snapshot.Unsuccessful = unsuccessfulTasks(tx, snapshot.Jobs)
		return readAll(tx, openBucket, func(key []byte, t record.Task) {
			t.Job, t.Index = jobOf(key), numberOf(key)
			snapshot.OpenTasks = append(snapshot.OpenTasks, t)
		})
	})
	return snapshot, err
}

// unsuccessfulTasks reads only keys, and only of batch jobs: a service's retired instances pile up.
func unsuccessfulTasks(tx *transaction, jobs []record.Job) map[record.JobID][]int {
	indexes := map[record.JobID][]int{}
	for i := range jobs {
		for _, result := range []status.State{status.Failed, status.Cancelled} {
			if id, b := jobs[i].ID, endedBucket(tx, result, jobs[i].ID); b != nil && jobs[i].Total > 0 {
				cursor := b.Cursor()
				for key, _ := cursor.First(); key != nil; key, _ = cursor.Next() {
					indexes[id] = append(indexes[id], numberOf(key))
				}
			}
		}
	}
	return indexes
}

func readAll[Record any](tx *transaction, name string, keep func(key []byte, stored Record)) error {
	if name == usersBucket && bucket(tx, name) == nil {
		return nil // the state has yet to be upgraded
	}
	return bucket(tx, name).ForEach(func(key, value []byte) error {
		stored, err := decode[Record](value)
		if err == nil {
			keep(key, stored)
		}
		return err
	})
}

// Item returns the item of a task of a job that has items.
func (s *Store) Item(job record.JobID, index int) (string, error) {
	var item string
	err := s.view(func(tx *transaction) error {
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

// Items returns all of a job's items, or nil if they take more than so many bytes.
func (s *Store) Items(job record.JobID, maxBytes int) (items []string, err error) {
	err = s.view(func(tx *transaction) error {
		b := bucket(tx, itemsBucket)
		for _, key := range keysWithPrefix(b, jobKey(job)) {
			chunk, err := unseal(b.Get(key))
			if maxBytes -= len(chunk); err != nil || maxBytes < 0 {
				items = nil
				return err
			}
			items = append(items, strings.Split(string(chunk[:len(chunk)-1]), "\x00")...)
		}
		return nil
	})
	return items, err
}

// EndedTasks returns up to limit of a job's tasks with one of the given
// results, or with any if none is given, from an index up to end.
func (s *Store) EndedTasks(job record.JobID, from, end, limit int, wanted ...status.State) (records []record.Task, err error) {
	if len(wanted) == 0 {
		wanted = results()
	}
	err = s.view(func(tx *transaction) error {
		records, err = endedTasks(tx, job, wanted, from, end, limit)
		return err
	})
	return records, err
}

func endedTasks(tx *transaction, job record.JobID, wanted []status.State, from, end, limit int) ([]record.Task, error) {
	records := make([]record.Task, 0, max(min(end-from, limit, limits.Page), 0))
	for _, result := range wanted {
		b := endedBucket(tx, result, job)
		if b == nil {
			continue
		}
		cursor, taken := b.Cursor(), 0
		for key, value := cursor.Seek(indexKey(from)); key != nil && numberOf(key) < end && taken < limit; key, value = cursor.Next() {
			stored, err := decode[record.Task](value)
			if err != nil {
				return nil, err
			}
			stored.Job, stored.Index = job, numberOf(key)
			records = append(records, stored)
			taken++
		}
	}
	slices.SortFunc(records, func(a, b record.Task) int { return a.Index - b.Index })
	return records[:min(len(records), limit)], nil
}

// Job returns the record of a job. Its ID is zero if there is no such job.
func (s *Store) Job(id record.JobID) (job record.Job, err error) {
	err = s.view(func(tx *transaction) error {
		job, err = decode[record.Job](bucket(tx, jobsBucket).Get(jobKey(id)))
		return err
	})
	return job, err
}

// InputsInUse returns the hashes of the input files that a schedule or a stored job may still launch with, if only by a retry,
// and the tables whose files are such inputs too. A job that has succeeded needs only its table, for its items.
// One with a cache keeps the rest as well, so that its next submission need not read them again.
func (s *Store) InputsInUse() (used map[string]bool, tables []string, err error) {
	used, succeeded := map[string]bool{}, map[record.JobID]bool{}
	keepAll := func(spec *job.Spec) {
		if table := spec.Table; table != nil && !slices.Contains(tables, table.SHA256) {
			used[table.SHA256], tables = true, append(tables, table.SHA256)
		}
		for _, file := range spec.Files {
			used[file.SHA256] = true
		}
		if spec.Executor != nil {
			used[spec.Executor.SHA256] = true
		}
	}
	err = s.view(func(tx *transaction) error {
		err := readAll(tx, jobsBucket, func(_ []byte, j record.Job) {
			if j.Inputs != nil {
				used[j.Inputs.Table] = true
			}
			succeeded[j.ID] = !j.Ended.IsZero() && j.Halt == "" && j.Tally.Succeeded == j.Total
		})
		return errors.Join(err, readAll(tx, versionsBucket, func(_ []byte, v record.Version) {
			if !succeeded[v.Job] || v.Spec.Cache {
				keepAll(&v.Spec)
			} else if v.Spec.Table != nil {
				used[v.Spec.Table.SHA256] = true
			}
		}), readAll(tx, plansBucket, func(_ []byte, plan record.Plan) {
			for i := range plan.Jobs {
				keepAll(&plan.Jobs[i].Spec)
			}
		}))
	})
	if err == nil {
		err = s.confirmLatest()
	}
	return used, tables, err
}

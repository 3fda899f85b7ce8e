package store

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	bolterrors "go.etcd.io/bbolt/errors"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// itemChunk is about a page, so that one item is cheap to read and millions cheap to write.
const itemChunk = 3500

// Commit makes all the writes durable, or none of them.
func (s *Store) Commit(w *record.Writes) error {
	if w.Empty() {
		return nil
	}
	// bbolt splits nodes only at the commit, so keys out of order cost quadratic time.
	slices.SortStableFunc(w.Tasks, func(a, b record.Task) int { return cmp.Or(cmp.Compare(a.Job, b.Job), a.Index-b.Index) })
	slices.SortStableFunc(w.Manifests, func(a, b *record.Manifest) int {
		return cmp.Or(cmp.Compare(a.Attempt.Job, b.Attempt.Job), a.Attempt.Index-b.Attempt.Index)
	})
	var unused []string
	err := s.update(func(tx *transaction) error {
		var err error
		if w.Meta != nil {
			err = put(bucket(tx, metaBucket), []byte(coreKey), w.Meta)
		}
		versions := bucket(tx, versionsBucket)
		tasks := taskWriter{tx: tx, open: bucket(tx, openBucket)}
		each(&err, w.Users, func(u *record.User) error { return put(bucket(tx, usersBucket), []byte(u.Name), u) })
		each(&err, w.Secrets, func(secret *record.Secret) error { return putSecret(tx, secret) })
		each(&err, w.Receipts, func(r *record.Receipt) error { return put(bucket(tx, receiptsBucket), []byte(r.Key), r) })
		each(&err, w.Items, func(items *record.Items) error { return putItems(tx, items) })
		each(&err, w.Versions, func(v **record.Version) error { return put(versions, pairKey((*v).Job, (*v).Number), *v) })
		each(&err, w.DroppedVersions, func(v **record.Version) error { return versions.Delete(pairKey((*v).Job, (*v).Number)) })
		each(&err, w.Jobs, func(j *record.Job) error { return put(bucket(tx, jobsBucket), jobKey(j.ID), j) })
		each(&err, w.Tasks, tasks.put)
		manifests := manifestWriter{tx: tx, changes: map[string]int64{}, small: map[string][]byte{}}
		each(&err, w.Manifests, manifests.put)
		each(&err, w.Amendments, tasks.amend)
		each(&err, w.DeletedJobs, func(job *record.JobID) error { return errors.Join(deleteJob(tx, *job), manifests.delete(jobKey(*job))) })
		if err == nil {
			err = putSchedules(tx, w)
		}
		if err == nil {
			err = putEvents(tx, w.Events)
		}
		if err == nil {
			unused, err = manifests.applyChanges()
		}
		return err
	})
	if err == nil {
		s.unusedMu.Lock()
		defer s.unusedMu.Unlock()
		s.unused = append(s.unused, unused...)
	}
	return err
}

// each writes the records unless an earlier write has failed.
func each[Record any](err *error, records []Record, write func(*Record) error) {
	for i := 0; i < len(records) && *err == nil; i++ {
		*err = write(&records[i])
	}
}

func putItems(tx *transaction, items *record.Items) error {
	b := bucket(tx, itemsBucket)
	b.fillPagesTo(100)
	if items.CopyOf != 0 {
		for _, key := range keysWithPrefix(b, jobKey(items.CopyOf)) {
			if err := b.Put(pairKey(items.Job, numberOf(key)), b.Get(key)); err != nil {
				return err
			}
		}
	}
	var chunk []byte
	for index, item := range items.Items {
		chunk = append(append(chunk, item...), 0)
		if len(chunk) >= itemChunk || index == len(items.Items)-1 {
			if err := b.Put(pairKey(items.Job, index), seal(chunk)); err != nil {
				return err
			}
			chunk = nil
		}
	}
	return nil
}

type taskWriter struct {
	tx   *transaction
	open *bucketInTx
}

// put keeps a task in exactly one bucket.
func (w taskWriter) put(t *record.Task) error {
	for _, result := range []status.State{status.Failed, status.Cancelled} { // a retry reopens these
		if b := endedBucket(w.tx, result, t.Job); b != nil && result != t.Result {
			if err := b.Delete(indexKey(t.Index)); err != nil {
				return err
			}
		}
	}
	if t.Result == "" {
		w.open.fillPagesTo(90)
		return w.open.Put(pairKey(t.Job, t.Index), seal(t.Pack()))
	}
	if err := w.open.Delete(pairKey(t.Job, t.Index)); err != nil || t.Index >= record.FirstWorkerIndex {
		return err // nothing is kept of a worker that has ended
	}
	ended, err := bucket(w.tx, string(t.Result)).CreateBucketIfNotExists(jobKey(t.Job))
	if err != nil {
		return err
	}
	ended.fillPagesTo(90) // tasks end in roughly the order of their indexes
	return ended.Put(indexKey(t.Index), seal(t.Pack()))
}

func (w taskWriter) amend(a *record.Amendment) error {
	records, err := endedTasks(w.tx, a.Attempt.Job, results(), a.Attempt.Index, a.Attempt.Index+1, 1)
	if err != nil || len(records) == 0 || !a.Apply(records[0].Attempts) {
		return err
	}
	return w.put(&records[0])
}

func deleteJob(tx *transaction, job record.JobID) error {
	prefix := jobKey(job)
	for _, result := range results() {
		if err := bucket(tx, string(result)).DeleteBucket(prefix); err != nil && !errors.Is(err, bolterrors.ErrBucketNotFound) {
			return err
		}
	}
	for _, name := range []string{jobsBucket, versionsBucket, itemsBucket, credentialsBucket} {
		keys := keysWithPrefix(bucket(tx, name), prefix)
		var err error
		if each(&err, keys, func(key *[]byte) error { return bucket(tx, name).Delete(*key) }); err != nil {
			return err
		}
	}
	return nil
}

// keysWithPrefix is for deleting, which would make a cursor skip keys.
func keysWithPrefix(b *bucketInTx, prefix []byte) (keys [][]byte) {
	cursor := b.Cursor()
	for key, _ := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, _ = cursor.Next() {
		keys = append(keys, key)
	}
	return keys
}

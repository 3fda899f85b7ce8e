package store

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"iter"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"example.com/mesos-scheduler/internal/record"
)

// manifestPage is about how many outputs a walk reads in one transaction.
const manifestPage = 1000

// Manifest returns the manifest of an attempt, which is empty if none is stored.
func (s *Store) Manifest(attempt record.AttemptID) (manifest *record.Manifest, err error) {
	manifest = &record.Manifest{Attempt: attempt}
	err = s.view(func(tx *transaction) error {
		cursor := bucket(tx, manifestsBucket).Cursor()
		if key, value := cursor.Seek(attemptKey(attempt)); bytes.Equal(key, attemptKey(attempt)) {
			manifest, _, _, err = readManifest(cursor, attempt.Name, key, value)
		}
		return err
	})
	return manifest, err
}

// Logs returns the logs in an attempt's manifest, or nil.
func (s *Store) Logs(attempt record.AttemptID) (logs *record.Logs, err error) {
	err = s.view(func(tx *transaction) error {
		head, err := decode[record.Manifest](bucket(tx, manifestsBucket).Get(attemptKey(attempt)))
		logs = head.Logs
		return err
	})
	return logs, err
}

// Output returns one entry of an attempt's manifest, and whether there is one of that path.
func (s *Store) Output(attempt record.AttemptID, path string) (output record.Output, found bool, err error) {
	err = s.view(func(tx *transaction) error {
		value := bucket(tx, manifestsBucket).Get(append(attemptKey(attempt), path...))
		found = value != nil && path != ""
		output, err = decode[record.Output](value)
		return err
	})
	output.Path = path
	return output, found, err
}

// Manifests yields all manifests of a job, by task and attempt. It holds a page
// of them at a time, and no transaction while it yields. An error ends it.
func (s *Store) Manifests(job record.JobID, name string) iter.Seq2[*record.Manifest, error] {
	return func(yield func(*record.Manifest, error) bool) {
		for from := jobKey(job); from != nil; {
			var page []*record.Manifest
			err := s.view(func(tx *transaction) (err error) {
				page, from, err = readManifests(tx, job, name, from)
				return err
			})
			if err != nil {
				yield(nil, err)
				return
			}
			for _, manifest := range page {
				if !yield(manifest, nil) {
					return
				}
			}
		}
	}
}

// readManifests returns a page, and the key at which the next starts if there is one.
func readManifests(tx *transaction, job record.JobID, name string, from []byte) (page []*record.Manifest, next []byte, err error) {
	cursor, outputs := bucket(tx, manifestsBucket).Cursor(), 0
	for key, value := cursor.Seek(from); key != nil && jobOf(key) == job; {
		if outputs >= manifestPage {
			return page, bytes.Clone(key), nil
		}
		var manifest *record.Manifest
		if manifest, key, value, err = readManifest(cursor, name, key, value); err != nil {
			return nil, nil, err
		}
		page, outputs = append(page, manifest), outputs+1+len(manifest.Outputs)
	}
	return page, nil, nil
}

// readManifest reads the manifest that the cursor is at, and returns the record after it.
func readManifest(cursor *bolt.Cursor, name string, head, value []byte) (_ *record.Manifest, key, next []byte, err error) {
	manifest, err := decode[record.Manifest](value)
	if err != nil {
		return nil, nil, nil, err
	}
	manifest.Attempt = attemptOf(name, head)
	for key, next = cursor.Next(); bytes.HasPrefix(key, head); key, next = cursor.Next() {
		output, err := decode[record.Output](next)
		if err != nil {
			return nil, nil, nil, err
		}
		output.Path = string(key[len(head):])
		manifest.Outputs = append(manifest.Outputs, output)
	}
	return &manifest, key, next, nil
}

// InUse reports whether a committed manifest refers to the bytes with this hash.
func (s *Store) InUse(sha string) (used bool, err error) {
	err = s.view(func(tx *transaction) error {
		used = bucket(tx, referencesBucket).Get(hashKey(sha)) != nil
		return nil
	})
	if err == nil && !used {
		err = s.confirmLatest()
	}
	return used, err
}

// Small returns the bytes with this hash, if a manifest has brought them into the store.
func (s *Store) Small(sha string) (content []byte, found bool, err error) {
	err = s.view(func(tx *transaction) (err error) {
		value := bucket(tx, referencesBucket).Get(smallKey(sha))
		if found = value != nil; found {
			content, err = unseal(bytes.Clone(value))
		}
		return err
	})
	return content, found, err
}

// TakeUnused returns the hashes that have lost their last reference since the
// last call. A later commit may have given one a new reference.
func (s *Store) TakeUnused() []string {
	s.unusedMu.Lock()
	defer s.unusedMu.Unlock()
	unused := s.unused
	s.unused = nil
	return unused
}

// manifestWriter adds and deletes manifests, and keeps the counts of references in step.
type manifestWriter struct {
	tx *transaction
	// changes are to the counts, by hash. They are applied at the end, in the order of their keys.
	changes map[string]int64
	small   map[string][]byte
}

func (w manifestWriter) put(manifest **record.Manifest) error {
	m, b := *manifest, bucket(w.tx, manifestsBucket)
	b.fillPagesTo(90) // tasks end in roughly the order of their indexes
	err := w.delete(attemptKey(m.Attempt))
	if err == nil {
		w.countLogs(m.Logs, 1)
		err = put(b, attemptKey(m.Attempt), m)
	}
	each(&err, m.Outputs, func(output *record.Output) error {
		if output.IsFile() {
			w.changes[output.SHA256]++
		}
		return put(b, append(attemptKey(m.Attempt), output.Path...), output)
	})
	maps.Copy(w.small, m.Small)
	return err
}

// delete removes the manifests whose keys start with prefix.
func (w manifestWriter) delete(prefix []byte) error {
	b := bucket(w.tx, manifestsBucket)
	keys := keysWithPrefix(b, prefix)
	var err error
	each(&err, keys, func(key *[]byte) error {
		// The record is the head of a manifest, or an output.
		stored, err := decode[struct {
			record.Manifest
			record.Output
		}](b.Get(*key))
		if w.countLogs(stored.Logs, -1); stored.SHA256 != "" {
			w.changes[stored.SHA256]--
		}
		if err != nil {
			return err
		}
		return b.Delete(*key)
	})
	return err
}

func (w manifestWriter) countLogs(logs *record.Logs, change int64) {
	if logs == nil {
		return
	}
	for _, sha := range []string{logs.Stdout.SHA256, logs.Stderr.SHA256} {
		if sha != "" {
			w.changes[sha] += change
		}
	}
}

// applyChanges returns the hashes that no manifest refers to any more.
func (w manifestWriter) applyChanges() (unused []string, err error) {
	b := bucket(w.tx, referencesBucket)
	each(&err, slices.Sorted(maps.Keys(w.changes)), func(sha *string) error {
		count, err := decode[int64](b.Get(hashKey(*sha)))
		if err != nil {
			return err
		}
		if count += w.changes[*sha]; count > 0 {
			if content, small := w.small[*sha]; small {
				err = b.Put(smallKey(*sha), seal(slices.Clip(content)))
			}
			return errors.Join(err, put(b, hashKey(*sha), &count))
		}
		unused = append(unused, *sha)
		return errors.Join(b.Delete(hashKey(*sha)), b.Delete(smallKey(*sha)))
	})
	return unused, err
}

func attemptKey(attempt record.AttemptID) []byte {
	return binary.BigEndian.AppendUint32(pairKey(attempt.Job, attempt.Index), uint32(attempt.Number))
}

func attemptOf(name string, key []byte) record.AttemptID {
	return record.AttemptID{Name: name, Job: jobOf(key), Index: numberOf(key[:len(key)-4]), Number: numberOf(key)}
}

func hashKey(sha string) []byte {
	key, _ := hex.DecodeString(sha) // what is not a hash gives a key that nothing has
	return key
}

// smallKey is that of small bytes in referencesBucket. It is next to the hash's count, so that one page takes both.
func smallKey(sha string) []byte { return append(hashKey(sha), 0) }

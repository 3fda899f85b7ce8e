package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// Format 2. Numbers in keys are big-endian, so that keys sort by them. Every
// value but the format is followed by its CRC-32, as bbolt checks only its own header.
const (
	metaBucket       = "meta"       // formatKey, coreKey, identityKey, linksKey, positionKey, importKey, webhookKey
	jobsBucket       = "jobs"       // job → record.Job
	versionsBucket   = "versions"   // job, number → record.Version
	itemsBucket      = "items"      // job, last index → items, separated by NUL
	openBucket       = "open"       // job, index → record.Task
	receiptsBucket   = "receipts"   // idempotency key → record.Receipt
	usersBucket      = "users"      // name → record.User
	manifestsBucket  = "manifests"  // job, index, attempt → record.Manifest; the same with a path → record.Output
	referencesBucket = "references" // SHA-256 → how many outputs have these bytes
	secretsBucket    = "secrets"    // owner/name → record.Secret
	plansBucket      = "plans"      // name → record.Plan
	schedulesBucket  = "schedules"  // name → record.Schedule

	eventsBucket     = "events"      // id → record.Event. Its sequence is the last id
	eventIndexBucket = "event_index" // job id, name or owner/name; NUL; id → nothing

	formatKey   = "format"
	coreKey     = "core"
	identityKey = "identity"
	linksKey    = "links"
	// importKey is there while the outputs of format 1 have yet to be imported.
	importKey  = "import"
	webhookKey = "webhook"
	// positionKey counts the entries that a group of peers has applied.
	positionKey = "position"
)

// results also name buckets. Each holds a bucket per job, of index → record.Task,
// so that the few failed tasks among a million are found without a scan.
func results() []status.State {
	return []status.State{status.Succeeded, status.Failed, status.Cancelled}
}

func allBuckets() []string {
	names := []string{metaBucket, jobsBucket, versionsBucket, itemsBucket, openBucket, receiptsBucket, manifestsBucket, referencesBucket,
		plansBucket, schedulesBucket, usersBucket, credentialsBucket}
	names = append(names, eventsBucket, eventIndexBucket, secretsBucket)
	for _, result := range results() {
		names = append(names, string(result))
	}
	return names
}

func bucket(tx *transaction, name string) *bucketInTx { return tx.root().Bucket([]byte(name)) }

// endedBucket is nil if the job has no task with that result.
func endedBucket(tx *transaction, result status.State, job record.JobID) *bucketInTx {
	return bucket(tx, string(result)).Bucket(jobKey(job))
}

func jobKey(job record.JobID) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 0, 12), uint64(job))
}
func indexKey(index int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(index)) }

func pairKey(job record.JobID, number int) []byte {
	return binary.BigEndian.AppendUint32(jobKey(job), uint32(number))
}

func jobOf(key []byte) record.JobID { return record.JobID(binary.BigEndian.Uint64(key)) }
func numberOf(key []byte) int       { return int(binary.BigEndian.Uint32(key[len(key)-4:])) }

var errBadRecord = errors.New("a record does not match its checksum")

func seal(content []byte) []byte {
	return binary.BigEndian.AppendUint32(content, crc32.ChecksumIEEE(content))
}

func unseal(value []byte) ([]byte, error) {
	end := len(value) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(value[end:]) != crc32.ChecksumIEEE(value[:end]) {
		return nil, errBadRecord
	}
	return value[:end], nil
}

func put[Record any](b *bucketInTx, key []byte, stored *Record) error {
	content, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	return b.Put(key, seal(content))
}

// decode gives the zero record for a missing value.
func decode[Record any](value []byte) (stored Record, err error) {
	if value == nil {
		return stored, nil
	}
	content, err := unseal(value)
	if err != nil {
		return stored, err
	}
	if task, isTask := any(&stored).(*record.Task); isTask {
		err = task.Unpack(content)
	} else {
		err = json.Unmarshal(content, &stored)
	}
	if err != nil {
		return stored, fmt.Errorf("cannot read a stored %T: %w", stored, err)
	}
	return stored, nil
}

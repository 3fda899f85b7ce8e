package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// An entry is one commit as peers replicate it: its position, and then steps, each of a kind, a key and a value.
//
// The steps are changes of keys, and not records. So applying them takes no decision, and a
// peer of an older release ends up with the same bytes, whatever fields and buckets are new.
type journal struct {
	entry []byte
	// path is that of the bucket which the steps are in.
	path []byte
}

type stepKind byte

// A new kind can be written only once no peer runs a release without it.
const (
	enterBucket stepKind = iota + 1
	putKey
	deleteKey
	createBucket
	deleteBucket
	nextSequence
	fillPages
)

var errBadEntry = errors.New("an entry from the leader is damaged, or needs a newer release")

func newJournal(position uint64) *journal {
	return &journal{entry: binary.BigEndian.AppendUint64(nil, position)}
}

// note does nothing without a journal.
func (j *journal) note(path []byte, kind stepKind, key, value []byte) {
	if j == nil {
		return
	}
	if !bytes.Equal(path, j.path) {
		j.path = path
		j.note(path, enterBucket, path, nil)
	}
	j.entry = appendField(appendField(append(j.entry, byte(kind)), key), value)
}

func appendField(to, field []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(field))), field...)
}

func cutField(from []byte) (field, rest []byte, err error) {
	size, n := binary.Uvarint(from)
	if n <= 0 || size > uint64(len(from)-n) {
		return nil, nil, errBadEntry
	}
	return from[n : n+int(size)], from[n+int(size):], nil
}

// replay applies an entry if it is the next. Any other has been applied already,
// or was worked out by a deposed leader from a state that has changed since.
func replay(tx *transaction, entry []byte) (applied bool, _ error) {
	if len(entry) < 8 {
		return false, errBadEntry
	}
	position, steps := binary.BigEndian.Uint64(entry), entry[8:]
	current, err := positionOf(tx)
	if err != nil || position <= current {
		return false, err
	}
	if position > current+1 {
		return false, fmt.Errorf("%w: it is at entry %d, and the next in the log is %d", errBehindItsLog, current, position)
	}
	for b := tx.root(); len(steps) > 0; {
		kind := stepKind(steps[0])
		var key, value []byte
		if key, steps, err = cutField(steps[1:]); err == nil {
			value, steps, err = cutField(steps)
		}
		if err == nil {
			b, err = replayStep(tx, b, kind, key, value)
		}
		if err != nil {
			return false, err
		}
	}
	return true, put(bucket(tx, metaBucket), []byte(positionKey), &position)
}

var errBehindItsLog = errors.New("the state has been replaced by an older one; start this peer with an empty state directory")

// replayStep returns the bucket of the next step.
func replayStep(tx *transaction, b *bucketInTx, kind stepKind, key, value []byte) (_ *bucketInTx, err error) {
	switch {
	case kind == enterBucket:
		return bucketAt(tx, key)
	case kind == putKey:
		err = b.Put(key, value)
	case kind == deleteKey:
		err = b.Delete(key)
	case kind == createBucket:
		_, err = b.CreateBucketIfNotExists(key)
	case kind == deleteBucket:
		err = b.DeleteBucket(key)
	case kind == nextSequence:
		_, err = b.NextSequence()
	case kind == fillPages && len(value) == 1:
		b.fillPagesTo(value[0])
	default:
		err = errBadEntry
	}
	return b, err
}

func bucketAt(tx *transaction, path []byte) (b *bucketInTx, err error) {
	for b = tx.root(); len(path) > 0; {
		var name []byte
		if name, path, err = cutField(path); err != nil {
			return nil, err
		}
		if b = b.Bucket(name); b == nil {
			return nil, errBadEntry
		}
	}
	return b, nil
}

func positionOf(tx *transaction) (uint64, error) {
	return decode[uint64](bucket(tx, metaBucket).Get([]byte(positionKey)))
}

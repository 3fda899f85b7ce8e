package store

import (
	"slices"

	bolt "go.etcd.io/bbolt"
)

// transaction is a bbolt transaction that can note what it changes, so that peers can do the same.
type transaction struct {
	bolt *bolt.Tx
	// journal is nil unless the changes are to be replicated.
	journal *journal
}

func directly(do func(*transaction) error) func(*bolt.Tx) error {
	return func(tx *bolt.Tx) error { return do(&transaction{bolt: tx}) }
}

// root holds the top-level buckets.
func (tx *transaction) root() *bucketInTx {
	return &bucketInTx{bolt: tx.bolt.Cursor().Bucket(), journal: tx.journal}
}

// bucketInTx has those methods of a bbolt bucket whose changes a journal can hold. Nothing may be deleted through a cursor.
type bucketInTx struct {
	bolt    *bolt.Bucket
	journal *journal
	// path leads to it from the root. Only a journal needs it.
	path []byte
}

func (b *bucketInTx) Get(key []byte) []byte                             { return b.bolt.Get(key) }
func (b *bucketInTx) Cursor() *bolt.Cursor                              { return b.bolt.Cursor() }
func (b *bucketInTx) ForEach(visit func(key, value []byte) error) error { return b.bolt.ForEach(visit) }
func (b *bucketInTx) Sequence() uint64                                  { return b.bolt.Sequence() }

// Bucket is nil if there is none of that name.
func (b *bucketInTx) Bucket(name []byte) *bucketInTx {
	inner := b.bolt.Bucket(name)
	if inner == nil {
		return nil
	}
	if b.journal == nil {
		return &bucketInTx{bolt: inner}
	}
	return &bucketInTx{bolt: inner, journal: b.journal, path: appendField(slices.Clip(b.path), name)}
}

func (b *bucketInTx) Put(key, value []byte) error {
	b.journal.note(b.path, putKey, key, value)
	return b.bolt.Put(key, value)
}

func (b *bucketInTx) Delete(key []byte) error {
	b.journal.note(b.path, deleteKey, key, nil)
	return b.bolt.Delete(key)
}

func (b *bucketInTx) NextSequence() (uint64, error) {
	b.journal.note(b.path, nextSequence, nil, nil)
	return b.bolt.NextSequence()
}

func (b *bucketInTx) CreateBucketIfNotExists(name []byte) (*bucketInTx, error) {
	if inner := b.Bucket(name); inner != nil {
		return inner, nil
	}
	b.journal.note(b.path, createBucket, name, nil)
	_, err := b.bolt.CreateBucket(name)
	return b.Bucket(name), err
}

func (b *bucketInTx) DeleteBucket(name []byte) error {
	err := b.bolt.DeleteBucket(name)
	if err == nil {
		b.journal.note(b.path, deleteBucket, name, nil)
	}
	return err
}

// fillPagesTo says how full this transaction leaves the pages that it splits.
func (b *bucketInTx) fillPagesTo(percent byte) {
	if fill := float64(percent) / 100; b.bolt.FillPercent != fill {
		b.journal.note(b.path, fillPages, nil, []byte{percent})
		b.bolt.FillPercent = fill
	}
}

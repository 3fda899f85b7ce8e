package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// prunedAtOnce bounds how long other commits wait for old events to go.
const prunedAtOnce = 2000

// eventKey has an empty prefix among the events, and a subject's in their index.
func eventKey(prefix []byte, id uint64) []byte {
	return binary.BigEndian.AppendUint64(slices.Clip(prefix), id)
}

func eventOf(key []byte) uint64 { return binary.BigEndian.Uint64(key[len(key)-8:]) }

func subjectPrefix(subject string) []byte { return []byte(subject + "\x00") }

// indexKeys has a key for each way to name the event's job. A name is never a number.
func indexKeys(e *record.Event) (keys [][]byte) {
	if e.Name != "" {
		keys = append(keys, eventKey(subjectPrefix(e.Name), e.ID), eventKey(subjectPrefix(e.Owner+"/"+e.Name), e.ID))
	}
	if e.JobID != 0 {
		keys = append(keys, eventKey(subjectPrefix(strconv.FormatUint(e.JobID, 10)), e.ID))
	}
	return keys
}

func putEvents(tx *transaction, events []record.Event) (err error) {
	if len(events) == 0 {
		return nil
	}
	all, index := bucket(tx, eventsBucket), bucket(tx, eventIndexBucket)
	all.fillPagesTo(100) // it only grows at its end
	var keys [][]byte
	each(&err, events, func(e *record.Event) (err error) {
		if e.ID, err = all.NextSequence(); err != nil {
			return err
		}
		keys = append(keys, indexKeys(e)...)
		return put(all, eventKey(nil, e.ID), e)
	})
	slices.SortFunc(keys, bytes.Compare) // keys out of order cost quadratic time
	each(&err, keys, func(key *[]byte) error { return index.Put(*key, seal(nil)) })
	return err
}

// Events returns a page of events, at a cost that follows its limit. It does not wait.
func (s *Store) Events(filter status.EventFilter) (status.EventPage, error) {
	page := status.EventPage{Events: []status.Event{}}
	err := s.view(func(tx *transaction) error {
		all := bucket(tx, eventsBucket)
		cursor, prefix := all.Cursor(), []byte(nil)
		if filter.Job != "" {
			cursor, prefix = bucket(tx, eventIndexBucket).Cursor(), subjectPrefix(filter.Job)
		}
		for key, step := seekEvent(cursor, prefix, filter); len(key) == len(prefix)+8 && bytes.HasPrefix(key, prefix); key, _ = step() {
			if page.More = len(page.Events) == filter.Limit; page.More {
				break
			}
			e, err := decode[record.Event](all.Get(eventKey(nil, eventOf(key))))
			if err != nil {
				return err
			}
			e.ID = eventOf(key)
			page.Events = append(page.Events, status.Event(e))
		}
		switch page.Next = all.Sequence(); {
		case filter.After == nil:
			if slices.Reverse(page.Events); filter.Before != 0 {
				page.Next = min(page.Next, filter.Before-1)
			}
		case page.More:
			page.Next = page.Events[len(page.Events)-1].ID
		}
		return nil
	})
	return page, err
}

// seekEvent returns the key at which a page's reading starts, and the way to the next.
func seekEvent(cursor *bolt.Cursor, prefix []byte, filter status.EventFilter) (key []byte, step func() (key, value []byte)) {
	if filter.After != nil {
		key, _ = cursor.Seek(eventKey(prefix, min(*filter.After, math.MaxUint64-1)+1))
		return key, cursor.Next
	}
	if filter.Before == 0 {
		filter.Before = math.MaxUint64
	}
	if key, _ = cursor.Seek(eventKey(prefix, filter.Before)); key == nil {
		key, _ = cursor.Last()
	} else {
		key, _ = cursor.Prev()
	}
	return key, cursor.Prev
}

// PruneEvents forgets the events from before a time, and all but the latest so many.
func (s *Store) PruneEvents(before time.Time, most uint64) error {
	for {
		var old []record.Event
		err := s.view(func(tx *transaction) error {
			all := bucket(tx, eventsBucket)
			cursor := all.Cursor()
			for key, value := cursor.First(); key != nil && len(old) < prunedAtOnce; key, value = cursor.Next() {
				e, err := decode[record.Event](value)
				if e.ID = eventOf(key); err != nil || (!e.Time.Before(before) && all.Sequence()-e.ID < most) {
					return err
				}
				old = append(old, e)
			}
			return nil
		})
		if err != nil || len(old) == 0 {
			return err
		}
		err = s.update(func(tx *transaction) (err error) {
			each(&err, old, func(e *record.Event) (err error) {
				each(&err, indexKeys(e), func(key *[]byte) error { return bucket(tx, eventIndexBucket).Delete(*key) })
				return errors.Join(err, bucket(tx, eventsBucket).Delete(eventKey(nil, e.ID)))
			})
			return err
		})
		if err != nil {
			return err
		}
	}
}

// WebhookCursor returns the id of the event after which the webhook goes on, or nil if it is off.
func (s *Store) WebhookCursor() (cursor *uint64, err error) {
	err = s.view(func(tx *transaction) error {
		cursor, err = decode[*uint64](bucket(tx, metaBucket).Get([]byte(webhookKey)))
		return err
	})
	return cursor, err
}

// SetWebhookCursor stores what WebhookCursor returns.
func (s *Store) SetWebhookCursor(cursor *uint64) error {
	return s.update(func(tx *transaction) error { return put(bucket(tx, metaBucket), []byte(webhookKey), &cursor) })
}

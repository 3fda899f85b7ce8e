package core

import "time"

// moment is a time in a third of the space, for the fields that every running
// task has. The zero moment is the zero time.
type moment int64

func momentOf(t time.Time) moment {
	if t.IsZero() {
		return 0
	}
	return moment(t.UnixNano())
}

func (m moment) IsZero() bool { return m == 0 }

func (m moment) time() time.Time {
	if m.IsZero() {
		return time.Time{}
	}
	return time.Unix(0, int64(m)).UTC()
}

package clock

import "time"

// Moment is a time in 8 bytes instead of 24, for the fields that each of
// hundreds of thousands of running tasks has. The zero Moment is the zero time.
type Moment int64

// MomentOf converts a time.
func MomentOf(t time.Time) Moment {
	if t.IsZero() {
		return 0
	}
	return Moment(t.UnixNano())
}

// IsZero reports whether the moment is unset.
func (m Moment) IsZero() bool { return m == 0 }

// Time converts back, to UTC.
func (m Moment) Time() time.Time {
	if m.IsZero() {
		return time.Time{}
	}
	return time.Unix(0, int64(m)).UTC()
}

// Earliest returns the earlier of two moments, where zero means never.
func Earliest(a, b Moment) Moment {
	if a.IsZero() || (!b.IsZero() && b < a) {
		return b
	}
	return a
}

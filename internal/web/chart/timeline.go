package chart

import (
	"cmp"
	"slices"
	"time"
)

// Interval is something that went on for a while in one row of a timeline.
type Interval struct {
	// RowID tells apart rows that have the same name.
	RowID, RowName     string
	Start, End         time.Time
	Class, Title, Link string
}

// Timeline is intervals in rows, laid out. Its axis counts from Start.
type Timeline struct {
	Start time.Time
	X     []Tick
	Rows  []Row
}

// Row has as many lanes as it takes to keep its intervals apart. Heights are in pixels.
type Row struct {
	ID, Name          string
	Height, BoxHeight int
	Boxes             []Box
}

// Box is an interval, laid out.
type Box struct {
	Interval
	X, Width Percent
	Y        int
	lane     int
}

// NewTimeline lays out intervals, which it sorts. It returns nil if there are none.
func NewTimeline(intervals []Interval) *Timeline {
	if len(intervals) == 0 {
		return nil
	}
	slices.SortStableFunc(intervals, func(a, b Interval) int { return a.Start.Compare(b.Start) })
	t := &Timeline{Start: intervals[0].Start}
	end := slices.MaxFunc(intervals, func(a, b Interval) int { return a.End.Compare(b.End) }).End
	var span float64
	t.X, span = Seconds.axis(end.Sub(t.Start).Seconds(), 5)

	// Shorter names first puts agent9 before agent10.
	slices.SortStableFunc(intervals, func(a, b Interval) int {
		return cmp.Or(len(a.RowName)-len(b.RowName), cmp.Compare(a.RowName, b.RowName), cmp.Compare(a.RowID, b.RowID))
	})
	var busyUntil []time.Time // by lane of the current row
	allLanes := 0
	for i, interval := range intervals {
		if i == 0 || interval.RowID != intervals[i-1].RowID {
			t.Rows, busyUntil = append(t.Rows, Row{ID: interval.RowID, Name: interval.RowName}), nil
		}
		lane := slices.IndexFunc(busyUntil, func(until time.Time) bool { return !until.After(interval.Start) })
		if lane < 0 {
			lane, allLanes = len(busyUntil), allLanes+1
			busyUntil = append(busyUntil, time.Time{})
		}
		busyUntil[lane] = interval.End
		const thinnest = 0.4
		row := &t.Rows[len(t.Rows)-1]
		row.Boxes = append(row.Boxes, Box{Interval: interval, lane: lane, X: percent(interval.Start.Sub(t.Start).Seconds(), span),
			Width: max(percent(interval.End.Sub(interval.Start).Seconds(), span), thinnest)})
	}
	t.setHeights(allLanes)
	return t
}

// setHeights makes lanes thinner as they grow in number.
func (t *Timeline) setHeights(lanes int) {
	const wanted, thinnest, thickest, padding = 260, 4, 16, 3
	pitch := min(max(wanted/lanes, thinnest), thickest)
	for i := range t.Rows {
		row := &t.Rows[i]
		filled := pitch * (1 + slices.MaxFunc(row.Boxes, func(a, b Box) int { return a.lane - b.lane }).lane)
		row.Height, row.BoxHeight = max(filled, thickest)+2*padding, pitch-1
		for j := range row.Boxes {
			row.Boxes[j].Y = (row.Height-filled)/2 + row.Boxes[j].lane*pitch
		}
	}
}

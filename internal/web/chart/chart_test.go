package chart

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func labels(ticks []Tick) string {
	var all []string
	for _, tick := range ticks {
		all = append(all, tick.Label)
	}
	return strings.Join(all, ", ")
}

func TestFormat(t *testing.T) {
	for _, c := range []struct {
		unit  Unit
		value float64
		want  string
	}{
		{Number, math.NaN(), "–"}, {Number, 0.03333, "0.0333"}, {Number, 999.7, "1k"}, {Count, 1234567, "1.23M"},
		{Seconds, 0.000042, "42 µs"}, {Seconds, 0.9999, "1 s"}, {Seconds, 59.99, "1 min"}, {Seconds, 90, "1 min 30 s"},
		{Seconds, 3725, "1 h 2 min"}, {Seconds, 90000, "1 d 1 h"}, {Bytes, 512, "512 B"}, {Bytes, 1.5 * (1 << 30), "1.5 GiB"},
	} {
		if got := c.unit.Format(c.value); got != c.want {
			t.Errorf("%v is worded %q, want %q", c.value, got, c.want)
		}
	}
}

func TestAxesHaveRoundTicks(t *testing.T) {
	for _, c := range []struct {
		unit    Unit
		highest float64
		want    string
	}{
		{Count, 0, "0, 1"}, {Count, 2, "0, 1, 2"}, {Count, 1_000_000, "0, 500k, 1M"}, {Number, 0.7, "0, 0.2, 0.4, 0.6, 0.8"},
		{Seconds, 0.0013, "0, 500 µs, 1 ms, 1.5 ms"}, {Seconds, 200, "0, 1 min, 2 min, 3 min, 4 min"}, {Bytes, 3 << 30, "0, 1 GiB, 2 GiB, 3 GiB"},
	} {
		if ticks, _ := c.unit.axis(c.highest, 4); labels(ticks) != c.want {
			t.Errorf("the axis up to %v has %s, want %s", c.highest, labels(ticks), c.want)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		unit, highest := Unit(random.IntN(4)), math.Pow(10, 16*random.Float64()-6)
		if ticks, top := unit.axis(highest, 4); top < highest || top > max(2*highest, 1) || len(ticks) < 2 || len(ticks) > 5 {
			t.Fatalf("the axis of unit %d up to %v has %s", unit, highest, labels(ticks))
		}
	}
}

func TestLinesAndStacks(t *testing.T) {
	end := time.Date(2030, 1, 1, 10, 7, 0, 0, time.UTC)
	frame := Frame{End: end, Span: time.Hour, Times: []time.Time{end.Add(-time.Hour), end.Add(-30 * time.Minute), end}}
	c := frame.Lines("", "", Count, Series{Values: []float64{4, math.NaN(), 1}})
	if got, want := c.Plots[0], (Plot{Path: "M0.0 0.0h.1M300.0 90.0h.1", Latest: "1"}); got != want {
		t.Errorf("a line with a gap is %v, want %v", got, want)
	}
	if got, want := labels(c.X), "09:15, 09:30, 09:45, 10:00"; got != want {
		t.Errorf("the clock has %s, want %s", got, want)
	}
	c = frame.Stack("", "", Count, Series{Values: []float64{1, 1, 1}}, Series{Values: []float64{0, 1, 3}})
	if got, want := c.Plots[1].Path, "M0.0 90.0L150.0 60.0L300.0 0.0L300.0 90.0L150.0 90.0L0.0 90.0Z"; got != want {
		t.Errorf("the upper area is %s, want %s", got, want)
	}
}

func TestBarShowsOneInAMillion(t *testing.T) {
	bar := Bar(2, Part{"succeeded", 999_999}, Part{"cancelled", 0}, Part{"failed", 1})
	if len(bar) != 2 || bar[1].Length < 2 || (bar[1].Start+bar[1].Length).String() != "100.00%" {
		t.Errorf("got %v", bar)
	}
}

func TestTimelineKeepsOverlapsApart(t *testing.T) {
	interval := func(row string, start, end int64) Interval {
		return Interval{RowID: row, RowName: row, Start: time.Unix(start, 0), End: time.Unix(end, 0)}
	}
	timeline := NewTimeline([]Interval{interval("agent10", 0, 10), interval("agent9", 5, 8), interval("agent9", 0, 5), interval("agent9", 2, 6)})
	var lanes []int
	for _, box := range timeline.Rows[0].Boxes {
		lanes = append(lanes, box.lane)
	}
	if last := timeline.Rows[0].Boxes[len(lanes)-1]; !slices.Equal(lanes, []int{0, 1, 0}) || last.X != 50 || last.Width != 30 {
		t.Errorf("the first row is %+v", timeline.Rows[0])
	}
}

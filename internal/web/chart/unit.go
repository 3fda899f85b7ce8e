package chart

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
)

// Unit decides how values are worded, and which of them are round enough for a tick.
type Unit int

// The units. A Count is whole, and a Number need not be.
const (
	Count Unit = iota
	Number
	Seconds
	Bytes
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

// Format words a value to about three digits. NaN, which stands for no value, is a dash.
func (u Unit) Format(v float64) string {
	switch {
	case math.IsNaN(v):
		return "–"
	case v == 0:
		return "0"
	case u == Seconds:
		return formatSeconds(v)
	case u == Bytes:
		return scaled(v, 1024, " B", " KiB", " MiB", " GiB", " TiB", " PiB")
	}
	return scaled(v, 1000, "", "k", "M", "G")
}

func formatSeconds(v float64) string {
	if v < minute-0.05 {
		return scaled(v*1e6, 1000, " µs", " ms", " s")
	}
	switch whole := int(math.Round(v)); {
	case whole < hour:
		return twoParts(whole/minute, "min", whole%minute, "s")
	case whole < day:
		return twoParts(whole/hour, "h", whole%hour/minute, "min")
	default:
		return twoParts(whole/day, "d", whole%day/hour, "h")
	}
}

func twoParts(large int, largeUnit string, small int, smallUnit string) string {
	if small == 0 {
		return fmt.Sprintf("%d %s", large, largeUnit)
	}
	return fmt.Sprintf("%d %s %d %s", large, largeUnit, small, smallUnit)
}

func scaled(v, base float64, suffixes ...string) string {
	for len(suffixes) > 1 && math.Round(v) >= base {
		v, suffixes = v/base, suffixes[1:]
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return humanize.Ftoa(rounded) + suffixes[0]
}

// step returns the smallest round value that is no less than least.
func (u Unit) step(least float64) float64 {
	switch {
	case u == Count && least < 1:
		return 1
	case u == Bytes:
		return math.Exp2(math.Ceil(math.Log2(max(least, 1))))
	case u == Seconds && least > 10:
		for _, step := range []float64{15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour} {
			if step >= least {
				return step
			}
		}
		return day * Count.step(least/day)
	}
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

// Tick is a labelled place on an axis.
type Tick struct {
	At    Percent
	Label string
}

// axis returns round ticks from zero to top, the first that is no less than
// highest, at most intervals apart.
func (u Unit) axis(highest float64, intervals int) (ticks []Tick, top float64) {
	if highest <= 0 {
		highest, intervals = 1, 1
	}
	step := u.step(highest / float64(intervals))
	steps := min(int(math.Ceil(highest/step)), intervals)
	for i := range steps + 1 {
		ticks = append(ticks, Tick{percent(float64(i), float64(steps)), u.Format(float64(i) * step)})
	}
	return ticks, float64(steps) * step
}

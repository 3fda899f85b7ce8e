// Package chart lays out the dashboard's drawings, for templates to write as
// SVG. Places are percentages, so a drawing fits any width while its text keeps
// its size. Colours are left to the style sheet, by class.
package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Percent is a place or a length within a drawing.
type Percent float64

func (p Percent) String() string { return strconv.FormatFloat(float64(p), 'f', 2, 64) + "%" }

func percent(part, whole float64) Percent { return Percent(100 * part / whole) }

// The box that paths are drawn in. It is near a chart's usual size in pixels,
// so that stretching it hardly bends a fill pattern.
const (
	boxWidth  = 300
	boxHeight = 120
)

// Series is one line of a chart. It has a value for each time of its Frame; NaN leaves a gap.
type Series struct {
	Name, Class string
	Values      []float64
}

// Frame is the stretch of time that charts show.
type Frame struct {
	End  time.Time
	Span time.Duration
	// Times are those of the values, rising.
	Times []time.Time
}

// Chart is series over time, laid out.
type Chart struct {
	Title, Note string
	X, Y        []Tick
	Plots       []Plot
	Stacked     bool
	// Empty is true if no series has a value.
	Empty bool
}

// Plot is a series, laid out. Latest is its last value, in words.
type Plot struct{ Name, Class, Path, Latest string }

// ViewBox returns the box of the chart's paths.
func (Chart) ViewBox() string { return fmt.Sprintf("0 0 %d %d", boxWidth, boxHeight) }

// Lines draws each series as a line.
func (f Frame) Lines(title, note string, unit Unit, series ...Series) Chart {
	var values []float64
	for _, s := range series {
		values = append(values, s.Values...)
	}
	c, top := f.blank(title, note, unit, slices.DeleteFunc(values, math.IsNaN))
	for _, s := range series {
		c.Plots = append(c.Plots, Plot{s.Name, s.Class, f.line(s.Values, top), latest(unit, s.Values)})
	}
	return c
}

// Stack draws each series as an area on top of those before it. None may have a gap.
func (f Frame) Stack(title, note string, unit Unit, series ...Series) Chart {
	levels := [][]float64{make([]float64, len(f.Times))}
	for i, s := range series {
		level := slices.Clone(levels[i])
		for j, v := range s.Values {
			level[j] += v
		}
		levels = append(levels, level)
	}
	c, top := f.blank(title, note, unit, levels[len(series)])
	c.Stacked = true
	for i, s := range series {
		c.Plots = append(c.Plots, Plot{s.Name, s.Class, f.area(levels[i], levels[i+1], top), latest(unit, s.Values)})
	}
	return c
}

func (f Frame) blank(title, note string, unit Unit, values []float64) (c Chart, top float64) {
	c = Chart{Title: title, Note: note, X: f.clockTicks(), Empty: len(values) == 0}
	if c.Empty {
		return c, 1
	}
	c.Y, top = unit.axis(slices.Max(values), 4)
	for i := range c.Y {
		c.Y[i].At = 100 - c.Y[i].At // SVG counts from the top
	}
	return c, top
}

func latest(unit Unit, values []float64) string {
	if len(values) == 0 {
		return unit.Format(math.NaN())
	}
	return unit.Format(values[len(values)-1])
}

// clockTicks marks round times of day, but none so near an edge that its label would stick out.
func (f Frame) clockTicks() (ticks []Tick) {
	step := time.Duration(Seconds.step(f.Span.Seconds()/5)) * time.Second
	layout := "15:04"
	if step < time.Minute {
		layout = time.TimeOnly
	}
	for t := f.End.Add(-f.Span).Truncate(step); t.Before(f.End); t = t.Add(step) {
		if at := f.place(t); at > 4 && at < 94 {
			ticks = append(ticks, Tick{at, t.Format(layout)})
		}
	}
	return ticks
}

func (f Frame) place(t time.Time) Percent {
	return 100 - percent(f.End.Sub(t).Seconds(), f.Span.Seconds())
}

func (f Frame) point(i int, fraction float64) string {
	return fmt.Sprintf("%.1f %.1f", max(0, float64(f.place(f.Times[i])))*boxWidth/100, boxHeight*(1-fraction))
}

func (f Frame) line(values []float64, top float64) string {
	var path strings.Builder
	for i, v := range values {
		switch {
		case math.IsNaN(v):
		case i == 0 || math.IsNaN(values[i-1]):
			path.WriteString("M" + f.point(i, v/top) + "h.1") // a value between two gaps shows as a dot
		default:
			path.WriteString("L" + f.point(i, v/top))
		}
	}
	return path.String()
}

func (f Frame) area(lower, upper []float64, top float64) string {
	if slices.Equal(lower, upper) {
		return ""
	}
	var points []string
	for i, v := range upper {
		points = append(points, f.point(i, v/top))
	}
	for i, v := range slices.Backward(lower) {
		points = append(points, f.point(i, v/top))
	}
	return "M" + strings.Join(points, "L") + "Z"
}

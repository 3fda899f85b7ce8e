package web

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"example.com/mesos-scheduler/internal/web/chart"
)

const samplePeriod = 2 * time.Second

// Run takes the samples that the charts show, until ctx ends or the scheduler stops.
func (d *Dashboard) Run(ctx context.Context) {
	ticker := time.NewTicker(samplePeriod)
	defer ticker.Stop()
	for {
		overview, err := d.scheduler.Overview(ctx)
		if err != nil {
			return
		}
		families, err := d.gatherer.Gather()
		if err != nil {
			// Gather still returns the metrics that it could collect.
			d.logger.Debug("cannot gather every metric for the charts", "error", err)
		}
		// The wall clock, unlike the monotonic one, goes on while the machine sleeps.
		d.history.add(newSample(time.Now().Round(0), overview, families))
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// resolution returns how much time the charts show, and how far apart their
// samples are. They widen to an hour as there comes to be more to show.
func resolution(age time.Duration) (span, step time.Duration) {
	const shortest, longest, mostSteps = 2 * time.Minute, time.Hour, 120
	span, step = min(max(age, shortest), longest), samplePeriod
	for span > mostSteps*step {
		step *= 2
	}
	return span, step
}

// history keeps a hundred or so samples. Those in between can be dropped
// without losing an event, since counters are kept as totals.
type history struct {
	mu      sync.Mutex
	started time.Time
	// kept has the first sample of each step.
	kept   []*sample
	latest *sample
}

func (h *history) add(s *sample) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.latest == nil || !s.at.After(h.latest.at) { // the first, or the clock was set back
		h.started, h.kept = s.at, nil
	}
	span, step := resolution(s.at.Sub(h.started))
	h.latest = s
	h.kept = slices.DeleteFunc(append(h.kept, s), func(old *sample) bool { return s.at.Sub(old.at) > span+step })
	h.kept = slices.CompactFunc(h.kept, func(a, b *sample) bool { return a.at.Truncate(step).Equal(b.at.Truncate(step)) })
}

// window is the samples that the charts show, oldest first.
type window struct {
	chart.Frame
	samples []*sample
}

func (h *history) window() window {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.latest == nil {
		span, _ := resolution(0)
		return window{Frame: chart.Frame{End: time.Now(), Span: span}}
	}
	// The latest replaces the last that was kept. After it, it would make a step of uneven length.
	earlier := slices.Clone(h.kept[:max(len(h.kept)-1, 1)])
	w := window{Frame: chart.Frame{End: h.latest.at}, samples: slices.Compact(append(earlier, h.latest))}
	w.Span, _ = resolution(w.End.Sub(h.started))
	for _, s := range w.samples {
		w.Times = append(w.Times, s.at)
	}
	return w
}

// recent returns the latest sample, and the last that is at least period older or else the oldest.
func (w window) recent(period time.Duration) (before, after *sample) {
	if len(w.samples) == 0 {
		return &sample{}, &sample{}
	}
	before = w.samples[0]
	for _, s := range w.samples {
		if w.End.Sub(s.at) >= period {
			before = s
		}
	}
	return before, w.samples[len(w.samples)-1]
}

// level is the series of a value that each sample has.
func (w window) level(name, class string, value func(*sample) float64) chart.Series {
	series := chart.Series{Name: name, Class: class}
	for _, s := range w.samples {
		series.Values = append(series.Values, value(s))
	}
	return series
}

// base returns the sample that a change at sample i is measured from. It is a
// few steps back, since tasks start and end in waves that would make lines jagged.
func (w window) base(i int) *sample {
	const steps = 5
	return w.samples[max(i-steps, 0)]
}

// change is the series of a value that takes two samples to tell.
func (w window) change(name, class string, value func(before, after *sample) float64) chart.Series {
	series := chart.Series{Name: name, Class: class}
	for i, s := range w.samples {
		v := math.NaN()
		if i > 0 {
			v = value(w.base(i), s)
		}
		series.Values = append(series.Values, v)
	}
	return series
}

// rate is the series of a total's growth per second.
func (w window) rate(name, class string, total func(*sample) float64) chart.Series {
	return w.change(name, class, func(before, after *sample) float64 {
		return max(total(after)-total(before), 0) / after.at.Sub(before.at).Seconds()
	})
}

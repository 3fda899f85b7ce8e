package tally

import (
	"maps"
	"math"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// bucketsPerDoubling keeps a percentile within 5% of the true one.
const bucketsPerDoubling = 8

// RunTimes is a histogram of milliseconds on a logarithmic scale. The zero RunTimes is empty.
type RunTimes struct {
	buckets           map[int]int
	shortest, longest time.Duration
	// longestOther is the longest run that did not succeed.
	longestOther time.Duration
}

// RestoreRunTimes reads the histogram from a job's record.
func RestoreRunTimes(stored *record.Job) RunTimes {
	return RunTimes{buckets: stored.RunTimes.Buckets, shortest: stored.RunTimes.Min, longest: stored.RunTimes.Max, longestOther: stored.RunTimes.MaxOther}
}

// Store writes a copy of the histogram into a job's record.
func (r *RunTimes) Store(stored *record.Job) {
	stored.RunTimes = record.RunTimes{Buckets: maps.Clone(r.buckets), Min: r.shortest, Max: r.longest, MaxOther: r.longestOther}
}

// AddOther notes a run that did not succeed. It counts only towards the maximum.
func (r *RunTimes) AddOther(took time.Duration) { r.longestOther = max(r.longestOther, took) }

// Add counts a run that succeeded.
func (r *RunTimes) Add(took time.Duration) {
	if len(r.buckets) == 0 {
		r.buckets, r.shortest = map[int]int{}, took
	}
	r.buckets[int(math.Round(math.Log2(max(1, took.Seconds()*1000))*bucketsPerDoubling))]++
	r.shortest, r.longest = min(r.shortest, took), max(r.longest, took)
}

// Describe returns the percentiles, or nil if there has been no run.
func (r *RunTimes) Describe() *status.RunTime {
	total := 0
	for _, count := range r.buckets {
		total += count
	}
	if total == 0 {
		return nil
	}
	buckets := slices.Sorted(maps.Keys(r.buckets))
	percentile := func(fraction float64) float64 {
		i := 0
		for seen := r.buckets[buckets[0]]; float64(seen) < fraction*float64(total); seen += r.buckets[buckets[i]] {
			i++
		}
		middle := math.Round(math.Exp2(float64(buckets[i])/bucketsPerDoubling)) / 1000
		return min(max(middle, r.shortest.Seconds()), r.longest.Seconds())
	}
	return &status.RunTime{P50: percentile(0.5), P90: percentile(0.9), P99: percentile(0.99), Max: max(r.longest, r.longestOther).Seconds()}
}

package core

import (
	"maps"
	"math"
	"slices"
	"time"

	"example.com/mesos-scheduler/status"
)

const (
	maxCells         = 400
	maxFailureGroups = 20
	maxExamples      = 5
	// bucketsPerDoubling keeps a percentile within 5% of the true one.
	bucketsPerDoubling = 8
)

func (j *jobState) cellSize() int { return max(1, (j.Total+maxCells-1)/maxCells) }

// tally counts a task into a state, or with -1 out of it. Pending is what remains.
func (j *jobState) tally(index int, state status.State, delta int) {
	j.Tally.add(state, delta)
	if j.isService() {
		return
	}
	cell := index / j.cellSize()
	for len(j.Cells) <= cell {
		j.Cells = append(j.Cells, tally{})
	}
	j.Cells[cell].add(state, delta)
}

func (t *tally) add(state status.State, delta int) {
	switch state {
	case status.Running:
		t.Running += delta
	case status.Succeeded:
		t.Succeeded += delta
	case status.Failed:
		t.Failed += delta
	case status.Cancelled:
		t.Cancelled += delta
	}
}

func (j *jobState) counts() status.Counts {
	if j.isService() {
		return status.Counts{Total: len(j.open), Running: j.Tally.Running, Pending: len(j.open) - j.Tally.Running}
	}
	return j.countsBetween(0, j.Total, j.Tally)
}

// countsBetween completes the tally of the tasks from first up to end.
func (j *jobState) countsBetween(first, end int, t tally) status.Counts {
	counts := status.Counts{Total: end - first, Running: t.Running, Succeeded: t.Succeeded, Failed: t.Failed, Cancelled: t.Cancelled}
	if j.Halt != "" {
		counts.Cancelled += max(0, end-max(first, j.Next))
	}
	counts.Pending = counts.Total - counts.Running - counts.Ended()
	return counts
}

// recount replaces a job's part in the totals, so that they need no scan.
func (c *Core) recount(j *jobState, counts status.Counts, state status.State) {
	addCounts(&c.taskTotals, j.counted, -1)
	addCounts(&c.taskTotals, counts, +1)
	addCounts(&c.jobTotals, one(j.countedAs), -1)
	addCounts(&c.jobTotals, one(state), +1)
	j.counted, j.countedAs = counts, state
}

func addCounts(sum *status.Counts, counts status.Counts, sign int) {
	sum.Total += sign * counts.Total
	sum.Pending += sign * counts.Pending
	sum.Running += sign * counts.Running
	sum.Succeeded += sign * counts.Succeeded
	sum.Failed += sign * counts.Failed
	sum.Cancelled += sign * counts.Cancelled
}

func one(state status.State) status.Counts {
	switch state {
	case status.Pending:
		return status.Counts{Total: 1, Pending: 1}
	case status.Running:
		return status.Counts{Total: 1, Running: 1}
	case status.Succeeded:
		return status.Counts{Total: 1, Succeeded: 1}
	case status.Failed:
		return status.Counts{Total: 1, Failed: 1}
	case status.Cancelled:
		return status.Counts{Total: 1, Cancelled: 1}
	}
	return status.Counts{}
}

func (j *jobState) noteFailure(index int, cause string) {
	find := func() int {
		return slices.IndexFunc(j.Failures, func(f status.Failure) bool { return f.Cause == cause })
	}
	if find() < 0 && len(j.Failures) >= maxFailureGroups {
		cause = "other causes"
	}
	if find() < 0 {
		j.Failures = append(j.Failures, status.Failure{Cause: cause})
	}
	group := &j.Failures[find()]
	group.Count++
	if len(group.Examples) < maxExamples && !slices.Contains(group.Examples, index) {
		group.Examples = append(slices.Clip(group.Examples), index) // a flushed copy may share the old array
	}
}

// runTimes is a histogram of milliseconds on a logarithmic scale.
type runTimes struct {
	Buckets map[int]int
	Max     time.Duration
}

func (r *runTimes) add(took time.Duration) {
	if r.Buckets == nil {
		r.Buckets = map[int]int{}
	}
	r.Buckets[int(math.Round(math.Log2(max(1, took.Seconds()*1000))*bucketsPerDoubling))]++
	r.Max = max(r.Max, took)
}

func (r *runTimes) summary() *status.RunTime {
	total := 0
	for _, count := range r.Buckets {
		total += count
	}
	if total == 0 {
		return nil
	}
	buckets := slices.Sorted(maps.Keys(r.Buckets))
	percentile := func(fraction float64) float64 {
		i := 0
		for seen := r.Buckets[buckets[0]]; float64(seen) < fraction*float64(total); seen += r.Buckets[buckets[i]] {
			i++
		}
		return min(math.Round(math.Exp2(float64(buckets[i])/bucketsPerDoubling))/1000, r.Max.Seconds())
	}
	return &status.RunTime{P50: percentile(0.5), P90: percentile(0.9), P99: percentile(0.99), Max: r.Max.Seconds()}
}

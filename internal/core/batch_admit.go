package core

import (
	"fmt"
	"slices"

	"example.com/mesos-scheduler/status"
)

// Most tasks get a record only when they are launched. One that must first wait
// for its parent task, or be looked up in the cache, is opened ahead of that.
// A window bounds how many, so that the others still cost nothing.
const (
	openAheadWindow = 4096
	lookupsAtOnce   = 128
)

// gate is what keeps an open task from being ready, other than a back-off.
type gate uint8

const (
	noGate gate = iota
	parentTaskGate
	cacheGate
)

func (b *batch) opensAhead() bool { return b.spec().EachTask != "" || b.spec().Cache }

// openAhead fills the window. A task whose parent task has not been opened yet would only wait, so it stops there.
func (b *batch) openAhead() {
	limit := b.tally.Total
	if parent := b.taskParent(); parent != nil {
		limit = parent.nextIndex
	}
	opened := 0
	for ; b.nextIndex < limit && len(b.current.ready)+b.atCacheGate < openAheadWindow && !b.onlyOpenTasks; opened++ {
		if opened == openAheadWindow { // they end at once, as their parent tasks have failed
			b.core.clock.Set(&b.alarm, b.core.clock.Now().Add(1))
			return
		}
		b.admit(b.current.openNextTask())
	}
}

// Wake goes on with opening tasks.
func (b *batch) Wake() { b.markChanged() }

// admit takes an open task that has no attempt as far towards being ready as it can go.
func (b *batch) admit(t *task) {
	b.setGate(t, noGate)
	t.switchVersion(b.current)
	switch parent := b.taskParent(); {
	case parent != nil && (t.index >= parent.nextIndex || parent.open[t.index] != nil):
		b.setGate(t, parentTaskGate)
	case parent != nil && parent.unsuccessful.has(t.index):
		t.message = fmt.Sprintf("task %d of %s did not succeed", t.index, parent.name)
		t.end(status.Cancelled)
	case b.spec().Cache && t.ranBecause == "":
		b.setGate(t, cacheGate)
		b.toLookUp = append(b.toLookUp, t.index)
		b.markChanged()
	default:
		t.makeReady()
	}
}

func (b *batch) setGate(t *task, next gate) {
	if t.gate == cacheGate {
		b.atCacheGate--
	}
	if t.gate = next; next == cacheGate {
		b.atCacheGate++
	}
}

func (b *batch) askCache() {
	waiting := slices.DeleteFunc(b.toLookUp, func(index int) bool { return b.open[index] == nil || b.open[index].gate != cacheGate })
	b.toLookUp = nil
	for indexes := range slices.Chunk(waiting, lookupsAtOnce) {
		then := b.core.onceStored()
		then.Lookups = append(then.Lookups, Lookup{Job: b.id, Version: b.current.toRun(), Inputs: b.inputs, Indexes: indexes})
	}
}

func (r LookedUp) apply(c *Core) error {
	b := c.jobs.batch(r.Request.Job)
	if b == nil || b.current.Number != r.Request.Version.Number {
		return nil // a mended job has asked again
	}
	for i, index := range r.Request.Indexes {
		if t := b.open[index]; t != nil && t.gate == cacheGate {
			b.cacheAnswered(t, &r.Results[i])
		}
	}
	return nil
}

func (b *batch) cacheAnswered(t *task, result *CacheResult) {
	if result.Hit {
		b.keepOutputs(result.Manifest, result.Unmatched)
		t.cached = true
		b.tally.AddCached(t.index)
		t.end(status.Succeeded)
		return
	}
	if t.ranBecause = result.Why; result.Why == "" {
		t.ranBecause = "not in the cache"
	}
	if t.launches == 0 {
		b.misses.Add(t.index, t.ranBecause)
	}
	t.save()
	b.admit(t)
}

package simulation

import (
	"math"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// This file has gateways that report a changing load, and the referee's rules for what follows.

func isService(j *record.Job) bool { return j.Instances > 0 || j.Autoscale != nil }

// addAutoscale lets some services follow a load that comes in bursts.
func (w *world) addAutoscale(spec *job.Spec) {
	if !w.chance(0.4) {
		return
	}
	limits := &job.Autoscale{Min: pick(w, 0, 0, 1), Max: 3 - len(spec.Constraints), Requests: 4, Idle: job.Duration(6 * time.Second)}
	spec.Service.Models, spec.Service.Autoscale = &job.Models{Port: "http", Names: []string{spec.Name}}, limits
	name, watch := spec.Name, &loadWatch{lastNeeded: map[int]time.Duration{}}
	for range 1 + w.random.IntN(4) {
		gateway, start := pick(w, "a", "b"), w.between(0, w.stormEnds)
		for phase := range 3 {
			inFlight := pick(w, 0, 0, 0.01, 5, 30)
			for report := range 3 {
				w.after(min(start+time.Duration(3*phase+report)*3*time.Second, w.stormEnds), func() { w.reportLoad(name, gateway, inFlight, watch) })
			}
		}
	}
}

// loadWatch is what the referee knows of one service's load.
type loadWatch struct {
	// lastNeeded is when a report last called for so many instances, and had them, in true time.
	lastNeeded map[int]time.Duration
}

func (w *world) reportLoad(name, gateway string, inFlight float64, watch *loadWatch) {
	p := w.process
	if p == nil || p.stopping {
		return
	}
	describe := func() *status.Service {
		if stored := w.storedService(name); stored != nil {
			if j, err := p.core.Job(w.clock(), stored.ID); err == nil && j.Service != nil && j.Service.Autoscale != nil {
				return j.Service
			}
		}
		return nil
	}
	before := describe()
	w.logf("gateway %s: %v in flight for %s", gateway, inFlight, name)
	p.step(core.ReportLoad{Gateway: gateway, InFlight: map[string]float64{name: inFlight}})
	if after := describe(); before != nil && after != nil {
		w.checkAutoscale(name, before.Wanted, after, inFlight, watch)
	}
}

func (w *world) checkAutoscale(name string, before int, after *status.Service, inFlight float64, watch *loadWatch) {
	limits := after.Autoscale
	needed := min(int(math.Ceil(inFlight/float64(limits.Requests))), limits.Max)
	if strings.Contains(limits.Held, "quota") {
		w.seen["autoscale held by a quota"]++
	}
	if limits.Held != "" && w.referee.hasQuota(w.storedService(name)) { // only the last of its reasons is named
		needed = min(needed, 1)
	}
	if after.Wanted < max(needed, limits.Min) || after.Wanted > limits.Max {
		w.failf("service %s wants %d instances with %v in flight, by %s", name, after.Wanted, inFlight, limits)
	}
	watch.lastNeeded[needed] = w.now
	switch {
	case after.Wanted > before && before == 0:
		w.seen["service woken"]++
	case after.Wanted > before:
		w.seen["autoscaled up"]++
	case after.Wanted < before:
		if w.seen["autoscaled down"]++; after.Asleep() {
			w.seen["service asleep"]++
		}
		if at, needed := watch.lastNeeded[before]; needed && w.now-at < time.Duration(limits.Idle) {
			w.failf("service %s gives up instance %d, which it needed %v ago", name, before, w.now-at)
		}
	}
}

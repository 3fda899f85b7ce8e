// Package autoscale decides how many instances a service should have, from the
// requests that gateways have in flight. Like the rest of the core, it is told the time.
package autoscale

import (
	"maps"
	"math"
	"slices"
	"time"

	"example.com/mesos-scheduler/job"
)

// StaleAfter is how long a report counts. Gateways send one each second.
const StaleAfter = 5 * time.Second

// Load keeps the latest report of each gateway.
type Load struct{ reports map[string]report }

type report struct {
	at       time.Time
	inFlight map[string]float64
}

func (r report) stale(now time.Time) bool { return now.Sub(r.at).Abs() >= StaleAfter }

// Report takes a gateway's requests in flight, by service, in place of its last report.
func (l *Load) Report(now time.Time, gateway string, inFlight map[string]float64) {
	if l.reports == nil {
		l.reports = map[string]report{}
	}
	maps.DeleteFunc(l.reports, func(_ string, r report) bool { return r.stale(now) })
	l.reports[gateway] = report{now, inFlight}
}

// Of sums up a service's requests in flight, over so many gateways as have reported lately.
func (l *Load) Of(now time.Time, service string) (inFlight float64, gateways int) {
	for _, name := range slices.Sorted(maps.Keys(l.reports)) { // a sum of floats depends on its order
		if r := l.reports[name]; !r.stale(now) {
			inFlight, gateways = inFlight+r.inFlight[service], gateways+1
		}
	}
	return inFlight, gateways
}

// Needed is how many instances the requests call for, up to the maximum. The smallest load needs one.
func Needed(settings *job.Autoscale, inFlight float64) int {
	return int(min(math.Ceil(inFlight/float64(settings.Requests)), float64(settings.Max)))
}

// Window goes up at once and down slowly: it keeps the most instances that were
// needed within the idle time. So a load that wavers does not make it flap.
type Window struct {
	// lastNeeded[n] is when more than n instances were last needed.
	lastNeeded []time.Time
}

// Reset counts so many instances as needed just now, and forgets any more.
func (w *Window) Reset(now time.Time, instances int) {
	w.lastNeeded = slices.Repeat([]time.Time{now}, instances)
}

// Keep notes how many instances are needed now, and returns how many to keep.
func (w *Window) Keep(now time.Time, needed int, idle time.Duration) int {
	w.lastNeeded = slices.Replace(w.lastNeeded, 0, min(needed, len(w.lastNeeded)), slices.Repeat([]time.Time{now}, needed)...)
	keep := len(w.lastNeeded)
	for keep > needed && now.Sub(w.lastNeeded[keep-1]) >= idle {
		keep--
	}
	w.lastNeeded = w.lastNeeded[:keep]
	return keep
}

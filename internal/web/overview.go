package web

import (
	"math"
	"net/http"
	"slices"

	"example.com/mesos-scheduler/internal/web/chart"
	"example.com/mesos-scheduler/status"
)

// overviewJobs is how many jobs the overview lists.
const overviewJobs = 8

type overviewPage struct {
	Charts []chart.Chart
	// Jobs are those that run, then those that wait, then the newest of the rest.
	Jobs            []status.Job
	Healthy, Wanted int
	// Troubled counts the services that have given up, or whose instances are down or keep ending.
	Troubled int
}

func (d *Dashboard) overview(r *http.Request) (overviewPage, error) {
	p := overviewPage{Charts: overviewCharts(d.history.window())}
	services, err := d.scheduler.Jobs(r.Context(), status.JobFilter{Services: true})
	if err != nil {
		return p, err
	}
	for _, j := range services.Jobs {
		if !j.State.Ended() {
			p.Healthy, p.Wanted = p.Healthy+min(j.Service.Healthy, j.Service.Wanted), p.Wanted+j.Service.Wanted
		}
		if j.State == status.Failed || j.Service.Trouble != "" {
			p.Troubled++
		}
	}
	listed := map[uint64]bool{}
	for _, state := range []status.State{status.Running, status.Pending, ""} {
		found, err := d.scheduler.Jobs(r.Context(), status.JobFilter{State: state, Limit: overviewJobs})
		if err != nil {
			return p, err
		}
		for _, j := range found.Jobs {
			if !listed[j.ID] && len(p.Jobs) < overviewJobs {
				listed[j.ID], p.Jobs = true, append(p.Jobs, j)
			}
		}
	}
	return p, nil
}

func overviewCharts(w window) []chart.Chart {
	tasks := func(state status.State, n func(status.Counts) int) chart.Series {
		return w.level(string(state), string(state), func(s *sample) float64 { return float64(n(s.tasks)) })
	}
	running := tasks(status.Running, func(c status.Counts) int { return c.Running })
	charts := []chart.Chart{
		w.Stack("Tasks by state", "", chart.Count,
			tasks(status.Succeeded, func(c status.Counts) int { return c.Succeeded }),
			tasks(status.Failed, func(c status.Counts) int { return c.Failed }),
			tasks(status.Cancelled, func(c status.Counts) int { return c.Cancelled }),
			running,
			tasks(status.Pending, func(c status.Counts) int { return c.Pending })),
		w.Lines("Attempts", "per second", chart.Number,
			w.rate("launched", "first", func(s *sample) float64 { return s.launched }),
			w.rate("finished", "second", func(s *sample) float64 { return s.finished }),
			w.rate("failed or lost", "bad", func(s *sample) float64 { return s.failed })),
		w.Lines("Offers", "per second", chart.Number,
			w.rate("received", "first", func(s *sample) float64 { return s.offersReceived }),
			w.rate("declined", "second", func(s *sample) float64 { return s.offersDeclined })),
		resourceChart(w, "CPUs", chart.Number, func(r status.Resources) float64 { return r.CPUs }),
		resourceChart(w, "Memory", chart.Bytes, func(r status.Resources) float64 { return r.MemMiB * mebibyte }),
	}
	// Eight charts fill the grid. Where there are no GPUs, the spare one goes to
	// the running tasks, which a long queue hides in the stack.
	if _, now := w.recent(0); now.capacity.GPUs > 0 {
		charts = append(charts, resourceChart(w, "GPUs", chart.Count, func(r status.Resources) float64 { return r.GPUs }))
	} else {
		running.Class = "first"
		charts = slices.Insert(charts, 1, w.Lines("Running tasks", "", chart.Count, running))
	}
	return append(charts,
		latencyChart(w, "Call latency", func(s *sample) latency { return s.calls }),
		latencyChart(w, "Event latency", func(s *sample) latency { return s.events }))
}

func resourceChart(w window, title string, unit chart.Unit, amount func(status.Resources) float64) chart.Chart {
	return w.Lines(title, "", unit,
		w.level("in use", "first", func(s *sample) float64 { return amount(s.inUse) }),
		w.level("seen in offers", "limit", func(s *sample) float64 {
			if s.capacityUnknown {
				return math.NaN()
			}
			return amount(s.capacity)
		}))
}

func latencyChart(w window, title string, of func(*sample) latency) chart.Chart {
	return w.Lines(title, "", chart.Seconds,
		w.change("mean", "first", func(before, after *sample) float64 { return of(after).meanSince(of(before)) }),
		w.level("p99 of slowest type", "second", func(s *sample) float64 {
			if of(s).worstP99 == 0 {
				return math.NaN()
			}
			return of(s).worstP99
		}))
}

// capacityUnknown is true before the first offer. All that is known of the cluster then is what we use, so it could only look full.
func capacityUnknown(o status.Overview) bool { return o.Agents > 0 && o.Agents == o.AgentsUnmeasured }

// inUseOnActiveAgents is what can be held against the capacity.
func inUseOnActiveAgents(o status.Overview) status.Resources {
	all, away := o.InUse, o.InUseAway
	return status.Resources{CPUs: all.CPUs - away.CPUs, MemMiB: all.MemMiB - away.MemMiB, DiskMiB: all.DiskMiB - away.DiskMiB, GPUs: all.GPUs - away.GPUs}
}

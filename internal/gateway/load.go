package gateway

import (
	"context"
	"slices"
	"time"

	"example.com/mesos-scheduler/status"
)

// This file tells the scheduler how busy services are, so that it can scale them, and has requests wait for those that sleep.

const (
	reportEvery = time.Second
	// wakePoll is how often a waiting request looks for an instance.
	wakePoll = 50 * time.Millisecond
	// leastLoad is reported for a service that was asked for, but had nothing in flight.
	leastLoad = 0.001
)

// meter averages the requests in flight for a service. A sample would miss short ones. The balancer's lock covers it.
type meter struct {
	inFlight, waiting int
	// busy is the time that all requests together have spent in flight, from began to changed.
	busy           time.Duration
	began, changed time.Time
	// asked is whether a request has been meant for it since began, and wasAsked whether one was in the last report.
	asked, wasAsked bool
}

func (m *meter) add(now time.Time, requests int) {
	m.busy += time.Duration(m.inFlight) * now.Sub(m.changed)
	m.inFlight, m.changed, m.asked = m.inFlight+requests, now, m.asked || requests > 0
}

// take returns the mean since the last time. Those that wait count in full, however lately they came.
func (m *meter) take(now time.Time) float64 {
	m.add(now, 0)
	mean := max(float64(m.busy)/float64(max(now.Sub(m.began), 1)), float64(m.waiting))
	if m.asked {
		mean = max(mean, leastLoad)
	}
	m.busy, m.began, m.asked, m.wasAsked = 0, now, false, mean > 0
	return mean
}

// mayBeWaitedFor reports whether a service would have an instance for a request that waits.
func mayBeWaitedFor(service *status.Service) bool {
	hopeful := func(i status.Instance) bool { return i.Health != status.HealthCrashLoop }
	return service.Autoscale != nil && (len(service.Instances) == 0 || slices.ContainsFunc(service.Instances, hopeful))
}

// load returns the requests in flight for each service that autoscales.
func (b *balancer) load() map[string]float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refresh()
	now, load := time.Now(), map[string]float64{}
	for name, m := range b.meters {
		if mean := m.take(now); b.indexed.Services[name].Autoscale != nil {
			load[name] = mean
		}
	}
	return load
}

// ask has the next report show that a service is wanted, and sends that at once if it may be asleep.
func (b *balancer) ask(m *meter) {
	if !m.asked && !m.wasAsked {
		select {
		case b.urgent <- struct{}{}:
		default:
		}
	}
	m.asked = true
}

// wakeByShare wakes a target of a route that sleeps while others take its requests, if this one would have been its own.
func (b *balancer) wakeByShare(targets []target) {
	if t := draw(targets, func(t *target) bool { return len(t.instances) > 0 || t.scalable != nil }); t != nil && len(t.instances) == 0 {
		b.ask(t.scalable)
	}
}

// beginWait counts a request that has found no instance towards a service that
// may start one. It returns nil if there is no such service. Otherwise endWait must follow.
func (b *balancer) beginWait(model string, maxWaiting int) (*meter, *failure) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t := draw(b.routes[model], func(t *target) bool { return t.scalable != nil })
	if t == nil {
		return nil, nil
	}
	m := t.scalable
	b.ask(m)
	if m.waiting >= maxWaiting {
		return nil, overloaded.errorf("the model %q is starting, and as many requests wait for it as --gateway-max-waiting allows; try again", model)
	}
	m.waiting++
	m.add(time.Now(), +1)
	return m, nil
}

func (b *balancer) endWait(m *meter) {
	b.mu.Lock()
	defer b.mu.Unlock()
	m.waiting--
	m.add(time.Now(), -1)
}

// awaitInstance wakes the model, and waits until it has an instance to try. It returns
// nil at once for a model that does not autoscale, and as soon as waiting is hopeless.
func (x *exchange) awaitInstance(ctx context.Context) (*lease, error) {
	g := x.gateway
	waitedFor, refusal := g.balancer.beginWait(x.model, g.config.MaxWaiting)
	if refusal != nil {
		return nil, refusal
	}
	if waitedFor == nil {
		return nil, nil
	}
	defer g.balancer.endWait(waitedFor)
	defer g.config.Metrics.Waiting(x.model)()
	if x.wakeDeadline.IsZero() {
		x.wakeDeadline = time.Now().Add(g.config.WakeTimeout)
	}
	for time.Now().Before(x.wakeDeadline) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wakePoll):
		}
		if chosen := g.balancer.acquire(x.model, x.prefixes, nil); chosen != nil || !g.balancer.mayStart(x.model) {
			return chosen, nil
		}
	}
	return nil, noInstance.errorf("the model %q is starting, but had no instance within %v, the limit that --gateway-wake-timeout sets; try again, or see: scheduler status",
		x.model, g.config.WakeTimeout)
}

func (b *balancer) mayStart(model string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.ContainsFunc(b.routes[model], func(t target) bool { return t.weight > 0 && t.scalable != nil })
}

// watch reports the load and looks up the keys of new instances, until ctx ends.
func (g *Gateway) watch(ctx context.Context) {
	ticker := time.NewTicker(reportEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-g.balancer.urgent:
			ticker.Reset(reportEvery)
		}
		if load := g.balancer.load(); len(load) > 0 {
			g.config.ReportLoad(load)
		}
		for _, key := range g.balancer.instanceKeys() {
			_, _ = key.get(g.config.InstanceKey) // a request that needs it tries again, and logs the error
		}
	}
}

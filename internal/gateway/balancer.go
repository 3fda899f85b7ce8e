package gateway

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"example.com/mesos-scheduler/status"
)

// shunFor is how long an instance that could not be reached is only a last
// resort. Having no requests in flight, it would otherwise be everyone's first.
const shunFor = 5 * time.Second

// instance is the address of a model server, with what outlives a snapshot.
type instance struct {
	address      string
	inFlight     int
	lastTurn     uint64
	shunnedUntil time.Time

	// The rest is of the process that listens there now.
	process process
	meter   *meter
	key     *instanceKey // nil if it has none
	warmth  warmth
}

// process tells apart the model servers that have had the same address.
type process struct {
	service         string
	index, restarts int
}

// target is a served model as one route sees it.
type target struct {
	model     string
	weight    int
	instances []*instance
	// scalable is the meter of a service that would start an instance of it, or nil.
	scalable *meter
}

// lease is one request's use of an instance.
type lease struct {
	*instance
	target string
	// These are copies, since the instance's own may change.
	meter *meter
	key   *instanceKey
}

// balancer chooses instances. One lock covers the choice and its count, so that
// requests that arrive together do not all see the same instance as idle.
type balancer struct {
	directory func() *status.Directory
	// urgent asks for a report of the load before it is due.
	urgent chan struct{}

	mu        sync.Mutex
	indexed   *status.Directory
	routes    map[string][]target // a served model has a route to itself
	instances map[string]*instance
	meters    map[string]*meter // by service
	turn      uint64
}

// refresh indexes the latest snapshot, if it is a new one.
func (b *balancer) refresh() {
	directory := b.directory()
	if directory == b.indexed {
		return
	}
	served := b.indexServices(directory)
	b.indexed, b.routes = directory, map[string][]target{}
	addTarget := func(route, model string, weight int) {
		t := served[model]
		t.model, t.weight = model, weight
		b.routes[route] = append(b.routes[route], t)
	}
	for _, model := range directory.Models {
		addTarget(model, model, 1)
	}
	for _, route := range directory.Routes {
		b.routes[route.Model] = nil
		for model, weight := range route.Targets {
			addTarget(route.Model, model, weight)
		}
	}
}

// indexServices renews the instances and meters, and returns those of each served model.
func (b *balancer) indexServices(directory *status.Directory) map[string]target {
	instancesBefore, metersBefore, now := b.instances, b.meters, time.Now()
	b.instances, b.meters = map[string]*instance{}, map[string]*meter{}
	for address, busy := range instancesBefore {
		if busy.inFlight > 0 { // it may be healthy again before its requests end
			b.instances[address] = busy
		}
	}
	served := map[string]target{}
	for _, name := range slices.Sorted(maps.Keys(directory.Services)) {
		service := directory.Services[name]
		b.meters[name] = cmp.Or(metersBefore[name], &meter{began: now, changed: now})
		for i := range service.Instances {
			listed := &service.Instances[i]
			if listed.Health != status.HealthHealthy || listed.Models == nil {
				continue
			}
			address := listed.Addresses[listed.Models.Port]
			b.instances[address] = cmp.Or(b.instances[address], instancesBefore[address], &instance{address: address})
			b.instances[address].update(name, listed, b.meters[name])
			for _, model := range listed.Models.Names {
				served[model] = target{instances: append(served[model].instances, b.instances[address]), scalable: served[model].scalable}
			}
		}
		if mayBeWaitedFor(&service) {
			for _, model := range service.Autoscale.Models {
				served[model] = target{instances: served[model].instances, scalable: cmp.Or(served[model].scalable, b.meters[name])}
			}
		}
	}
	return served
}

func (i *instance) update(service string, listed *status.Instance, m *meter) {
	if now := (process{service, listed.Index, listed.Restarts}); now != i.process || m != i.meter {
		i.process, i.meter, i.key, i.warmth = now, m, nil, warmth{}
		if secret := listed.Models.KeySecret; secret != "" {
			i.key = &instanceKey{service: service, secret: secret}
		}
	}
}

// models returns all that a client may ask for, sorted.
func (b *balancer) models() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refresh()
	return slices.Sorted(maps.Keys(b.routes))
}

func (b *balancer) knows(model string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refresh()
	_, known := b.routes[model]
	return known
}

// acquire chooses a target model and an instance of it, other than those that
// have been tried. The lease is nil if there is none, and must otherwise be released.
func (b *balancer) acquire(model string, prompt prefixes, tried []*instance) *lease {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refresh()
	now, targets := time.Now(), b.routes[model]
	untried := func(i *instance) bool { return !slices.Contains(tried, i) }
	for _, usable := range []func(*instance) bool{func(i *instance) bool { return untried(i) && now.After(i.shunnedUntil) }, untried} {
		// The share of a target that is down goes to the rest.
		t := draw(targets, func(t *target) bool { return slices.ContainsFunc(t.instances, usable) })
		if t == nil {
			continue
		}
		b.wakeByShare(targets)
		chosen := warmest(t.instances, usable, prompt)
		b.turn++
		chosen.inFlight, chosen.lastTurn = chosen.inFlight+1, b.turn
		chosen.warmth.add(prompt)
		chosen.meter.add(now, +1)
		return &lease{instance: chosen, target: t.model, meter: chosen.meter, key: chosen.key}
	}
	return nil
}

// draw picks one of the eligible targets by weight, or nil.
func draw(targets []target, eligible func(*target) bool) (drawn *target) {
	total := 0
	for i := range targets {
		if t := &targets[i]; t.weight > 0 && eligible(t) {
			if total += t.weight; rand.IntN(total) < t.weight {
				drawn = t
			}
		}
	}
	return drawn
}

func leastBusy(instances []*instance, usable func(*instance) bool) (best *instance) {
	for _, i := range instances {
		if (best == nil || i.idlerThan(best)) && usable(i) {
			best = i
		}
	}
	return best
}

// idlerThan lets equally busy instances take turns.
func (i *instance) idlerThan(other *instance) bool {
	return i.inFlight < other.inFlight || i.inFlight == other.inFlight && i.lastTurn < other.lastTurn
}

func (b *balancer) release(l *lease) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l.inFlight--
	l.meter.add(time.Now(), -1)
}

// shun reports whether that is news.
func (b *balancer) shun(i *instance) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	now, before := time.Now(), i.shunnedUntil
	i.shunnedUntil = now.Add(shunFor)
	return now.After(before)
}

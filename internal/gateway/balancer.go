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
}

// target is a served model as one route sees it.
type target struct {
	model     string
	weight    int
	instances []*instance
}

// balancer chooses instances. One lock covers the choice and its count, so that
// requests that arrive together do not all see the same instance as idle.
type balancer struct {
	directory func() *status.Directory

	mu        sync.Mutex
	indexed   *status.Directory
	routes    map[string][]target // a served model has a route to itself
	instances map[string]*instance
	turn      uint64
}

// refresh indexes the latest snapshot, if it is a new one.
func (b *balancer) refresh() {
	directory := b.directory()
	if directory == b.indexed {
		return
	}
	before := b.instances
	b.indexed, b.routes, b.instances = directory, map[string][]target{}, map[string]*instance{}
	for address, busy := range before {
		if busy.inFlight > 0 { // it may be healthy again before its requests end
			b.instances[address] = busy
		}
	}
	healthy := map[string][]*instance{}
	for _, service := range directory.Services {
		for _, listed := range service.Instances {
			if listed.Health != status.HealthHealthy || listed.Models == nil {
				continue
			}
			address := listed.Addresses[listed.Models.Port]
			b.instances[address] = cmp.Or(b.instances[address], before[address], &instance{address: address})
			for _, model := range listed.Models.Names {
				healthy[model] = append(healthy[model], b.instances[address])
			}
		}
	}
	for _, model := range directory.Models {
		b.routes[model] = []target{{model, 1, healthy[model]}}
	}
	for _, route := range directory.Routes {
		b.routes[route.Model] = nil
		for model, weight := range route.Targets {
			b.routes[route.Model] = append(b.routes[route.Model], target{model, weight, healthy[model]})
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
// have been tried. The instance is nil if there is none, and must otherwise be released.
func (b *balancer) acquire(model string, tried []*instance) (string, *instance) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refresh()
	now := time.Now()
	untried := func(i *instance) bool { return !slices.Contains(tried, i) }
	served, chosen := choose(b.routes[model], func(i *instance) bool { return untried(i) && now.After(i.shunnedUntil) })
	if chosen == nil {
		served, chosen = choose(b.routes[model], untried)
	}
	if chosen != nil {
		b.turn++
		chosen.inFlight, chosen.lastTurn = chosen.inFlight+1, b.turn
	}
	return served, chosen
}

// choose draws by weight among the targets that have a usable instance, so the share of one that is down goes to the rest.
func choose(targets []target, usable func(*instance) bool) (model string, chosen *instance) {
	total := 0
	for _, t := range targets {
		if best := leastBusy(t.instances, usable); best != nil && t.weight > 0 {
			if total += t.weight; rand.IntN(total) < t.weight {
				model, chosen = t.model, best
			}
		}
	}
	return model, chosen
}

// leastBusy lets equally busy instances take turns.
func leastBusy(instances []*instance, usable func(*instance) bool) (best *instance) {
	for _, i := range instances {
		if (best == nil || i.inFlight < best.inFlight || i.inFlight == best.inFlight && i.lastTurn < best.lastTurn) && usable(i) {
			best = i
		}
	}
	return best
}

func (b *balancer) release(i *instance) {
	b.mu.Lock()
	defer b.mu.Unlock()
	i.inFlight--
}

func (b *balancer) shun(i *instance) {
	b.mu.Lock()
	defer b.mu.Unlock()
	i.shunnedUntil = time.Now().Add(shunFor)
}

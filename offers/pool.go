package offers

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
)

// Pool is what is left of the offers of one agent and role. The zero Pool is empty.
type Pool struct {
	free      Resources
	freePorts int
	// parts has the reserved resources first: nobody else can use them.
	parts []part
}

// part is one resource of an offer. A task's resource must equal an offered one
// in all but its value, so the original is kept as a template.
type part struct {
	template *mesos.Resource
	amount   Amount
	ports    []mesos.Value_Range
}

// Add merges an offer into the pool. It keeps pointers into the offer.
func (p *Pool) Add(offer *mesos.Offer) {
	p.parts = slices.Grow(p.parts, len(offer.Resources))
	for i := range offer.Resources {
		resource := &offer.Resources[i]
		if !plain(resource) {
			continue
		}
		added := part{template: resource}
		if scalar := p.free.named(resource.Name); scalar != nil {
			added.amount = AmountOf(resource.GetScalar().GetValue())
			*scalar += added.amount
		} else if resource.Name == "ports" {
			added.ports = slices.Clone(resource.GetRanges().GetRange())
			p.freePorts += countPorts(added.ports)
		} else {
			continue
		}
		p.insert(added)
	}
}

// plain rules out someone's persistent volume, disks that are not sandbox
// space, and resources that can be taken away or are shared.
func plain(r *mesos.Resource) bool {
	return r.Disk == nil && r.Revocable == nil && r.Shared == nil && r.ProviderID == nil
}

func (p *Pool) insert(added part) {
	if len(added.template.Reservations) == 0 {
		p.parts = append(p.parts, added)
		return
	}
	p.parts = slices.Insert(p.parts, 0, added)
}

// Free returns the scalars that are left.
func (p *Pool) Free() Resources { return p.free }

// FreePorts returns how many ports are left.
func (p *Pool) FreePorts() int { return p.freePorts }

// Take removes want from the pool, reserved resources first, and returns them
// as Mesos wants them in a task. It takes nothing and returns false if the pool
// has too little.
func (p *Pool) Take(want Resources) ([]mesos.Resource, bool) {
	if !p.free.Covers(want) {
		return nil, false
	}
	p.free = p.free.Minus(want)
	taken := make([]mesos.Resource, 0, 2)
	for i := range p.parts {
		from := &p.parts[i]
		missing := want.named(from.template.Name)
		if missing == nil || *missing == 0 || from.amount == 0 {
			continue
		}
		amount := min(*missing, from.amount)
		*missing -= amount
		from.amount -= amount
		resource := *from.template
		resource.Scalar = &mesos.Value_Scalar{Value: amount.Float()}
		taken = append(taken, resource)
	}
	return taken, true
}

// TakePort removes one port, a reserved one if there is any, and returns it
// with its resource. Which one depends on pick: a caller that counts up avoids
// handing a new task the port that an old one has only just closed.
func (p *Pool) TakePort(pick uint64) (port int, resource mesos.Resource, ok bool) {
	return p.TakePortAvoiding(pick, nil)
}

// TakePortAvoiding is TakePort, but takes an avoided port only if there is no other.
func (p *Pool) TakePortAvoiding(pick uint64, avoided map[int]bool) (port int, resource mesos.Resource, ok bool) {
	for i := range p.parts {
		count := uint64(countPorts(p.parts[i].ports))
		for skipped := range count {
			if port = nthPort(p.parts[i].ports, (pick+skipped)%count); !avoided[port] {
				resource, ok = p.TakeFixedPort(port)
				return port, resource, ok
			}
		}
	}
	if len(avoided) > 0 {
		return p.TakePort(pick)
	}
	return 0, mesos.Resource{}, false
}

// TakeFixedPort removes the port with a number, if the pool has it, and returns its resource.
func (p *Pool) TakeFixedPort(port int) (resource mesos.Resource, ok bool) {
	number := uint64(port)
	for i := range p.parts {
		from := &p.parts[i]
		if from.ports, ok = removePort(from.ports, number); ok {
			p.freePorts--
			resource = *from.template
			resource.Ranges = &mesos.Value_Ranges{Range: []mesos.Value_Range{{Begin: number, End: number}}}
			break
		}
	}
	return resource, ok
}

// Ports returns the ports that are left. The list holds only until the pool changes, and the caller must not change it.
func (p *Pool) Ports() (ranges []mesos.Value_Range) {
	for i := range p.parts {
		if ports := p.parts[i].ports; len(ranges) == 0 {
			ranges = slices.Clip(ports)
		} else {
			ranges = append(ranges, ports...)
		}
	}
	return ranges
}

func countPorts(ranges []mesos.Value_Range) int {
	count := 0
	for _, r := range ranges {
		count += int(r.End-r.Begin) + 1
	}
	return count
}

// nthPort counts through ranges, which include both ends.
func nthPort(ranges []mesos.Value_Range, n uint64) int {
	i := 0
	for ; n > ranges[i].End-ranges[i].Begin; i++ {
		n -= ranges[i].End - ranges[i].Begin + 1
	}
	return int(ranges[i].Begin + n)
}

func removePort(ranges []mesos.Value_Range, number uint64) (_ []mesos.Value_Range, found bool) {
	i := slices.IndexFunc(ranges, func(r mesos.Value_Range) bool { return r.Begin <= number && number <= r.End })
	if i < 0 {
		return ranges, false
	}
	split := ranges[i]
	var rest []mesos.Value_Range
	if number > split.Begin {
		rest = append(rest, mesos.Value_Range{Begin: split.Begin, End: number - 1})
	}
	if number < split.End {
		rest = append(rest, mesos.Value_Range{Begin: number + 1, End: split.End})
	}
	return slices.Replace(ranges, i, i+1, rest...), true
}

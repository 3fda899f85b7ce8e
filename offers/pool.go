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
	for i := range p.parts {
		from := &p.parts[i]
		if len(from.ports) == 0 {
			continue
		}
		var number uint64
		number, from.ports = removeNth(from.ports, pick%uint64(countPorts(from.ports)))
		p.freePorts--
		resource = *from.template
		resource.Ranges = &mesos.Value_Ranges{Range: []mesos.Value_Range{{Begin: number, End: number}}}
		return int(number), resource, true
	}
	return 0, mesos.Resource{}, false
}

func countPorts(ranges []mesos.Value_Range) int {
	count := 0
	for _, r := range ranges {
		count += int(r.End-r.Begin) + 1
	}
	return count
}

// removeNth takes the nth number out of ranges, which include both ends.
func removeNth(ranges []mesos.Value_Range, n uint64) (uint64, []mesos.Value_Range) {
	i := 0
	for ; n > ranges[i].End-ranges[i].Begin; i++ {
		n -= ranges[i].End - ranges[i].Begin + 1
	}
	split, number := ranges[i], ranges[i].Begin+n
	var rest []mesos.Value_Range
	if number > split.Begin {
		rest = append(rest, mesos.Value_Range{Begin: split.Begin, End: number - 1})
	}
	if number < split.End {
		rest = append(rest, mesos.Value_Range{Begin: number + 1, End: split.End})
	}
	return number, slices.Replace(ranges, i, i+1, rest...)
}

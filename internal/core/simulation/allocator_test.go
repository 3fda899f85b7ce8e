package simulation

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	sched "github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

const firstPort, fixedPort = 31000, 31005

// resources are in thousandths. Reserved CPUs are apart from the others, and ports are a set of bits.
type resources struct {
	cpus, reserved, mem int64
	ports               uint64
}

func (r resources) plus(o resources) resources {
	return resources{r.cpus + o.cpus, r.reserved + o.reserved, r.mem + o.mem, r.ports | o.ports}
}

func (r resources) minus(o resources) resources {
	return resources{r.cpus - o.cpus, r.reserved - o.reserved, r.mem - o.mem, r.ports &^ o.ports}
}

func (r resources) holds(o resources) bool {
	return r.cpus >= o.cpus && r.reserved >= o.reserved && r.mem >= o.mem && o.ports&^r.ports == 0
}

func readResources(list []mesos.Resource) (sum resources) {
	for i := range list {
		r := &list[i]
		switch amount := int64(math.Round(r.GetScalar().GetValue() * 1000)); {
		case r.Name == "ports":
			for _, span := range r.Ranges.Range {
				for port := span.Begin; port <= span.End; port++ {
					sum.ports |= 1 << (port - firstPort)
				}
			}
		case r.Name == "mem":
			sum.mem += amount
		case len(r.Reservations) > 0:
			sum.reserved += amount
		default:
			sum.cpus += amount
		}
	}
	return sum
}

func (r resources) message() []mesos.Resource {
	list := make([]mesos.Resource, 0, 4)
	add := func(name string, amount int64, reservations ...mesos.Resource_ReservationInfo) {
		if amount > 0 {
			list = append(list, mesos.Resource{Name: name, Scalar: &mesos.Value_Scalar{Value: float64(amount) / 1000}, Reservations: reservations})
		}
	}
	add("cpus", r.cpus)
	add("cpus", r.reserved, mesos.Resource_ReservationInfo{})
	add("mem", r.mem)
	var ranges []mesos.Value_Range
	for rest := r.ports; rest != 0; {
		begin := bits.TrailingZeros64(rest)
		end := begin + bits.TrailingZeros64(^(rest >> begin))
		ranges = append(ranges, mesos.Value_Range{Begin: uint64(firstPort + begin), End: uint64(firstPort + end - 1)})
		rest = rest >> end << end
	}
	if ranges != nil {
		list = append(list, mesos.Resource{Name: "ports", Ranges: &mesos.Value_Ranges{Range: ranges}})
	}
	return list
}

type offer struct {
	id    string
	agent *agent
	resources
	// unfiltered marks one that was made only because a filter ran out.
	unfiltered bool
}

type filter struct {
	resources
	until time.Duration
}

// allocateSoon waits for the allocator's next run: freed resources trigger none.
func (m *master) allocateSoon() {
	if !m.allocating {
		m.allocating = true
		m.after(time.Second-m.now%time.Second, func() {
			m.allocating = false
			m.allocate()
		})
	}
}

func (m *master) allocate() {
	if m.stream == nil || m.suppressed {
		return
	}
	var made []mesos.Offer
	for _, a := range m.agents {
		if a.standing != registered || a.draining {
			continue
		}
		free := m.free(a)
		covering := func(f filter) bool { return f.holds(free) }
		wasFiltered := slices.ContainsFunc(a.filters, covering)
		a.filters = slices.DeleteFunc(a.filters, func(f filter) bool { return f.until <= m.now })
		if (free.cpus+free.reserved >= 10 || free.mem >= 32_000) && !slices.ContainsFunc(a.filters, covering) {
			made = append(made, m.makeOffer(&offer{agent: a, resources: free, unfiltered: wasFiltered}))
		}
	}
	if made != nil {
		m.send(&sched.Event{Type: sched.Event_OFFERS, Offers: &sched.Event_Offers{Offers: made}})
	}
}

func (m *master) free(a *agent) resources {
	free := a.total
	for _, r := range a.held {
		if !r.freed {
			free = free.minus(r.resources)
		}
	}
	for _, e := range a.executors {
		free = free.minus(e.resources)
	}
	for _, o := range m.offers {
		if o.agent == a {
			free = free.minus(o.resources)
		}
	}
	return free
}

func (m *master) makeOffer(o *offer) mesos.Offer {
	m.offersMade++
	o.id = "o" + strconv.Itoa(m.offersMade)
	m.offers = append(m.offers, o)
	m.referee.offers[o.id] = &heardOffer{offer: o}
	if m.strikes(m.badCalls / 2) {
		m.after(m.between(0, 30*time.Millisecond), func() { m.rescind(o) })
	} else if m.offerTimeout > 0 {
		m.after(m.offerTimeout, func() { m.rescind(o) })
	}
	a := o.agent
	message := mesos.Offer{ID: mesos.OfferID{Value: o.id}, AgentID: mesos.AgentID{Value: a.id}, Hostname: a.id, Resources: o.message(),
		Attributes: []mesos.Attribute{{Name: "rack", Text: &mesos.Value_Text{Value: a.rack}}}, Unavailability: a.maintenance}
	for _, e := range a.executors {
		if e.framework == m.framework {
			message.ExecutorIDs = append(message.ExecutorIDs, mesos.ExecutorID{Value: e.id})
		}
	}
	return message
}

// takeOffer uses an offer up. It returns nil if that has been done before.
func (m *master) takeOffer(id string) *offer {
	i := slices.IndexFunc(m.offers, func(o *offer) bool { return o.id == id })
	if i < 0 {
		return nil
	}
	o := m.offers[i]
	m.offers = slices.Delete(m.offers, i, i+1)
	m.allocateSoon()
	return o
}

func (m *master) rescind(o *offer) {
	if m.takeOffer(o.id) != nil {
		m.send(&sched.Event{Type: sched.Event_RESCIND, Rescind: &sched.Event_Rescind{OfferID: mesos.OfferID{Value: o.id}}})
	}
}

func (m *master) rescindAll(a *agent) {
	for _, o := range slices.Clone(m.offers) {
		if o.agent == a {
			m.rescind(o)
		}
	}
}

func (m *master) refuse(a *agent, refused resources, span time.Duration) {
	if span > 0 {
		a.filters = append(a.filters, filter{refused, m.now + span})
		m.after(span, m.allocateSoon)
	}
}

func (m *master) revive() {
	m.suppressed = false
	for _, a := range m.agents {
		a.filters = nil
	}
	m.allocate()
}

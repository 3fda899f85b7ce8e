package placement

import (
	"math"

	"example.com/mesos-scheduler/internal/core/ranking"
	"example.com/mesos-scheduler/offers"
)

// Rights are what an owner may take of the cluster.
type Rights struct {
	// Quota has NoLimit for what it does not cap.
	Quota offers.Resources
	// MaxPriority is the highest priority that counts against other owners' work.
	MaxPriority int
}

// NoLimit is the amount of a quota that caps nothing.
const NoLimit offers.Amount = math.MaxInt64

// AllRights are those of an admin who has no quota.
func AllRights() Rights {
	return Rights{Quota: offers.Resources{CPUs: NoLimit, Mem: NoLimit, Disk: NoLimit, GPUs: NoLimit}, MaxPriority: math.MaxInt}
}

// Owner is a user as placement sees them. The cluster is shared among owners
// first, and an owner's part among their jobs.
type Owner struct {
	name     string
	number   int
	rights   Rights
	hasQuota bool
	// claims is what counts against its quota and for its share.
	claims claims
	share  float64
	// lastServed orders owners with equal shares, so that they take turns.
	lastServed uint64

	// shapes has its waiting demands, by key.
	shapes map[string]*shape
	// ranked are those of them that want offers, and have not been left out of the current round.
	ranked ranking.Heap[*shape]
	place  int
	// standing is that of its first demand, during a round.
	standing int
}

// NewOwner adds an owner.
func (p *Placer) NewOwner(name string, rights Rights) *Owner {
	o := &Owner{name: name, number: len(p.owners), shapes: map[string]*shape{}}
	p.owners = append(p.owners, o)
	p.SetRights(o, rights)
	return o
}

// SetRights takes effect with the next launch. Nothing is killed for a quota that has shrunk.
func (p *Placer) SetRights(o *Owner, rights Rights) {
	o.rights, o.hasQuota = rights, rights.Quota != AllRights().Quota
	if len(o.shapes) > 0 {
		o.reorder()
		p.reviewQuota(o)
		p.listener.WantDeclinedOffers() // its work may now pass a reservation
	}
}

// Use returns what an owner's tasks take, and their largest part of any resource of the cluster.
func (p *Placer) Use(o *Owner) (offers.Resources, float64) {
	running := o.claims.all.Minus(o.claims.promised)
	return running, min(running.DominantShare(p.totals.capacity), 1)
}

// Before orders the owners that contend in a round.
func (o *Owner) Before(other *Owner) bool { return o.before(o.standing, other, other.standing) }

// rank adds one of its shapes to those that want offers, or moves it after its first demand has changed.
func (o *Owner) rank(s *shape) {
	s.lead = s.first().rank()
	o.ranked.Put(s)
}

func (o *Owner) reorder() {
	for _, s := range o.ranked {
		s.lead = s.first().rank()
	}
	o.ranked.Reorder()
}

// Place belongs to the heap.
func (o *Owner) Place() *int { return &o.place }

// standing is the priority that a demand has against other owners' work. Work beyond a quota has the lowest.
func (d *Demand) standing() int {
	if d.beyondQuota() {
		return math.MinInt
	}
	return d.grantedPriority()
}

func (d *Demand) grantedPriority() int { return min(d.priority, d.job.Owner.rights.MaxPriority) }

// before is [Demand.Before] for demands of two owners, which have the given standings.
func (o *Owner) before(mine int, other *Owner, theirs int) bool {
	switch {
	case mine != theirs:
		return mine > theirs
	case o.share != other.share:
		return o.share < other.share
	case o.lastServed != other.lastServed:
		return o.lastServed < other.lastServed
	}
	return o.number < other.number
}
